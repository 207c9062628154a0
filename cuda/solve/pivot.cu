// Finds the order in which LAPACK's geqp3 takes a matrix's columns, and its rank, from the R of an
// unpivoted factorization: R has the same column lengths and angles, in at most min(m, n) rows.
//
// Data: one block works on a matrix, in a workspace of its own, then takes another.
// Barriers: see solve/pivoted.cuh. Limits: any shape, at the speed of one block for each matrix.
#include "solve/rank.cuh"

// A matrix that failed keeps its order, and has rank zero.
extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP)
    find_pivots(Batch<real> h, const int* status, int* order, int* rank, Workspaces workspaces, Tolerances tolerances, int matrices, int k, int n) {
  for (long long matrix = blockIdx.x; matrix < matrices; matrix += gridDim.x) {
    Arena arena = workspaces.mine();
    const Columns r(arena, status[matrix] == 0 ? k : 0, n, 0);
    const auto entry = [&](int i, int j) { return i <= j ? double(h(matrix, i, j)) : 0.0; };
    r.load(entry);
    double condition;
    const int found = reveal_rank(r, tolerances, arena.take<double>(2 * k), condition);
    r.load(entry);
    r.factor({-1, tolerances.noise, true, false});
    if (threadIdx.x == 0) rank[matrix] = found;
    for (int j = threadIdx.x; j < n; j += blockDim.x) order[matrix * n + j] = r.order[j];
  }
}
