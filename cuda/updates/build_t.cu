// The triangular factor T of H₁…H_w = I − V·T·Vᵀ, from S = VᵀV and tau, in four ways. With
// N = diag(tau)·(strict upper part of S), T = (I + N)⁻¹·diag(tau), which holds for a zero tau too.
//
// Data: one block a matrix works on squares in shared memory, or in global memory when
// IN_SHARED is 0. Their order is the width padded with zeros to 16, 32, 64 or 128. The first
// starts as S above the diagonal and tau on it; BUILDER turns it into T.
// Barriers: of the whole block, between steps that depend on each other. Their number is what
// sets the builders apart: 2w, 1, about 2·log₂ w, and 1 + 2·log₂(w/16).
// Limits: width 1 to 128.
#include "ptx/basic.cuh"
#include "updates/block_inverse.cuh"

constexpr int THREADS = 256;

// LAPACK's larft: column j of T is −tau_j·T·(column j of S). Thread i computes row i.
__device__ __forceinline__ void recurrence(Square t) {
  const int i = threadIdx.x;
  for (int j = 1; j < t.width; j++) {
    real sum = 0;
    for (int k = i; k < j; k++) sum = fma(t(i, k), t(k, j), sum);
    __syncthreads();
    if (i < j) t(i, j) = -t(j, j) * sum;
    __syncthreads();
  }
}

// Thread j solves (I + N)·x = tau_j·e_j by back substitution, for all columns at once. S must
// stay whole until all are done, so x grows along row j, where the lower triangle is free.
__device__ __forceinline__ void substitution(Square t) {
  const int j = threadIdx.x;
  for (int i = t.width - 2; i >= 0; i--) {
    if (j >= t.width || i >= j) continue;
    real sum = 0;
    for (int k = i + 1; k <= j; k++) sum = fma(t(i, k), t(j, k), sum);
    t(j, i) = -t(i, i) * sum;
  }
  __syncthreads();
  for (int i = 0; i < j && j < t.width; i++) t(i, j) = t(j, i);
}

// (I + N)⁻¹ = (I − N)(I + N²)(I + N⁴)…, which ends because N is nilpotent. It is all matrix
// products, but the powers of N can grow far beyond T and then cancel. Takes three squares.
__device__ __forceinline__ void doubling(Square t) {
  Square product = t, power = t.next(), spare = power.next();
  const int tiles = t.order / TILE;
  for (int e = threadIdx.x; e < t.order * t.order; e += THREADS) {
    const int i = e / t.order, j = e % t.order;
    power(i, j) = i < j ? -t(i, i) * t(i, j) : 0;
    if (i < j) t(i, j) = 0;
    spare(i, j) = 0;
  }
  // into = power·right (+ base), over the tiles of the upper triangle; `old` becomes the spare.
  const auto replace = [&](Square& old, const Square* base) {
    __syncthreads();
    for (int e = threadIdx.x; e < tiles * tiles; e += THREADS) {
      const int i = e / tiles * TILE, j = e % tiles * TILE;
      if (i <= j) multiply_tile(spare, 1, power, old, i, j, i, j + TILE, base);
    }
    const Square fresh = spare;
    spare = old, old = fresh;
  };
  for (int terms = 1; terms < t.width; terms *= 2) {
    if (terms > 1) replace(power, nullptr);
    replace(product, &product);
  }
  __syncthreads();
  for (int e = threadIdx.x; e < t.order * t.stride(); e += THREADS)
    if (e % t.stride() < t.order) t.data[e] = product.data[e];
}

// `spill` has room for each matrix's squares when IN_SHARED is 0. T may be S itself.
extern "C" __global__ void __launch_bounds__(THREADS) build_t(Batch<real> t, Batch<real> s, Batch<real> tau, Batch<real> spill, int width, int order) {
  const int matrix = blockIdx.x, j = threadIdx.x % order, top = threadIdx.x / order, step = THREADS / order;
  const Square square{IN_SHARED ? shared_memory<real>() : spill.row(matrix, 0), order, width};
  const real diagonal = j < width ? tau(matrix, 0, j) : 0;
#pragma unroll 16
  for (int i = top; i < order; i += step) square(i, j) = i < j && j < width ? s(matrix, i, j) : i == j ? diagonal : 0;
  __syncthreads();
  BUILDER(square);
  __syncthreads();
#pragma unroll 4
  for (int i = top; i < width && j < width; i += step) t(matrix, i, j) = i <= j ? square(i, j) : 0;
}
