// One block makes or applies a reflector on a matrix in global memory.
//
// Long sums are in float64: a running float32 sum over thousands of equal terms drifts.
// The block needs a double of shared memory for each thread.
#pragma once
#include "lib/matrix.cuh"
#include "lib/reflector.cuh"
#include "lib/warp.cuh"

// The sum of x over the threads of the block that have this thread's lane. The second barrier
// frees the board for the next sum.
__device__ __forceinline__ double sum_over_warps(double x) {
  double* board = shared_memory<double>();
  board[threadIdx.x] = x;
  __syncthreads();
  double sum = 0;
  for (int i = threadIdx.x % WARP; i < blockDim.x; i += WARP) sum += board[i];
  __syncthreads();
  return sum;
}

// Replaces a column by beta and the reflector's tail, and returns tau. A thread takes every
// blockDim.x-th row.
__device__ __forceinline__ real form_reflector(real* column, long long stride, int rows) {
  const real pivot = column[0];
  double square = 0;
#pragma unroll 4
  for (long long i = 1 + threadIdx.x; i < rows; i += blockDim.x) square += column[i * stride] * column[i * stride];
  const Reflector<real> reflector = make_reflector(pivot, real(warp_sum(sum_over_warps(square))));
  for (long long i = 1 + threadIdx.x; i < rows; i += blockDim.x) column[i * stride] *= reflector.scale;
  if (threadIdx.x == 0) column[0] = reflector.beta;
  return reflector.tau;
}

// Rows that a thread reads before it uses any, so that their latencies overlap.
constexpr int ROWS_AT_ONCE = 8;

// c −= tau·v·(vᵀc) on up to 32 columns, with v[0] taken as 1. A lane takes a column, so that a
// warp reads whole rows, and the warps share the rows.
__device__ __forceinline__ void apply_reflector(const real* v, real tau, real* c, long long stride, int rows, int columns) {
  const int lane = threadIdx.x % WARP, height = lane < columns ? rows : 0;
  const auto each_row = [&](auto visit) {
    for (long long first = threadIdx.x / WARP * ROWS_AT_ONCE; first < height; first += blockDim.x / WARP * ROWS_AT_ONCE) {
      real factor[ROWS_AT_ONCE], entry[ROWS_AT_ONCE];
#pragma unroll
      for (int r = 0; r < ROWS_AT_ONCE; r++) {
        const long long i = min(first + r, height - 1ll);
        factor[r] = i == 0 ? 1 : v[i * stride], entry[r] = c[i * stride + lane];
      }
#pragma unroll
      for (int r = 0; r < ROWS_AT_ONCE; r++)
        if (first + r < height) visit(first + r, factor[r], entry[r]);
    }
  };
  double dot = 0;
  each_row([&](long long, real factor, real entry) { dot += factor * entry; });
  const real w = tau * real(sum_over_warps(dot));
  each_row([&](long long i, real factor, real entry) { c[i * stride + lane] = fma(-factor, w, entry); });
}
