// Finds the order in which LAPACK's geqp3 takes a matrix's columns, and its rank, from the R of an
// unpivoted factorization: R has the same column lengths and angles, in at most min(m, n) rows.
//
// A group (solve/group.cuh) works on a matrix, then takes another.
// Parameters: REAL. Limits: any shape.
#include "solve/rank.cuh"

// The first `rank` columns of `kept` are independent. A matrix that failed keeps its order, and has rank zero.
extern "C" __global__ void __launch_bounds__(MOST_WARPS* WARP) find_pivots(ScaledBatch r, const int* status, int* order, int* kept, int* ranks,
                                                                           Groups groups, Tolerances tolerances, int matrices, int k, int n) {
  const Group group = groups.mine();
  for (long long matrix = groups.index(); matrix < matrices; matrix += groups.count()) {
    Arena arena = groups.arena();
    Columns c(arena, status[matrix] == 0 ? k : 0, n, 0);
    load_triangle(group, c, r, matrix);
    const bool surely = estimate_inverse(group, c, c.rows, tolerances.relative, n, n).surely_independent(tolerances);
    const int rank = surely ? c.rows : reveal_rank(groups, c, arena, true, tolerances);
    write_order(group, c, kept + matrix * n);
    if (group.thread() == 0) ranks[matrix] = rank;

    if (!surely) load_triangle(group, c, r, matrix);
    factor_pivoted(groups, c, arena, true, {-1, tolerances.noise, true, false});
    write_order(group, c, order + matrix * n);
  }
}
