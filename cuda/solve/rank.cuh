// The rank and condition of a matrix, from its R with unit columns.
#pragma once
#include "lib/matrix.cuh"
#include "solve/pivoted.cuh"
#include "solve/triangle.cuh"

// Each block's workspace is `words` long: in `data`, or in shared memory if that is null.
struct Workspaces {
  double* data;
  long long words;

  __device__ __forceinline__ Arena mine() const { return {data ? data + blockIdx.x * words : shared_memory<double>() + MOST_WARPS}; }
};

// Leaves the columns that it keeps in front, as a triangle, and returns their number. It uses
// 2·rows entries of probe.
__device__ inline int reveal_rank(const Columns& r, Tolerances tolerances, double* probe, double& condition) {
  int rank = r.n;
  double inverse_norm = r.rows == r.n ? estimate_norm<true>(r, rank, probe) : 0;
  if (r.rows < r.n || !surely_full_rank(inverse_norm, tolerances)) {
    rank = r.factor({tolerances.rank, tolerances.noise, false, false});
    inverse_norm = estimate_norm<true>(r, rank, probe);
  }
  condition = condition_from(estimate_norm<false>(r, rank, probe), inverse_norm);
  return rank;
}
