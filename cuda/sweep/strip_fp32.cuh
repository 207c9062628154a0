// The two products of sweep/strip.cuh in plain float32, without tensor cores.
//
// The four lanes that share a pair of columns hold different rows, and pass them round by shuffles.
#pragma once
#include "sweep/strip.cuh"

// Entry i of the lane's k-th column.
template <int BLOCKS> __device__ __forceinline__ float strip_entry(const Operand<BLOCKS, fp32>& x, int i, int k) {
  return __uint_as_float(__shfl_sync(ALL_LANES, x.at[i % 2][k / 2][i / 16][i / 8 % 2 * 2 + k % 2], i % 8 / 2, 4));
}

// sum = Vᵀ·x with TRANSPOSED, or else V·x.
template <bool TRANSPOSED, int OUT, int IN> __device__ __forceinline__ Strip<OUT> multiply_plain(const Operand<IN, fp32>& x, const unsigned* chunk) {
  const int t = threadIdx.x % 4;
  Strip<OUT> sum{};
#pragma unroll
  for (int inner = 0; inner < 8 * IN; inner++) {
    float entries[2 * TILES];
#pragma unroll
    for (int k = 0; k < 2 * TILES; k++) entries[k] = strip_entry(x, inner, k);
#pragma unroll
    for (int block = 0; block < OUT; block++)
#pragma unroll
      for (int odd = 0; odd < 2; odd++) {
        const int word = TRANSPOSED ? odd * TERM_WORDS + (inner / 8 * WIDTH_BLOCKS + block) * BLOCK_WORDS + inner % 8 * 4 + t
                                    : inner % 2 * TERM_WORDS + (block * WIDTH_BLOCKS + inner / 8) * BLOCK_WORDS + (2 * t + odd) * 4 + inner % 8 / 2;
#pragma unroll
        for (int k = 0; k < 2 * TILES; k++) {
          float& out = sum.at[k / 2][block][k % 2 * 2 + odd];
          out = fma(__uint_as_float(chunk[word]), entries[k], out);
        }
      }
  }
  return sum;
}

template <int BLOCKS> __device__ __forceinline__ void add_strip(Strip<BLOCKS>& to, const Strip<BLOCKS>& x, float sign) {
#pragma unroll
  for (int i = 0; i < TILES * BLOCKS * 4; i++) to.at[i / 4 / BLOCKS][i / 4 % BLOCKS][i % 4] += sign * x.at[i / 4 / BLOCKS][i / 4 % BLOCKS][i % 4];
}

template <> __device__ __forceinline__ void project_chunk<fp32>(Strip<WIDTH_BLOCKS>& w, const Operand<CHUNK_BLOCKS, fp32>& c, const unsigned* chunk) {
  add_strip(w, multiply_plain<true, WIDTH_BLOCKS>(c, chunk), 1);
}

template <> __device__ __forceinline__ void apply_chunk<fp32>(Strip<CHUNK_BLOCKS>& c, const Operand<WIDTH_BLOCKS, fp32>& w, const unsigned* chunk) {
  add_strip(c, multiply_plain<false, CHUNK_BLOCKS>(w, chunk), -1);
}
