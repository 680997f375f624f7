/* The move of redistribute.rs, written by hand with MPI_Alltoallw and timed in the same way.
 *
 * redistribute [SIDE [ROUNDS]], under the launcher of the MPI that it was built with. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int side, ranks;

/* Where a rank's block of rows or columns starts. */
static int edge(int rank) {
    long first = (long)rank * ((side + ranks - 1) / ranks);
    return first < side ? (int)first : side;
}

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        fprintf(stderr, "redistribute: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return memory;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    side = argc > 1 ? atoi(argv[1]) : 4096;
    int rounds = argc > 2 ? atoi(argv[2]) : 31;
    /* Alltoallw's displacements are ints that count bytes. */
    if (side < 1 || side > 16000 || rounds < 1) {
        fprintf(stderr, "usage: redistribute [SIDE, 1 to 16000 [ROUNDS]]\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }

    int first = edge(rank), mine = edge(rank + 1) - first;
    size_t cells = (size_t)mine * side;
    double *rows = zeroed(cells, sizeof(double)), *columns = zeroed(cells, sizeof(double));
    for (size_t at = 0; at < cells; at++) rows[at] = (double)first * side + at;

    int *send_counts = zeroed(ranks, sizeof(int)), *send_at = zeroed(ranks, sizeof(int));
    int *recv_counts = zeroed(ranks, sizeof(int)), *recv_at = zeroed(ranks, sizeof(int));
    MPI_Datatype *send_types = zeroed(ranks, sizeof(MPI_Datatype));
    MPI_Datatype *recv_types = zeroed(ranks, sizeof(MPI_Datatype));
    for (int peer = 0; peer < ranks; peer++) {
        int theirs = edge(peer + 1) - edge(peer);
        MPI_Type_vector(mine, theirs, side, MPI_DOUBLE, &send_types[peer]);
        MPI_Type_commit(&send_types[peer]);
        send_counts[peer] = mine > 0 && theirs > 0;
        send_at[peer] = edge(peer) * (int)sizeof(double);
        recv_types[peer] = MPI_DOUBLE;
        recv_counts[peer] = theirs * mine;
        recv_at[peer] = edge(peer) * mine * (int)sizeof(double);
    }

    double *times = zeroed(rounds, sizeof(double));
    for (int round = -1; round < rounds; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        MPI_Alltoallw(rows, send_counts, send_at, send_types, columns, recv_counts, recv_at,
                      recv_types, MPI_COMM_WORLD);
        if (round >= 0)
            times[round] = (MPI_Wtime() - start) * 1e3;
        else
            for (size_t at = 0; at < cells; at++) columns[at] = -1;
    }
    MPI_Allreduce(MPI_IN_PLACE, times, rounds, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    qsort(times, rounds, sizeof(double), ascending);

    long wrong = 0;
    for (size_t at = 0; at < cells; at++)
        wrong += columns[at] != (double)(at / mine * side + first + at % mine);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0 && wrong > 0)
        fprintf(stderr, "redistribute: %ld elements are wrong\n", wrong);
    else if (rank == 0)
        printf("alltoallw %d x %d f64, %d ranks: %.3f ms\n", side, side, ranks, times[rounds / 2]);

    for (int peer = 0; peer < ranks; peer++) MPI_Type_free(&send_types[peer]);
    MPI_Finalize();
    return wrong > 0;
}
