// The two products of an update, on the tensor cores, for one warp's strip of columns.
//
// A strip is TILES tiles of 16 columns. Its rows come in blocks of 8, and a chunk is four blocks. Over one chunk:
//
//   project_chunk   Y[k][j] += Σ_i V[i][k]·C[i][j]
//   apply_chunk     C[i][j] −= Σ_k V[i][k]·W[k][j]
//
// Both are computed transposed, Yᵀ = Cᵀ·V and Cᵀ −= Wᵀ·Vᵀ, so that the strip is the left operand and never leaves the
// warp's registers: a product's result is already laid out as the next one's left operand (ptx/mma.cuh). With
// g = lane / 4 and t = lane % 4, a lane holds columns 2g and 2g+1 of each tile, and rows 2t and 2t+1 of each block.
//
// Tensor cores take 16-bit numbers, so each float32 is split into a sum of terms (lib/split.cuh). V is stored that
// way, in 8×8 blocks, and multiplied by V_SCALE (lib/packed.cuh).
//
// -D parameters (see sweep.cu): MODE, TILES.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"

constexpr int STRIP_COLUMNS = 16 * TILES;
constexpr int LANE_COLUMNS = 2 * TILES;         // the columns in which a lane has entries
constexpr int CHUNK_BLOCKS = CHUNK_ROWS / 8;    // the height of a chunk of C
constexpr int WIDTH_BLOCKS = PACKED_WIDTH / 8;  // the height of Y and W, which have a row for each reflector

// BLOCKS·8 rows of the strip in float32. Entry e of a block is row 2t + e % 2, column 2g + e / 2.
template <int BLOCKS> struct Strip {
  float at[TILES][BLOCKS][4];
};

// The same rows split into terms. Each step of 16 rows is one left operand: four words of two numbers.
template <int BLOCKS, class Mode> struct Operand {
  unsigned at[Mode::TERMS][TILES][BLOCKS / 2][4];
};

// The column within the strip of the lane's k-th column.
__device__ __forceinline__ int strip_column(int k) { return k / 2 * 16 + threadIdx.x % WARP / 4 * 2 + k % 2; }

// Calls f(entry, its row, k) on each of the lane's entries, where k says which of the lane's columns it is in.
template <int BLOCKS, class F> __device__ __forceinline__ void each_entry(Strip<BLOCKS>& c, F f) {
#pragma unroll
  for (int i = 0; i < TILES * BLOCKS * 4; i++) {
    const int tile = i / 4 / BLOCKS, block = i / 4 % BLOCKS, e = i % 4;
    f(c.at[tile][block][e], 8 * block + int(threadIdx.x) % 4 * 2 + e % 2, 2 * tile + e / 2);
  }
}

// Splits BLOCKS blocks of scale·x into terms, starting from block FIRST.
template <class Mode, int BLOCKS, int FIRST = 0, int ALL>
__device__ __forceinline__ Operand<BLOCKS, Mode> split_strip(const Strip<ALL>& x, float scale = 1) {
  Operand<BLOCKS, Mode> operand;
#pragma unroll
  for (int tile = 0; tile < TILES; tile++)
#pragma unroll
    for (int word = 0; word < 2 * BLOCKS; word++) {
      const float* pair = x.at[tile][FIRST + word / 2] + word % 2 * 2;  // two rows of one column
      const Pair<Mode> terms = split<Mode>(pair[0] * scale, pair[1] * scale);
#pragma unroll
      for (int term = 0; term < Mode::TERMS; term++) operand.at[term][tile][word / 4][word % 4] = terms.word[term][0];
    }
  return operand;
}

// sum += a·b over STEPS·16 indices, for every tile. With two terms, a·b ≈ a₁·b₀ + a₀·b₁ + a₀·b₀. The small
// products go first: tensor cores truncate as they accumulate, which costs least while the sum is small.
template <class Mode, int STEPS>
__device__ __forceinline__ void multiply_strip(float (&sum)[TILES][4], const Operand<2 * STEPS, Mode>& a,
                                               const unsigned (&b)[Mode::TERMS][STEPS / 2][4]) {
  constexpr int PRODUCTS = Mode::TERMS == 2 ? 3 : 1;
#pragma unroll
  for (int product = PRODUCTS - 1; product >= 0; product--) {
    const int a_term = product / 2, b_term = product % 2;
#pragma unroll
    for (int step = 0; step < STEPS; step++)
#pragma unroll
      for (int tile = 0; tile < TILES; tile++) {
        const unsigned* words = b[b_term][step / 2] + step % 2 * 2;
        Mode::Format::mma(sum[tile], a.at[a_term][tile][step], words[0], words[1]);
      }
  }
}

// Y += Vᵀ·C over one packed chunk of V in shared memory, eight reflectors at a time. The chunk's own sum starts
// from zero and joins Y by a rounded addition, so the error of truncation does not grow with the height.
template <class Mode>
__device__ __forceinline__ void project_chunk(Strip<WIDTH_BLOCKS>& y, const Operand<CHUNK_BLOCKS, Mode>& c, const unsigned* chunk) {
  const int lane = threadIdx.x % WARP;
  const unsigned* lane_row = chunk + lane / 8 * WIDTH_BLOCKS * BLOCK_WORDS + lane % 8 * 4;  // in four blocks, one above another
#pragma unroll
  for (int block = 0; block < WIDTH_BLOCKS; block++) {
    unsigned v[Mode::TERMS][1][4];
#pragma unroll
    for (int term = 0; term < Mode::TERMS; term++) load_matrices<true>(v[term][0], lane_row + term * TERM_WORDS + block * BLOCK_WORDS);
    float sum[TILES][4] = {};
    multiply_strip<Mode, 2>(sum, c, v);
#pragma unroll
    for (int i = 0; i < TILES * 4; i++) {
      const int tile = i / 4, e = i % 4;
      y.at[tile][block][e] += sum[tile][e];
    }
  }
}

// C −= V·W over one packed chunk of V in shared memory, eight rows at a time.
template <class Mode>
__device__ __forceinline__ void apply_chunk(Strip<CHUNK_BLOCKS>& c, const Operand<WIDTH_BLOCKS, Mode>& w, const unsigned* chunk) {
  const unsigned* lane_row = chunk + threadIdx.x % WARP * 4;  // in four blocks, side by side
#pragma unroll
  for (int block = 0; block < CHUNK_BLOCKS; block++) {
    unsigned v[Mode::TERMS][2][4];
#pragma unroll
    for (int i = 0; i < 2 * Mode::TERMS; i++) {
      const int term = i / 2, half = i % 2;
      load_matrices<false>(v[term][half], lane_row + term * TERM_WORDS + (block * WIDTH_BLOCKS + half * 4) * BLOCK_WORDS);
    }
    float sum[TILES][4] = {};
    multiply_strip<Mode, 4>(sum, w, v);
#pragma unroll
    for (int i = 0; i < TILES * 4; i++) {
      const int tile = i / 4, e = i % 4;
      c.at[tile][block][e] = fma(sum[tile][e], -1 / Mode::V_SCALE, c.at[tile][block][e]);
    }
  }
}
