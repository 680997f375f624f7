cmake_minimum_required(VERSION 3.16)
project(ring C CXX Fortran)
find_package(MPI REQUIRED)

add_executable(ring ../ring.c)
target_link_libraries(ring MPI::MPI_C)

configure_file(../ring.c ring.cpp COPYONLY)
add_executable(ring++ ${CMAKE_CURRENT_BINARY_DIR}/ring.cpp)
target_link_libraries(ring++ MPI::MPI_CXX)

if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
  message(FATAL_ERROR "a Fortran binding was not found")
endif()
add_executable(bindings ../bindings.f90)
target_link_libraries(bindings MPI::MPI_Fortran)
