// What a group does with an n×n upper triangle U: substitution, and products with a vector.
#pragma once
#include "solve/columns.cuh"

// One warp solves with the block of U's diagonal that has `size` rows from `first` on. Lane i holds entry i.
template <bool TRANSPOSED> __device__ __forceinline__ void solve_diagonal_block(Group group, Strided u, int first, int size, Strided x, int count) {
  const int lane = threadIdx.x % WARP;
  const int i = first + min(lane, size - 1);
  double factors[WARP];  // what the lane's entry loses for each unit of entry k
#pragma unroll
  for (int k = 0; k < WARP; k++) {
    const bool counts = k < size && (TRANSPOSED ? k < lane : lane < k);
    factors[k] = 0;
    if (counts) factors[k] = TRANSPOSED ? u(first + k, i) : u(i, first + k);
  }
  const double diagonal = u(i, i);
  const double reciprocal = 1 / diagonal;
  for (int v = group.warp(); v < count; v += group.warps()) {
    double entry = lane < size ? x(i, v) : 0;
#pragma unroll
    for (int step = 0; step < WARP; step++) {
      const int k = TRANSPOSED ? step : WARP - 1 - step;
      if (k < size) entry = fma(-factors[k], __shfl_sync(ALL_LANES, entry * reciprocal, k), entry);
    }
    if (lane < size) x(i, v) = entry / diagonal;
  }
}

// Takes the solved entries from `first` on out of the rows in [lo, hi). A thread has one row of a few vectors.
template <bool TRANSPOSED>
__device__ __forceinline__ void subtract_solved(Group group, Strided u, int first, int size, int lo, int hi, Strided x, int count) {
  constexpr int AT_ONCE = 4;
  const long long items = static_cast<long long>(hi - lo) * ((count + AT_ONCE - 1) / AT_ONCE);
  for (long long item = group.thread(); item < items; item += group.threads()) {
    const int i = lo + item % (hi - lo);
    const int v = item / (hi - lo) * AT_ONCE;
    double* vectors[AT_ONCE];
    double rest[AT_ONCE];
#pragma unroll
    for (int e = 0; e < AT_ONCE; e++) {
      vectors[e] = x.column(min(v + e, count - 1));
      rest[e] = vectors[e][i * x.row_stride];
    }
#pragma unroll 8
    for (int k = first; k < first + size; k++) {
      const double factor = TRANSPOSED ? u(k, i) : u(i, k);
#pragma unroll
      for (int e = 0; e < AT_ONCE; e++) rest[e] = fma(-factor, vectors[e][k * x.row_stride], rest[e]);
    }
#pragma unroll
    for (int e = 0; e < AT_ONCE; e++)
      if (v + e < count) vectors[e][i * x.row_stride] = rest[e];
  }
}

// Replaces the first `count` columns of x with U⁻¹x or U⁻ᵀx, 32 rows at a time.
template <bool TRANSPOSED> __device__ __noinline__ void substitute(Group group, Strided u, int n, Strided x, int count) {
  const int blocks = (n + WARP - 1) / WARP;
  group.sync();
  for (int step = 0; step < blocks; step++) {
    const int first = (TRANSPOSED ? step : blocks - 1 - step) * WARP;
    const int size = min(WARP, n - first);
    if (group.warp() < count) solve_diagonal_block<TRANSPOSED>(group, u, first, size, x, count);
    group.sync();
    if (step + 1 == blocks) break;
    if constexpr (TRANSPOSED) subtract_solved<true>(group, u, first, size, first + size, n, x, count);
    else subtract_solved<false>(group, u, first, size, 0, first, x, count);
    group.sync();
  }
}

// y = U·x. Eight lanes share a row, and the warp's four rows fill a sector of each column.
__device__ __noinline__ void multiply(Group group, Strided u, int n, const double* x, double* y) {
  constexpr int SHARERS = 8, ROWS_OF_WARP = WARP / SHARERS;
  group.sync();
  for (int top = group.warp() * ROWS_OF_WARP; top < n; top += group.warps() * ROWS_OF_WARP) {
    const int i = top + threadIdx.x % WARP / SHARERS;
    double sum = 0;
#pragma unroll 8
    for (int j = i + threadIdx.x % SHARERS; j < n; j += SHARERS) sum = fma(u(i, j), x[j], sum);
    sum = warp_sum<SHARERS>(sum);
    if (i < n && threadIdx.x % SHARERS == 0) y[i] = sum;
  }
  group.sync();
}

// y = Uᵀ·x, a warp to a column.
__device__ __noinline__ void multiply_transposed(Group group, Strided u, int n, const double* x, double* y) {
  group.sync();
  for (int j = group.warp(); j < n; j += group.warps()) {
    double sum = 0;
#pragma unroll 8
    for (int i = threadIdx.x % WARP; i <= j; i += WARP) sum = fma(u(i, j), x[i], sum);
    sum = warp_sum(sum);
    if (threadIdx.x % WARP == 0) y[j] = sum;
  }
  group.sync();
}
