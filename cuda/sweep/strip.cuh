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
// Tensor cores take numbers of 11 significant bits or fewer, so each float32 is split into a sum of terms
// (lib/split.cuh). V's terms come multiplied by V_SCALE (read_v.cuh).
//
// -D parameters (see sweep.cu): MODE, TILES.
#pragma once
#include "sweep/read_v.cuh"

constexpr int STRIP_COLUMNS = 16 * TILES;
constexpr int LANE_COLUMNS = 2 * TILES;       // the columns in which a lane has entries
constexpr int CHUNK_BLOCKS = CHUNK_ROWS / 8;  // the height of a chunk of C

// BLOCKS·8 rows of the strip in float32. Entry e of a block is row 2t + e % 2, column 2g + e / 2.
template <int BLOCKS> struct Strip {
  float at[TILES][BLOCKS][4];
};

// The same rows split into terms. A step is one left operand of four words: 16 rows, or 8 in TF32.
template <int BLOCKS, class Mode> struct Operand {
  static constexpr int STEPS = IS_TF32<typename Mode::Format> ? BLOCKS : BLOCKS / 2;
  unsigned at[Mode::TERMS][TILES][STEPS][4];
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
    for (int i = 0; i < 2 * BLOCKS; i++) {
      const int block = i / 2, column = i % 2;
      const float* pair = x.at[tile][FIRST + block] + 2 * column;  // rows 2t and 2t+1
      const Pair<Mode> terms = split<Mode>(pair[0] * scale, pair[1] * scale);
#pragma unroll
      for (int term = 0; term < Mode::TERMS; term++) {
        auto& steps = operand.at[term][tile];
        if constexpr (IS_TF32<typename Mode::Format>) {
          // The instruction calls these rows t and t+4. It does so in both operands, so the sum is the same.
          steps[block][column] = terms.word[term][0];
          steps[block][2 + column] = terms.word[term][1];
        } else {
          steps[block / 2][block % 2 * 2 + column] = terms.word[term][0];
        }
      }
    }
  return operand;
}

// sum += (term i of a)·(term j of b), over BLOCKS·8 indices, for every tile.
template <class Mode, int BLOCKS>
__device__ __forceinline__ void multiply_strip_terms(float (&sum)[TILES][4], const Operand<BLOCKS, Mode>& a, int i, const Pair<Mode> (&b)[BLOCKS],
                                                     int j) {
  using Format = typename Mode::Format;
#pragma unroll
  for (int step = 0; step < Operand<BLOCKS, Mode>::STEPS; step++)
#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      if constexpr (IS_TF32<Format>) Format::mma(sum[tile], a.at[i][tile][step], b[step].word[j][0], b[step].word[j][1]);
      else Format::mma(sum[tile], a.at[i][tile][step], b[2 * step].word[j][0], b[2 * step + 1].word[j][0]);
    }
}

// sum += a·b. With two terms, a·b ≈ a₁·b₀ + a₀·b₁ + a₀·b₀. The small products go first: tensor cores truncate as
// they accumulate, which costs least while the sum is small.
template <class Mode, int BLOCKS>
__device__ __forceinline__ void multiply_strip(float (&sum)[TILES][4], const Operand<BLOCKS, Mode>& a, const Pair<Mode> (&b)[BLOCKS]) {
#pragma unroll
  for (int depth = Mode::DEPTH; depth >= 0; depth--)
#pragma unroll
    for (int j = 0; j < Mode::TERMS; j++) {
      const int i = depth - j;
      if (i >= 0 && i < Mode::TERMS) multiply_strip_terms(sum, a, i, b, j);
    }
}

// Y += Vᵀ·C over one packed chunk of V in shared memory, eight reflectors at a time. The chunk's own sum starts
// from zero and joins Y by a rounded addition, so the error of truncation does not grow with the height.
template <class Mode, class Packed = Mode>
__device__ __forceinline__ void project_chunk(Strip<WIDTH_BLOCKS>& y, const Operand<CHUNK_BLOCKS, Mode>& c, const unsigned* chunk) {
#pragma unroll
  for (int block = 0; block < WIDTH_BLOCKS; block++) {
    Pair<Mode> v[CHUNK_BLOCKS];
    read_v<Packed, DOWN>(v, chunk + block * BLOCK_STEP<ACROSS>);
    float sum[TILES][4] = {};
    multiply_strip(sum, c, v);
#pragma unroll
    for (int i = 0; i < TILES * 4; i++) {
      const int tile = i / 4, e = i % 4;
      y.at[tile][block][e] += sum[tile][e];
    }
  }
}

// C −= V·W over one packed chunk of V in shared memory, eight rows at a time.
template <class Mode, class Packed = Mode>
__device__ __forceinline__ void apply_chunk(Strip<CHUNK_BLOCKS>& c, const Operand<WIDTH_BLOCKS, Mode>& w, const unsigned* chunk) {
#pragma unroll
  for (int block = 0; block < CHUNK_BLOCKS; block++) {
    Pair<Mode> v[WIDTH_BLOCKS];
    read_v<Packed, ACROSS>(v, chunk + block * BLOCK_STEP<DOWN>);
    float sum[TILES][4] = {};
    multiply_strip(sum, w, v);
#pragma unroll
    for (int i = 0; i < TILES * 4; i++) {
      const int tile = i / 4, e = i % 4;
      c.at[tile][block][e] = fma(sum[tile][e], -1 / Mode::V_SCALE, c.at[tile][block][e]);
    }
  }
}
