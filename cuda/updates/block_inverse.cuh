// T from S = VᵀV and tau, in place in a square that starts as S above the diagonal and tau on it (see build_t.cu).
//
// Every thread of the block calls block_inverse. It needs order²/64 of them, and no fewer than the order.
#pragma once
#include "lib/matrix.cuh"

constexpr int LEAF = 16, TILE = 4;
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
__device__ __forceinline__ void multiply_tile(Square out, real sign, Square a, Square b, int i, int j, int from, int to,
                                              const Square* base = nullptr) {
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
