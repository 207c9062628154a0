// The two products of strip.cuh in plain float32, without tensor cores.
//
// The four lanes that share a pair of columns hold different rows, and pass them round by shuffles.
// In this mode "term" 0 holds the even entry of each pair, and term 1 the odd one (lib/packed.cuh).
//
// -D parameters (see sweep.cu): TILES.
#pragma once
#include "sweep/strip.cuh"

// Entry i of the lane's k-th column, from the lane that holds it.
template <int BLOCKS> __device__ __forceinline__ float strip_entry(const Operand<BLOCKS, fp32>& x, int i, int k) {
  const unsigned word = x.at[i % 2][k / 2][i / 16][i / 8 % 2 * 2 + k % 2];
  return __uint_as_float(__shfl_sync(ALL_LANES, word, i % 8 / 2, 4));
}

// Where a packed chunk has the entry of V, or with TRANSPOSED of Vᵀ, in row 8·block + 2t + odd and column `inner`.
template <bool TRANSPOSED> __device__ __forceinline__ int packed_word(int block, int t, int odd, int inner) {
  if constexpr (TRANSPOSED) return odd * TERM_WORDS + (inner / 8 * WIDTH_BLOCKS + block) * BLOCK_WORDS + ((inner % 8) ^ odd) * 4 + t;
  else return inner % 2 * TERM_WORDS + (block * WIDTH_BLOCKS + inner / 8) * BLOCK_WORDS + (2 * t + (odd ^ (inner % 2))) * 4 + inner % 8 / 2;
}

// Vᵀ·x with TRANSPOSED, or else V·x. x has IN blocks of rows, and the result OUT.
template <bool TRANSPOSED, int OUT, int IN> __device__ __forceinline__ Strip<OUT> multiply_plain(const Operand<IN, fp32>& x, const unsigned* chunk) {
  const int t = threadIdx.x % 4;
  Strip<OUT> sum{};
#pragma unroll
  for (int inner = 0; inner < 8 * IN; inner++) {
    float entries[LANE_COLUMNS];
#pragma unroll
    for (int k = 0; k < LANE_COLUMNS; k++) entries[k] = strip_entry(x, inner, k);
#pragma unroll
    for (int block = 0; block < OUT; block++)
#pragma unroll
      for (int odd = 0; odd < 2; odd++) {
        const int word = packed_word<TRANSPOSED>(block, t, odd, inner);
#pragma unroll
        for (int k = 0; k < LANE_COLUMNS; k++) {
          float& out = sum.at[k / 2][block][k % 2 * 2 + odd];
          out = fma(__uint_as_float(chunk[word]), entries[k], out);
        }
      }
  }
  return sum;
}

template <int BLOCKS> __device__ __forceinline__ void add_strip(Strip<BLOCKS>& to, const Strip<BLOCKS>& x, float sign) {
#pragma unroll
  for (int i = 0; i < TILES * BLOCKS * 4; i++) {
    const int tile = i / 4 / BLOCKS, block = i / 4 % BLOCKS, e = i % 4;
    to.at[tile][block][e] += sign * x.at[tile][block][e];
  }
}

template <> __device__ __forceinline__ void project_chunk<fp32>(Strip<WIDTH_BLOCKS>& y, const Operand<CHUNK_BLOCKS, fp32>& c, const unsigned* chunk) {
  add_strip(y, multiply_plain<true, WIDTH_BLOCKS>(c, chunk), 1);
}

template <> __device__ __forceinline__ void apply_chunk<fp32>(Strip<CHUNK_BLOCKS>& c, const Operand<WIDTH_BLOCKS, fp32>& w, const unsigned* chunk) {
  add_strip(c, multiply_plain<false, CHUNK_BLOCKS>(w, chunk), -1);
}
