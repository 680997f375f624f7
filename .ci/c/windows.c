/* Cases for windows and MPI_Alloc_mem, on two ranks or more. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "cases.h"

static int *allocate_ints(int count, MPI_Win *window) {
  int *base;
  OK(MPI_Win_allocate(count * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, window));
  OK(MPI_Win_set_errhandler(*window, MPI_ERRORS_RETURN));
  memset(base, 0, count * sizeof(int));
  OK(MPI_Barrier(WORLD));
  return base;
}

static void a_mistake_is_an_error_of_its_class_and_changes_nothing(void) {
  MPI_Win window;
  int *base = allocate_ints(4, &window), values[3] = {1, 2, 3}, next = (rank + 1) % size;
  MPI_Win_set_name(window, "counts");
  FAILS(MPI_ERR_RMA_SYNC, MPI_Put(values, 1, MPI_INT, next, 0, 1, MPI_INT, window));
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock(next, window));
  OK(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window));
  int code = MPI_Put(values, 3, MPI_INT, next, 2, 3, MPI_INT, window);
  CHECK(class_of(code) == MPI_ERR_RMA_RANGE && mentions(code, "counts") && mentions(code, "8..20"));
  FAILS(MPI_ERR_RANK, MPI_Put(values, 1, MPI_INT, size, 0, 1, MPI_INT, window));
  FAILS(MPI_ERR_TYPE, MPI_Accumulate(values, 1, MPI_INT, next, 0, 1, MPI_FLOAT, MPI_SUM, window));
  FAILS(MPI_ERR_OP, MPI_Accumulate(values, 1, MPI_FLOAT, next, 0, 1, MPI_FLOAT, MPI_BXOR, window));
  FAILS(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window));
  OK(MPI_Win_unlock(next, window));
  OK(MPI_Barrier(WORLD));
  CHECK(!base[0] && !base[1] && !base[2] && !base[3]);
  OK(MPI_Win_free(&window));
}

/* Rank 0 makes no MPI call until all the others have changed its memory. */
static void a_target_that_computes_serves_its_own_memory(void) {
  static volatile int counter;
  MPI_Win window;
  OK(MPI_Win_create((void *)&counter, sizeof counter, 1, MPI_INFO_NULL, WORLD, &window));
  while (rank == 0 && counter < 20 * (size - 1)) {}
  for (int round = 0, previous; rank > 0 && round < 20; round++) {
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window));
    OK(MPI_Get(&previous, 1, MPI_INT, 0, 0, 1, MPI_INT, window));
    OK(MPI_Win_flush(0, window));
    previous++;
    OK(MPI_Put(&previous, 1, MPI_INT, 0, 0, 1, MPI_INT, window));
    OK(MPI_Win_unlock(0, window));
  }
  OK(MPI_Win_free(&window));
  CHECK(rank > 0 || counter == 20 * (size - 1));
}

static long get_peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/* One origin puts 256 MiB without a flush, while the target sleeps. */
static void a_flood_of_puts_stays_within_the_budget(void) {
  static char memory[1 << 12];
  MPI_Win window;
  OK(MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, WORLD, &window));
  long before = get_peak_kib();
  OK(MPI_Win_lock_all(0, window));
  if (rank == 0) usleep(200000);
  for (int index = 0; rank == 1 && index < 1 << 19; index++)
    OK(MPI_Put(memory, 512, MPI_BYTE, 0, index % 8 * 512, 512, MPI_BYTE, window));
  OK(MPI_Win_unlock_all(window));
  OK(MPI_Win_free(&window));
  CHECK(get_peak_kib() - before < 32 << 10);
}

static void a_dynamic_window_refuses_detached_memory(void) {
  static int value;
  MPI_Win window;
  MPI_Aint address;
  MPI_Request request;
  int fetched;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  OK(MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window));
  OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
  OK(MPI_Win_attach(window, &value, sizeof value));
  OK(MPI_Win_attach(window, (char *)&value + 2, 0));
  MPI_Get_address(&value, &address);
  OK(MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD));
  for (int is_attached = 1; is_attached >= 0; is_attached--) {
    OK(MPI_Barrier(WORLD));
    OK(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window));
    OK(MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, address, 1, MPI_INT, MPI_SUM, window));
    OK(MPI_Rget(&fetched, 2, MPI_BYTE, 0, address + 2, 2, MPI_BYTE, window, &request));
    FAILS(is_attached ? MPI_SUCCESS : MPI_ERR_RMA_RANGE, MPI_Wait(&request, IGNORE));
    FAILS(is_attached ? MPI_SUCCESS : MPI_ERR_RMA_RANGE, MPI_Win_unlock(0, window));
    OK(MPI_Barrier(WORLD));
    if (is_attached) OK(MPI_Win_detach(window, &value));
    CHECK(rank > 0 || value == size);
  }
  OK(MPI_Win_free(&window));
}

static void allocated_memory_gives_the_results_of_ordinary_memory(void) {
  enum { COUNT = 100003 };
  static double operand[COUNT], expected[COUNT];
  double *shared;
  OK(MPI_Alloc_mem(2 * sizeof operand, MPI_INFO_NULL, &shared));
  for (int index = 0; index < COUNT; index++) shared[index] = operand[index] = 1.0 / (index + rank + 1);
  OK(MPI_Allreduce(operand, expected, COUNT, MPI_DOUBLE, MPI_SUM, WORLD));
  OK(MPI_Allreduce(rank == 1 ? operand : shared, shared + COUNT, COUNT, MPI_DOUBLE, MPI_SUM, WORLD));
  OK(MPI_Allreduce(MPI_IN_PLACE, shared, COUNT, MPI_DOUBLE, MPI_SUM, WORLD));
  CHECK(!memcmp(shared, expected, sizeof expected) && !memcmp(shared + COUNT, expected, sizeof expected));
  if (fork() == 0) _exit((shared[0] = -1, 0));
  wait(NULL);
  CHECK(shared[0] == expected[0]);
  OK(MPI_Free_mem(shared));
}

static void a_failed_allocation_names_its_size(void) {
  void *memory;
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  int code = MPI_Alloc_mem((MPI_Aint)1 << 60, MPI_INFO_NULL, &memory);
  CHECK(class_of(code) == MPI_ERR_NO_MEM && mentions(code, "1152921504606846976"));
  FAILS(MPI_ERR_BASE, MPI_Free_mem(&code));
}

int main(int argc, char **argv) {
  static const struct named cases[] = {
      CASE(a_flood_of_puts_stays_within_the_budget),
      CASE(a_mistake_is_an_error_of_its_class_and_changes_nothing),
      CASE(a_target_that_computes_serves_its_own_memory),
      CASE(a_dynamic_window_refuses_detached_memory),
      CASE(allocated_memory_gives_the_results_of_ordinary_memory),
      CASE(a_failed_allocation_names_its_size),
      {0},
  };
  return run_cases(cases, MPI_THREAD_SINGLE, argc > 1 ? argv[1] : NULL);
}
