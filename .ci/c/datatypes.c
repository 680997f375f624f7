/* Type checks and deeply nested datatypes, for two ranks. */
#include "cases.h"

enum { FIELD_COUNT = 24 };

/* A struct of 4-byte fields: `set` where `mask` has a bit, and `clear` elsewhere. */
static MPI_Datatype create_struct(int mask, MPI_Datatype clear, MPI_Datatype set) {
  MPI_Datatype fields[FIELD_COUNT], type;
  MPI_Aint offsets[FIELD_COUNT];
  int lengths[FIELD_COUNT];
  for (int i = 0; i < FIELD_COUNT; i++) fields[i] = mask & 1 << i ? set : clear, lengths[i] = 1, offsets[i] = 4 * i;
  OK(MPI_Type_create_struct(FIELD_COUNT, lengths, offsets, fields, &type));
  OK(MPI_Type_commit(&type));
  return type;
}

static void structs_with_other_fields_never_match(void) {
  int input[FIELD_COUNT] = {0}, output[FIELD_COUNT];
  MPI_Datatype sent = create_struct(2, MPI_INT, MPI_FLOAT);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  for (int trial = 2 + rank; trial < 1 << 19; trial += size) {
    MPI_Datatype received = create_struct(trial << 1, MPI_INT, MPI_FLOAT);
    FAILS(MPI_ERR_TYPE, MPI_Sendrecv(input, 1, sent, 0, 0, output, 1, received, 0, 0, MPI_COMM_SELF, IGNORE));
    MPI_Type_free(&received);
  }
  MPI_Type_free(&sent);
}

static void signs_are_ignored_where_data_only_moves(void) {
  MPI_Datatype pairs[][2] = {
      {create_struct(0, MPI_INT, MPI_INT), create_struct(0, MPI_UNSIGNED, MPI_UNSIGNED)},
      {create_struct(6, MPI_INT, MPI_FLOAT), create_struct(6, MPI_UNSIGNED, MPI_FLOAT)},
      {create_struct(6, MPI_INT, MPI_UNSIGNED), create_struct(9, MPI_INT, MPI_UNSIGNED)},
      {create_struct(6, MPI_INT, MPI_UNSIGNED), create_struct(0, MPI_INT, MPI_INT)},
  };
  /* A call that repeats takes another path than its first. */
  for (int trial = 0; trial < 12; trial++) {
    int input[FIELD_COUNT] = {rank + 1}, output[2 * FIELD_COUNT] = {0};
    MPI_Datatype type = pairs[trial / 3][rank];
    CHECK(!MPI_Sendrecv(input, 1, type, !rank, 0, output, 1, type, !rank, 0, WORLD, IGNORE) && *output == 2 - rank);
    CHECK(!MPI_Sendrecv_replace(output, 1, type, !rank, 0, !rank, 0, WORLD, IGNORE) && *output == rank + 1);
    CHECK(!MPI_Allgather(input, 1, type, output, 1, type, WORLD) && output[FIELD_COUNT] == 2);
    CHECK(!MPI_Allgatherv(input, 1, type, output, (int[]){1, 1}, (int[]){1, 0}, type, WORLD) && *output == 2);
    CHECK(!MPI_Bcast(input, 1, type, trial % 2, WORLD) && *input == trial % 2 + 1);
  }
}

static void keep_right(void *left, void *right, int *count, MPI_Datatype *type) {}

