// Tails that are exactly zero. For such a column LAPACK takes the identity, with tau = 0, but a Gram matrix cannot
// tell a zero tail from a tiny one. These functions look at the entries themselves.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/factors.cuh"

// Marks, in shared.notes, each column j that has an entry other than zero in a row from first_row(j) on.
template <class FirstRow> __device__ __forceinline__ void mark_columns(PanelView panel, FirstRow first_row, BlockGroup& group, Shared& shared) {
  bool* marked = shared.notes.marked;
  bool found[LANE_COLUMNS] = {};
#pragma unroll 4
  for (int i = group.first_row + threadIdx.x / WARP; i < group.end_row; i += WARPS)
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) {
      const int j = threadIdx.x % WARP + c * WARP;
      if (j < panel.width && i >= first_row(j)) found[c] |= panel(i, j) != 0;
    }

  // Thread j hears from every warp, and then from every block.
  __syncthreads();
#pragma unroll
  for (int c = 0; c < LANE_COLUMNS; c++) shared.sums.of_warps[threadIdx.x / WARP][threadIdx.x % WARP + c * WARP] = found[c];
  __syncthreads();
  double count[1] = {};
  for (int warp = 0; warp < WARPS && threadIdx.x < panel.width; warp++) count[0] += shared.sums.of_warps[warp][threadIdx.x];
  group.sum(count);
  __syncthreads();
  if (threadIdx.x < panel.width) marked[threadIdx.x] = count[0] > 0;
  group.sync();  // which also frees both of the sum's buffers, whichever copy of the group takes the next
}

// How many of the first columns have nothing below the diagonal. Their reflectors are all the identity.
__device__ __forceinline__ int count_triangular(PanelView panel, int rows, BlockGroup& group, Shared& shared) {
  if (rows > 1 && panel(1, 0) != 0) return 0;
  mark_columns(panel, [](int j) { return j + 1; }, group, shared);
  int count = 0;
#pragma unroll 1
  while (count < panel.width && !shared.notes.marked[count]) count++;
  return count;
}

// Whether column j of V is zero below its diagonal: in the top square, and in V = P·U⁻¹ under it.
__device__ __forceinline__ bool has_zero_tail(const Shared& shared, int j, int width) {
  bool zero = true;
#pragma unroll 1
  for (int k = 0; k < width; k++) {
    if (k > j) zero &= shared.factors.results.top[k][j] == 0;
    else zero &= shared.factors.inverse[j][k] == 0 || !shared.notes.marked[k];
  }
  return zero;
}

// Given a zero tail, the elimination makes the reflector with tau = 2 that only negates row j. No later reflector
// touches that row, so negating it again leaves the factors of the identity.
__device__ __forceinline__ void undo_sign_flips(PanelView panel, BlockGroup& group, Shared& shared) {
  const int j = threadIdx.x;
  const bool flips = j < panel.width && shared.tau[j] == 2;
  if (!__syncthreads_or(flips)) return;
  mark_columns(panel, [&](int) { return panel.width; }, group, shared);
  const bool undoes = flips && has_zero_tail(shared, j, panel.width);
  Results& results = shared.factors.results;
  if (undoes) {
    shared.tau[j] = 0;
#pragma unroll 1
    for (int k = j; k < panel.width; k++) results.top[j][k] = 0 - results.top[j][k];
  }
  __syncthreads();
  if (FORMS_T && j < panel.width)
#pragma unroll 1
    for (int i = 0; i <= j; i++)
      if (shared.tau[i] == 0 || shared.tau[j] == 0) results.t[i][j] = 0;
  __syncthreads();
}
