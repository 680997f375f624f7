! Uses each of the three Fortran bindings, with their sentinels, strings and callbacks.

subroutine use_header(total)
  implicit none
  include 'mpif.h'
  integer :: total, ierror, length
  character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  call MPI_Get_library_version(library, length, ierror)
  if (library(1:9) /= 'rankwise ' .or. len_trim(library) /= length) error stop 'library version'
end subroutine

subroutine use_module()
  use mpi
  implicit none
  integer :: keyval, comm, ierror, requests(2), index, received(1)
  integer(MPI_ADDRESS_KIND) :: value
  logical :: is_found
  value = 2_MPI_ADDRESS_KIND**40
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, value, ierror)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, value + 1, ierror)
  call MPI_Comm_dup(comm=MPI_COMM_WORLD, newcomm=comm, ierror=ierror)
  call MPI_Comm_get_attr(comm, keyval, value, is_found, ierror)
  if (.not. is_found .or. value /= 2_MPI_ADDRESS_KIND**40 + 1) error stop 'attribute'
  requests = MPI_REQUEST_NULL
  call MPI_Irecv(received, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(2), ierror)
  call MPI_Send([7], 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierror)
  call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE, ierror)
  if (index /= 2 .or. any(MPI_STATUS_IGNORE /= 0)) error stop 'index or status'
end subroutine

program bindings
  use mpi_f08
  implicit none
  integer :: rank, rank_count, total, i
  integer, asynchronous :: matrix(4, 6), expected(4, 6)
  type(MPI_Request) :: request
  class(*), allocatable :: object

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(comm=MPI_COMM_WORLD, size=rank_count)
  total = rank + 1
  call use_header(total)
  call use_module()

  ! Sections with gaps, in a nonblocking call: all of one, and five elements of another.
  matrix = reshape([(i, i=1, 24)], shape(matrix))
  expected = matrix
  expected(4, 6:2:-1) = rank_count * matrix(1, 1:5)
  call MPI_Iallreduce(matrix(1, 1:5), matrix(4, 6:1:-1), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(matrix /= expected) .or. request /= MPI_REQUEST_NULL) error stop 'sections'

  allocate (object, source=MPI_COMM_WORLD)
  if (.not. same_type_as(object, object) .or. storage_size(object) /= 32) error stop 'polymorphism'
  if (rank == 0) print '(a, i0)', 'sum ', total
  call MPI_Finalize()
end program
