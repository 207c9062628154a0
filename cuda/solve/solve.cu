// Finishes a least-squares problem of any shape and rank from R and C = QᵀB: the rank, a condition
// estimate, the solution of minimum norm, and its residual. Package triangle explains the method.
//
// Data: one block works on a system, in float64, in a workspace of its own, then takes another.
// Barriers: see solve/pivoted.cuh and solve/triangle.cuh.
// Limits: any shape, at the speed of one block for each system.
#include "solve/rank.cuh"

struct System {
  Batch<real> r, c, x;
  int m, n, rhs;  // C is m×rhs and X is n×rhs
};

// With the dependent unit columns as combinations Z of the others, and D the columns' lengths, the
// solutions are the x for which [I Z]·D·x = y. This writes the shortest, by a QR of the transpose
// whose rows, of any sizes, are pivoted too.
__device__ void write_minimum_norm(const System& s, long long matrix, const Columns& r, int rank, double noise, Arena arena) {
  const Columns g(arena, s.n, rank, 0);
  g.load([&](int j, int i) {
    const double z = j < rank ? double(i == j) : r(i, j);
    return fabs(z) > noise ? z * r.length(j) : 0.0;  // the noise of a long column must not stand in for a short one
  });
  g.factor({-1, 0, true, true});
  double* vectors = arena.take<double>(static_cast<long long>(s.rhs) * s.n);
  const auto x = [&](int p, int i) -> double& { return vectors[static_cast<long long>(p) * s.n + i]; };
  for (int p = 0; p < s.rhs; p++)
    for (int i = threadIdx.x; i < s.n; i += blockDim.x) x(p, i) = i < rank ? r(g.order[i], s.n + p) / g.length(i) : 0;
  substitute<true>(g, rank, s.rhs, x);
  for (int p = threadIdx.x / WARP; p < s.rhs; p += blockDim.x / WARP) {
    for (int k = rank - 1; k >= 0; k--) g.reflect(k, &x(p, 0));
    for (int i = threadIdx.x % WARP; i < s.n; i += WARP) s.x(matrix, r.order[g.row_order[i]], p) = x(p, i);
  }
}

// ‖C − R·X‖₂ for column p. At full rank the top rows cancel.
__device__ double residual_of(const System& s, long long matrix, int p, bool full_rank) {
  Length residual;
  for (long long i = (full_rank ? s.n : 0) + threadIdx.x; i < s.m; i += blockDim.x) {
    double rest = s.c(matrix, i, p);
    for (long long j = i; j < s.n; j++) rest -= double(s.r(matrix, i, j)) * s.x(matrix, j, p);
    residual.add(rest);
  }
  residual.join_block();
  return residual.value();
}

// Returns whether everything stayed within range.
__device__ bool solve_system(const System& s, long long matrix, Tolerances tolerances, double* record, Arena arena) {
  const Columns r(arena, min(s.m, s.n), s.n, s.rhs);
  r.load([&](int i, int j) { return double(j >= s.n ? s.c(matrix, i, j - s.n) : i <= j ? s.r(matrix, i, j) : 0); });
  int faults = 0;
  for (int j = threadIdx.x; j < s.n; j += blockDim.x) faults |= !is_number(r.lengths[j]);
  if (block_sum(faults) > 0) return false;

  double condition;
  const int rank = reveal_rank(r, tolerances, arena.take<double>(2 * r.rows), condition);
  substitute<false>(r, rank, r.total - rank, [&](int v, int i) -> double& { return r.at(rank + v)[i]; });
  if (rank < s.n) write_minimum_norm(s, matrix, r, rank, tolerances.noise, arena);
  else
    for (int p = 0; p < s.rhs; p++)
      for (int j = threadIdx.x; j < s.n; j += blockDim.x) s.x(matrix, r.order[j], p) = r(j, s.n + p) / r.length(j);
  __syncthreads();

  if (threadIdx.x == 0) record[RECORD_RANK] = rank, record[RECORD_CONDITION] = condition;
  for (int p = 0; p < s.rhs; p++) {
    double size = 0;
    for (int j = threadIdx.x; j < s.n; j += blockDim.x) {
      const double part = fabs(s.x(matrix, j, p) * r.lengths[j]);
      size = fmax(size, part), faults |= !is_number(part);
    }
    size = block_max(size);
    const double residual = residual_of(s, matrix, p, rank == s.n);
    faults |= !is_number(residual);
    if (threadIdx.x == 0) record[RECORD_HEAD + 2 * p] = residual, record[RECORD_HEAD + 2 * p + 1] = size;
  }
  return block_sum(faults) == 0;
}

// A system that fails, or has failed already, gets NaN.
extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP)
    solve_systems(System s, const int* statuses, double* records, Workspaces workspaces, Tolerances tolerances, int matrices) {
  for (long long matrix = blockIdx.x; matrix < matrices; matrix += gridDim.x) {
    int status = statuses[matrix];
    if (status == STATUS_SOLVED) continue;
    double* record = record_of(records, matrix, s.rhs);
    if (status == 0 && !solve_system(s, matrix, tolerances, record, workspaces.mine())) status = STATUS_OVERFLOW;
    if (threadIdx.x == 0) record[RECORD_STATUS] = status;
    for (int p = 0; p < s.rhs && status != 0; p++)
      for (int j = threadIdx.x; j < s.n; j += blockDim.x) s.x(matrix, j, p) = __int_as_float(0x7fc00000);
  }
}