/* Checks that each reduction of `count` x `type` fails on some rank, with `words` in its error. */
static void check_reductions_fail(int count, MPI_Datatype type, MPI_Op op, const char *words) {
  for (int form = 0; form < 6; form++) {
    long input[FIELD_COUNT] = {0}, output[FIELD_COUNT];
    int code, reported;
    MPI_Request request;
    MPI_Comm comm;
    OK(MPI_Comm_dup(WORLD, &comm));
    switch (form) {
      case 0: code = MPI_Allreduce(input, output, count, type, op, comm); break;
      case 1: code = MPI_Reduce(input, output, count, type, op, 0, comm); break;
      case 2: code = MPI_Scan(input, output, count, type, op, comm); break;
      case 3: code = MPI_Reduce_scatter_block(input, output, count, type, op, comm); break;
      case 4: code = MPI_Reduce_scatter(input, output, (int[]){count, count}, type, op, comm); break;
      default:
        code = MPI_Iallreduce(input, output, count, type, op, comm, &request);
        if (code == MPI_SUCCESS) code = MPI_Wait(&request, IGNORE);
    }
    reported = code != MPI_SUCCESS && mentions(code, words);
    /* A rank that only sends learns of the failure in its next call. */
    CHECK(MPI_Barrier(comm) != MPI_SUCCESS);
    CHECK(!MPI_Allreduce(MPI_IN_PLACE, &reported, 1, MPI_INT, MPI_LOR, WORLD) && reported);
    MPI_Comm_free(&comm);
  }
}

static void reductions_compare_types_exactly(void) {
  MPI_Op op;
  MPI_Op_create(keep_right, 0, &op);
  check_reductions_fail(1, rank ? MPI_UNSIGNED : MPI_INT, MPI_MAX, "u32");
  check_reductions_fail(3, rank ? MPI_LONG : MPI_UNSIGNED_LONG, MPI_MIN, "u64");
  check_reductions_fail(1, rank ? MPI_UNSIGNED : MPI_INT, op, "u32");
  check_reductions_fail(rank ? 4 : 1, rank ? MPI_BYTE : MPI_FLOAT, op, "f32");
  check_reductions_fail(1, create_struct(6, rank ? MPI_UNSIGNED : MPI_INT, MPI_FLOAT), op, "mixed types");
  check_reductions_fail(rank ? 2 : 1, rank ? MPI_DOUBLE : MPI_C_DOUBLE_COMPLEX, MPI_PROD, "complex");
  MPI_Op_free(&op);
}

enum { DEPTH = 100000 };
enum constructor {
  DUP, CONTIGUOUS, VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT, SUBARRAY, DARRAY,
  RESIZED, CONSTRUCTOR_COUNT
};

/* A datatype with the type map of `inner`, which is one int. */
static MPI_Datatype wrap_type(enum constructor constructor, MPI_Datatype inner) {
  int one[] = {1}, zero[] = {0}, none[] = {MPI_DISTRIBUTE_NONE};
  MPI_Aint origin[] = {0};
  MPI_Datatype outer;
  switch (constructor) {
    case DUP: OK(MPI_Type_dup(inner, &outer)); break;
    case CONTIGUOUS: OK(MPI_Type_contiguous(1, inner, &outer)); break;
    case VECTOR: OK(MPI_Type_vector(1, 1, 2, inner, &outer)); break;
    case HVECTOR: OK(MPI_Type_create_hvector(1, 1, 2, inner, &outer)); break;
    case INDEXED: OK(MPI_Type_indexed(1, one, zero, inner, &outer)); break;
    case HINDEXED: OK(MPI_Type_create_hindexed(1, one, origin, inner, &outer)); break;
    case INDEXED_BLOCK: OK(MPI_Type_create_indexed_block(1, 1, zero, inner, &outer)); break;
    case HINDEXED_BLOCK: OK(MPI_Type_create_hindexed_block(1, 1, origin, inner, &outer)); break;
    case STRUCT: OK(MPI_Type_create_struct(1, one, origin, &inner, &outer)); break;
    case SUBARRAY: OK(MPI_Type_create_subarray(1, one, one, zero, MPI_ORDER_C, inner, &outer)); break;
    case DARRAY: OK(MPI_Type_create_darray(1, 0, 1, one, none, one, one, MPI_ORDER_C, inner, &outer)); break;
    default: OK(MPI_Type_create_resized(inner, 0, sizeof(int), &outer));
  }
  return outer;
}

