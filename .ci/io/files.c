/* What outside suites leave unchecked of MPI-IO: error classes and handlers, and the bytes that data
 * representations leave in a file. It runs on two or more ranks, in an empty directory. */
#include "../c/cases.h"

static MPI_File open_scratch(void) {
  MPI_File file;
  OK(MPI_File_open(WORLD, "scratch", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
  return file;
}

static void check_bytes(MPI_File file, const char *expected, int length) {
  char actual[64];
  MPI_Status status;
  int count;
  OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
  OK(MPI_File_read_at_all(file, 0, actual, sizeof actual, MPI_BYTE, &status));
  OK(MPI_Get_count(&status, MPI_BYTE, &count));
  CHECK(count == length && !memcmp(actual, expected, length));
}

static void errors_have_classes_and_name_the_path(void) {
  MPI_File file;
  int code = MPI_File_open(WORLD, "missing/file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  CHECK(class_of(code) == MPI_ERR_NO_SUCH_FILE && mentions(code, "missing/file") && file == MPI_FILE_NULL);
  FAILS(MPI_ERR_AMODE, MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
  FAILS(MPI_ERR_NOT_SAME, MPI_File_open(WORLD, "/dev/null", rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete("file", MPI_INFO_NULL));
  FAILS(MPI_ERR_FILE, MPI_File_sync(MPI_FILE_NULL));

  file = open_scratch();
  FAILS(MPI_ERR_ARG, MPI_File_write_at(file, -1, &code, 1, MPI_INT, IGNORE));
  FAILS(MPI_ERR_NOT_SAME, MPI_File_set_size(file, rank));
  FAILS(MPI_ERR_IO, MPI_File_read_all_end(file, &code, IGNORE));
  FAILS(rank ? MPI_ERR_ARG : MPI_ERR_UNSUPPORTED_DATAREP,
        MPI_File_set_view(file, 0, MPI_INT, MPI_INT, rank ? "native" : "unknown", MPI_INFO_NULL));
  FAILS(MPI_ERR_ARG, MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL));
  /* An invalid argument on one rank fails the call on all. */
  FAILS(rank ? MPI_ERR_ARG : MPI_ERR_COUNT, MPI_File_write_at_all(file, 0, &code, rank ? 1 : -1, MPI_INT, IGNORE));
  FAILS(MPI_ERR_ARG, MPI_File_set_size(file, rank ? 1 : -1));
  FAILS(MPI_ERR_ARG, MPI_File_seek_shared(file, rank ? 1 : -1, MPI_SEEK_SET));
  OK(MPI_File_close(&file));
}

static MPI_File handled_file;
static int handled_class;

static void record_error(MPI_File *file, int *code, ...) { handled_file = *file, handled_class = class_of(*code); }

static void a_full_device_reaches_the_files_handler_on_every_rank(void) {
  MPI_File file;
  MPI_Errhandler handler;
  MPI_Request request;
  OK(MPI_File_create_errhandler(record_error, &handler));
  OK(MPI_File_open(WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
  OK(MPI_File_set_errhandler(file, handler));
  OK(MPI_Errhandler_free(&handler));
  OK(MPI_File_iwrite_at_all(file, 0, &rank, rank == 1, MPI_INT, &request));
  FAILS(MPI_ERR_NO_SPACE, MPI_Wait(&request, IGNORE));
  CHECK(handled_file == file && handled_class == MPI_ERR_NO_SPACE);
  FAILS(MPI_ERR_ACCESS, MPI_File_read(file, &rank, 1, MPI_INT, IGNORE));
  CHECK(handled_class == MPI_ERR_ACCESS);
  MPI_File_close(&file);
  CHECK(file == MPI_FILE_NULL);
}

static void external32_scales_a_view_of_longs(void) {
  MPI_File file = open_scratch();
  MPI_Datatype column, triple;
  MPI_Status status;
  MPI_Aint extent;
  int sizes[] = {2, 2}, subsizes[] = {2, 1}, starts[] = {0, rank % 2}, count;
  long values[] = {rank + 1, -rank - 1}, read[] = {7, 7, 7};
  OK(MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, MPI_LONG, &column));
  OK(MPI_Type_contiguous(3, MPI_LONG, &triple));
  OK(MPI_File_set_view(file, 0, MPI_LONG, column, "external32", MPI_INFO_NULL));
  OK(MPI_File_get_type_extent(file, column, &extent));
  CHECK(extent == 16);
  OK(MPI_File_write_at_all(file, 0, values, rank < 2 ? 2 : 0, MPI_LONG, IGNORE));
  OK(MPI_File_read_at_all(file, 0, read, 1, triple, &status));
  OK(MPI_Get_elements(&status, triple, &count));
  CHECK(count == 2 && read[0] == rank % 2 + 1 && read[1] == -read[0] && read[2] == 7);
  check_bytes(file, "\0\0\0\1\0\0\0\2\377\377\377\377\377\377\377\376", 16);
  OK(MPI_Type_free(&column));
  OK(MPI_Type_free(&triple));
  OK(MPI_File_close(&file));
}

/* A representation that stores an int as one decimal digit. */
static int read_digits(void *buffer, MPI_Datatype type, int count, void *bytes, MPI_Offset position, void *state) {
  for (int index = 0; index < count; index++) ((int *)buffer)[position + index] = ((char *)bytes)[index] - '0';
  return MPI_SUCCESS;
}

static int write_digits(void *buffer, MPI_Datatype type, int count, void *bytes, MPI_Offset position, void *state) {
  for (int index = 0; index < count; index++) {
    if (((int *)buffer)[position + index] > 9) return MPI_ERR_OTHER;
    ((char *)bytes)[index] = '0' + ((int *)buffer)[position + index];
  }
  return MPI_SUCCESS;
}

static int get_digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state) { return *extent = 1, MPI_SUCCESS; }

static void a_registered_representation_converts_both_ways(void) {
  MPI_File file = open_scratch();
  MPI_Request request;
  int values[] = {rank, 9, 10}, read[2];
  OK(MPI_Register_datarep("digits", read_digits, write_digits, get_digit_extent, NULL));
  FAILS(MPI_ERR_DUP_DATAREP, MPI_Register_datarep("digits", read_digits, write_digits, get_digit_extent, NULL));
  OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "digits", MPI_INFO_NULL));
  FAILS(MPI_ERR_CONVERSION, MPI_File_write(file, values, 3, MPI_INT, IGNORE));
  OK(MPI_File_write_ordered(file, values, rank < 2 ? 2 : 0, MPI_INT, IGNORE));
  OK(MPI_File_iread_at(file, 1, read, 2, MPI_INT, &request));
  OK(MPI_Wait(&request, IGNORE));
  CHECK(read[0] == 9 && read[1] == 1);
  check_bytes(file, "0919", 4);
  OK(MPI_File_close(&file));
}

int main(int argc, char **argv) {
  const struct named cases[] = {
      CASE(errors_have_classes_and_name_the_path),
      CASE(a_full_device_reaches_the_files_handler_on_every_rank),
      CASE(external32_scales_a_view_of_longs),
      CASE(a_registered_representation_converts_both_ways),
      {NULL},
  };
  return run_cases(cases, MPI_THREAD_SINGLE, argv[1]);
}
