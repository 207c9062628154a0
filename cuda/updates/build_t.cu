// The triangular factor T of H₁…H_w = I − V·T·Vᵀ, from S = VᵀV and tau, in four ways. With
// N = diag(tau)·(strict upper part of S), T = (I + N)⁻¹·diag(tau), which holds for a zero tau too.
//
// Data: one block a matrix works on squares in shared memory, or in global memory when
// IN_SHARED is 0. Their order is the width padded with zeros to 16, 32, 64 or 128. The first
// starts as S above the diagonal and tau on it; BUILDER turns it into T.
// Barriers: of the whole block, between steps that depend on each other. Their number is what
// sets the builders apart: 2w, 1, about 2·log₂ w, and 1 + 2·log₂(w/16).
// Limits: width 1 to 128.
#include "lib/matrix.cuh"
#include "ptx/basic.cuh"

constexpr int THREADS = 256, LEAF = 16, TILE = 4;
using Strip = Vector<real, TILE>;

struct Square {
  real* data;
  int order, width;

  __device__ __forceinline__ int stride() const { return order + TILE; }
  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * stride() + j]; }
  __device__ __forceinline__ Strip& strip(int i, int j) const { return reinterpret_cast<Strip&>((*this)(i, j)); }
  __device__ __forceinline__ Square at(int i, int j) const { return {&(*this)(i, j), order, width}; }
  __device__ __forceinline__ Square next() const { return at(order, 0); }
};

// The 4×4 tile at (i, j) of out = sign·a·b (+ base), summed over k from `from` to `to`.
__device__ __forceinline__ void multiply_tile(Square out, real sign, Square a, Square b, int i, int j, int from, int to, const Square* base = nullptr) {
  Strip sum[TILE] = {};
  for (int k = from; k < to; k += TILE) {
    Strip left[TILE], right[TILE];
#pragma unroll
    for (int r = 0; r < TILE; r++) left[r] = a.strip(i + r, k), right[r] = b.strip(k + r, j);
#pragma unroll
    for (int e = 0; e < TILE * TILE * TILE; e++) {
      const int inner = e / (TILE * TILE), r = e / TILE % TILE, c = e % TILE;
      sum[r].at[c] = fma(sign * left[r].at[inner], right[inner].at[c], sum[r].at[c]);
    }
  }
#pragma unroll
  for (int r = 0; r < TILE; r++) {
    for (int c = 0; c < TILE; c++) sum[r].at[c] += base ? (*base)(i + r, j + c) : 0;
    out.strip(i + r, j) = sum[r];
  }
}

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

// Forms the 16×16 blocks of the diagonal in registers, a row a thread, and then joins neighbours
// by T₁₂ = −T₁·(S₁₂·T₂) until one is left. The inner product waits in the free block below T₁.
__device__ __forceinline__ void block_inverse(Square t) {
  const int row = threadIdx.x % LEAF, corner = threadIdx.x - row;
  const Square leaf = t.at(corner, corner);
  real x[LEAF];
  if (corner < t.width) {
#pragma unroll
    for (int j = 0; j < LEAF; j++) {
      real sum = 0;
#pragma unroll
      for (int k = 0; k < j; k++) sum = fma(x[k], leaf(k, j), sum);
      x[j] = j < row ? 0 : j == row ? leaf(j, j) : -leaf(j, j) * sum;
    }
  }
  __syncwarp();
  if (corner < t.width) {
#pragma unroll
    for (int j = 0; j < LEAF; j++) leaf(row, j) = x[j];
  }

  for (int size = LEAF; size < t.width; size *= 2) {
    const int tiles = size / TILE, pair = threadIdx.x / (tiles * tiles) * 2 * size;
    const int i = threadIdx.x / tiles % tiles * TILE, j = threadIdx.x % tiles * TILE;
    const bool active = pair + size + j < t.width;
    const Square first = t.at(pair, pair), between = first.at(0, size), inner = first.at(size, 0);
    __syncthreads();
    if (active) multiply_tile(inner, 1, between, first.at(size, size), i, j, 0, j + TILE);
    __syncthreads();
    if (active) multiply_tile(between, -1, first, inner, i, j, i, size);
  }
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
