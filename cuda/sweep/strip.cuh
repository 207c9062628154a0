// The two products of an update, for a warp that owns a strip of 16·TILES columns.
//
// Everything is transposed, so that the strip is the left operand and never leaves the warp's
// registers: Wᵀ = Cᵀ·V and Cᵀ −= Wᵀ·Vᵀ. A product's result is then already laid out as the next one's
// left operand. With g = lane / 4 and t = lane % 4, a lane holds columns 2g and 2g+1 of each tile of 16,
// and rows 2t and 2t+1 of each block of 8.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"

constexpr int CHUNK_BLOCKS = CHUNK_ROWS / 8, WIDTH_BLOCKS = PACKED_WIDTH / 8;

// BLOCKS·8 rows of the strip in float32. Entry e of a block is row 2t + e % 2, column 2g + e / 2.
template <int BLOCKS> struct Strip {
  float at[TILES][BLOCKS][4];
};

// The same rows split into terms, 16 rows to a left operand.
template <int BLOCKS, class Mode> struct Operand {
  unsigned at[Mode::TERMS][TILES][BLOCKS / 2][4];
};

// Splits BLOCKS blocks of x, starting from block FIRST.
template <class Mode, int BLOCKS, int FIRST = 0, int ALL>
__device__ __forceinline__ Operand<BLOCKS, Mode> split_strip(const Strip<ALL>& x, float scale = 1) {
  Operand<BLOCKS, Mode> operand;
#pragma unroll
  for (int tile = 0; tile < TILES; tile++)
#pragma unroll
    for (int word = 0; word < 2 * BLOCKS; word++) {
      const float* pair = x.at[tile][FIRST + word / 2] + word % 2 * 2;
      const Pair<Mode> terms = split<Mode>(pair[0] * scale, pair[1] * scale);
#pragma unroll
      for (int term = 0; term < Mode::TERMS; term++) operand.at[term][tile][word / 4][word % 4] = terms.word[term][0];
    }
  return operand;
}

// sum += a·b over STEPS·16 indices, for every tile. The small products go first: tensor cores truncate
// as they accumulate, which costs least while the sum is small.
template <class Mode, int STEPS>
__device__ __forceinline__ void multiply_strip(float (&sum)[TILES][4], const Operand<2 * STEPS, Mode>& a, const unsigned (&b)[Mode::TERMS][STEPS / 2][4]) {
#pragma unroll
  for (int product = Mode::TERMS == 2 ? 2 : 0; product >= 0; product--)
#pragma unroll
    for (int step = 0; step < STEPS; step++)
#pragma unroll
      for (int tile = 0; tile < TILES; tile++) {
        const unsigned* words = b[product % 2][step / 2] + step % 2 * 2;
        Mode::Format::mma(sum[tile], a.at[product / 2][tile][step], words[0], words[1]);
      }
}

// W += Vᵀ·C over one packed chunk in shared memory. The chunk's own sum starts from zero and joins W by
// a rounded addition, so the error does not grow with the height.
template <class Mode>
__device__ __forceinline__ void project_chunk(Strip<WIDTH_BLOCKS>& w, const Operand<CHUNK_BLOCKS, Mode>& c, const unsigned* chunk) {
  const int lane = threadIdx.x % WARP;
  const unsigned* rows = chunk + lane / 8 * WIDTH_BLOCKS * BLOCK_WORDS + lane % 8 * 4;
#pragma unroll
  for (int block = 0; block < WIDTH_BLOCKS; block++) {
    unsigned v[Mode::TERMS][1][4];
#pragma unroll
    for (int term = 0; term < Mode::TERMS; term++) load_matrices<true>(v[term][0], rows + term * TERM_WORDS + block * BLOCK_WORDS);
    float sum[TILES][4] = {};
    multiply_strip<Mode, 2>(sum, c, v);
#pragma unroll
    for (int e = 0; e < TILES * 4; e++) w.at[e / 4][block][e % 4] += sum[e / 4][e % 4];
  }
}

// C −= V·W over one packed chunk in shared memory.
template <class Mode>
__device__ __forceinline__ void apply_chunk(Strip<CHUNK_BLOCKS>& c, const Operand<WIDTH_BLOCKS, Mode>& w, const unsigned* chunk) {
  const unsigned* rows = chunk + threadIdx.x % WARP * 4;
#pragma unroll
  for (int block = 0; block < CHUNK_BLOCKS; block++) {
    unsigned v[Mode::TERMS][2][4];
#pragma unroll
    for (int load = 0; load < 2 * Mode::TERMS; load++)
      load_matrices<false>(v[load / 2][load % 2], rows + load / 2 * TERM_WORDS + (block * WIDTH_BLOCKS + load % 2 * 4) * BLOCK_WORDS);
    float sum[TILES][4] = {};
    multiply_strip<Mode, 4>(sum, w, v);
#pragma unroll
    for (int e = 0; e < TILES * 4; e++) c.at[e / 4][block][e % 4] = fma(sum[e / 4][e % 4], -1 / Mode::V_SCALE, c.at[e / 4][block][e % 4]);
  }
}