/* Decodes the first datatype in each level of `type`, and gives the number of derived ones. */
static int count_levels(MPI_Datatype type) {
  for (int level_count = 0;; level_count++) {
    int integers[8], integer_count, address_count, type_count, combiner;
    MPI_Aint addresses[2];
    MPI_Datatype parts[2];
    OK(MPI_Type_get_envelope(type, &integer_count, &address_count, &type_count, &combiner));
    if (combiner == MPI_COMBINER_NAMED) return level_count;
    OK(MPI_Type_get_contents(type, 8, 2, 2, integers, addresses, parts));
    if (level_count > 0) OK(MPI_Type_free(&type));
    type = parts[0];
  }
}

static void every_constructor_nests_deeply(void) {
  for (int constructor = rank; constructor < CONSTRUCTOR_COUNT; constructor += size) {
    MPI_Datatype type = MPI_INT, outer;
    int received = -1;
    for (int level = 0; level < DEPTH; level++, type = outer) {
      outer = wrap_type(constructor, type);
      if (level > 0) OK(MPI_Type_free(&type));
    }
    OK(MPI_Type_commit(&type));
    OK(MPI_Sendrecv(&constructor, 1, type, rank, 0, &received, 1, type, rank, 0, WORLD, IGNORE));
    CHECK(received == constructor && count_levels(type) == DEPTH);
    OK(MPI_Type_free(&type));
  }
}

/* Each level adds a field below the others in memory, so that no two blocks merge. */
static void structs_that_grow_at_each_level_nest_deeply(void) {
  enum { COUNT = DEPTH + 1 };
  static int input[COUNT], output[COUNT], packed[COUNT];
  MPI_Datatype type = MPI_INT, outer;
  MPI_Aint written = 0, read = 0;
  MPI_Status status;
  int position = 0, element_count;
  for (int level = 0; level < DEPTH; level++, type = outer) {
    MPI_Datatype parts[] = {type, level % 2 ? MPI_INT : MPI_FLOAT};
    OK(MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){sizeof(int), 0}, parts, &outer));
    if (level > 0) OK(MPI_Type_free(&type));
  }
  CHECK(!MPI_Type_commit(&type) && count_levels(type) == DEPTH);
  for (int i = 0; i < COUNT; i++) input[i] = i;
  OK(MPI_Sendrecv(input, 1, type, !rank, 0, output, 1, type, !rank, 0, WORLD, &status));
  CHECK(!memcmp(input, output, sizeof input));
  CHECK(!MPI_Get_elements(&status, type, &element_count) && element_count == COUNT);
  OK(MPI_Sendrecv(input, 1, MPI_INT, !rank, 0, output, 1, type, !rank, 0, WORLD, &status));
  CHECK(!MPI_Get_elements(&status, type, &element_count) && element_count == 1 && output[DEPTH] == 0);
  OK(MPI_Pack(input, 1, type, packed, sizeof packed, &position, WORLD));
  for (int i = 0; i < COUNT; i++) CHECK(packed[i] == DEPTH - i);
  OK(MPI_Pack_external("external32", input, 1, type, packed, sizeof packed, &written));
  OK(MPI_Unpack_external("external32", packed, written, &read, output, 1, type));
  CHECK(!memcmp(input, output, sizeof input));
  OK(MPI_Type_free(&type));
}

int main(int argc, char **argv) {
  const struct named cases[] = {
      CASE(structs_with_other_fields_never_match),
      CASE(signs_are_ignored_where_data_only_moves),
      CASE(reductions_compare_types_exactly),
      CASE(every_constructor_nests_deeply),
      CASE(structs_that_grow_at_each_level_nest_deeply),
      {0},
  };
  return run_cases(cases, MPI_THREAD_SINGLE, argc > 1 ? argv[1] : NULL);
}
