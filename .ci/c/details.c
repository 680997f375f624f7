/* Corners of the standard, for two ranks and either ABI. */
#include <dlfcn.h>

#include "cases.h"

static int delete_result;

static int delete_attribute(MPI_Comm comm, int keyval, void *value, void *state) {
  CHECK(comm == WORLD && state == &delete_result);
  return delete_result;
}

static void an_attribute_stays_if_its_delete_callback_fails(void) {
  int keyval, old_value, new_value, is_found, *value;
  OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, delete_attribute, &keyval, &delete_result));
  OK(MPI_Comm_set_attr(WORLD, keyval, &old_value));
  delete_result = MPI_ERR_OTHER;
  FAILS(MPI_ERR_OTHER, MPI_Comm_delete_attr(WORLD, keyval));
  FAILS(MPI_ERR_OTHER, MPI_Comm_set_attr(WORLD, keyval, &new_value));
  CHECK(!MPI_Comm_get_attr(WORLD, keyval, &value, &is_found) && is_found && value == &old_value);
  delete_result = MPI_SUCCESS;
  OK(MPI_Comm_delete_attr(WORLD, keyval));
  OK(MPI_Comm_free_keyval(&keyval));
}

static void one_buffer_for_both_directions_is_refused(void) {
  static int data[1 << 16];
  int counts[] = {1, 1}, offsets[] = {0, 1};
  FAILS(MPI_ERR_BUFFER, MPI_Allreduce(data, data, 1 << 16, MPI_INT, MPI_SUM, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Scan(data, data, 1, MPI_INT, MPI_SUM, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Reduce(data, data, 1, MPI_INT, MPI_SUM, rank, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Reduce_scatter(data, data, counts, MPI_INT, MPI_SUM, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Reduce_local(data, data, 1, MPI_INT, MPI_SUM));
  FAILS(MPI_ERR_BUFFER, MPI_Gather(data, 1, MPI_INT, data, 1, MPI_INT, rank, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Scatterv(data, counts, offsets, MPI_INT, data, 1, MPI_INT, rank, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Allgather(data, 1, MPI_INT, data, 1, MPI_INT, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Alltoall(data, 1, MPI_INT, data, 1, MPI_INT, WORLD));
  FAILS(MPI_ERR_BUFFER, MPI_Alltoallv(data, counts, offsets, MPI_INT, data, counts, offsets, MPI_INT, WORLD));
  OK(MPI_Allreduce(data, data, 0, MPI_INT, MPI_SUM, WORLD));
  data[0] = data[(1 << 16) - 1] = rank;
  OK(MPI_Sendrecv(data, 1 << 16, MPI_INT, !rank, 0, data, 1 << 16, MPI_INT, !rank, 0, WORLD, IGNORE));
  CHECK(data[0] == !rank && data[(1 << 16) - 1] == !rank);
}

static void a_failed_constructor_gives_the_null_handle(void) {
  MPI_Comm comm = WORLD;
  MPI_Datatype datatype = MPI_INT;
  MPI_Group group = MPI_GROUP_EMPTY;
  MPI_Request request;
  memset(&request, 1, sizeof request);
  CHECK(MPI_Comm_dup(MPI_COMM_NULL, &comm) && comm == MPI_COMM_NULL);
  CHECK(MPI_Type_contiguous(-1, MPI_INT, &datatype) && datatype == MPI_DATATYPE_NULL);
  CHECK(MPI_Group_incl(MPI_GROUP_EMPTY, 1, &size, &group) && group == MPI_GROUP_NULL);
  CHECK(MPI_Irecv(&size, 1, MPI_INT, size, 0, WORLD, &request) && request == MPI_REQUEST_NULL);
}

static void dimensions_are_mpichs(void) {
  int dims[3] = {0};
  CHECK(!MPI_Dims_create(360, 3, dims) && dims[0] == 10 && dims[1] == 6 && dims[2] == 6);
}

static void zeros_of_either_sign_tie(void) {
  for (int negative_rank = 0; negative_rank < 2; negative_rank++) {
    struct {
      double value;
      int index;
    } own = {rank == negative_rank ? -0.0 : 0.0, rank}, result;
    CHECK(!MPI_Allreduce(&own, &result, 1, MPI_DOUBLE_INT, MPI_MINLOC, WORLD) && result.index == 0);
    CHECK(!MPI_Allreduce(&own, &result, 1, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD) && result.index == 0);
  }
}

static int key_count_before_init;

static int count_environment_keys(void) {
  MPI_Info info;
  int count;
  CHECK(!MPI_Info_create_env(0, NULL, &info) && !MPI_Info_get_nkeys(info, &count) && !MPI_Info_free(&info));
  return count;
}

static void the_environment_is_the_same_before_init(void) {
  CHECK(count_environment_keys() == key_count_before_init);
}

static void the_library_says_which_abi_it_serves(void) {
  int major, minor, version, subversion, is_set, values[2], *io;
  CHECK(!MPI_Get_version(&version, &subversion) && version == MPI_VERSION && subversion == MPI_SUBVERSION);
  CHECK(!MPI_Abi_get_version(&major, &minor) && major == (sizeof(MPI_Comm) == sizeof(int) ? -1 : 1));
  CHECK(!MPI_Abi_get_fortran_booleans(4, values, values + 1, &is_set) && is_set && values[0] && !values[1]);
  FAILS(MPI_ERR_ABI, MPI_Abi_set_fortran_info(MPI_INFO_ENV));
  CHECK(!MPI_Comm_get_attr(WORLD, MPI_IO, &io, &is_set) && *io == MPI_ANY_SOURCE);
  CHECK(MPI_Comm_fromint(MPI_Comm_toint(WORLD)) == WORLD);
}

static void a_missing_function_fails(void) {
  int (*finalize)(void) = dlsym(dlopen(NULL, RTLD_LAZY), "MPI_T_finalize");
  CHECK(finalize);
  for (int i = 0; i < 2; i++) FAILS(MPI_ERR_UNSUPPORTED_OPERATION, finalize());
}

int main(int argc, char **argv) {
  const struct named cases[] = {
      CASE(an_attribute_stays_if_its_delete_callback_fails),
      CASE(one_buffer_for_both_directions_is_refused),
      CASE(a_failed_constructor_gives_the_null_handle),
      CASE(dimensions_are_mpichs),
      CASE(zeros_of_either_sign_tie),
      CASE(the_environment_is_the_same_before_init),
      CASE(the_library_says_which_abi_it_serves),
      CASE(a_missing_function_fails),
      {0},
  };
  key_count_before_init = count_environment_keys();
  return run_cases(cases, MPI_THREAD_SINGLE, argc > 1 ? argv[1] : NULL);
}
