/* With -DDRIVER, a stand-in for libcuda.so.1 that counts the addresses it is asked about.
 * Without, a program that loads it only after MPI_Init. */
#ifdef DRIVER
int query_count;

int cuPointerGetAttributes(unsigned count, int *attributes, void **values, unsigned long long address) {
  query_count++;
  return 3; /* CUDA_ERROR_NOT_INITIALIZED */
}
#else
#include <dlfcn.h>

#include "cases.h"

static void broadcast(void) { OK(MPI_Bcast(&size, 1, MPI_INT, 0, WORLD)); }

static void the_driver_is_asked_only_once_the_program_has_loaded_it(void) {
  broadcast();
  CHECK(dlopen("libresolv.so.2", RTLD_LAZY));
  broadcast();
  CHECK(!dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  int *query_count = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "query_count"), is_supported;
  broadcast();
  CHECK(*query_count == 1);
  CHECK(MPIX_Query_cuda_support() && !MPIX_Query_hip_support());
  CHECK(!MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &is_supported) && is_supported);
}

int main(void) {
  const struct named cases[] = {
      CASE(the_driver_is_asked_only_once_the_program_has_loaded_it),
      {0},
  };
  return run_cases(cases, MPI_THREAD_SINGLE, NULL);
}
#endif
