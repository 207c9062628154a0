// Reflectors stored ready for the tensor cores: split into 16-bit terms, in the order they are read.
//
// A packed matrix has PACKED_WIDTH columns, and is a run of chunks of CHUNK_ROWS rows. A chunk holds
// each term in turn, as 8×8 blocks in row-major order, each block the 128 bytes that ldmatrix takes.
#pragma once
#include "lib/matrix.cuh"
#include "lib/split.cuh"

constexpr int PACKED_WIDTH = 64, CHUNK_ROWS = 32;
constexpr int BLOCK_WORDS = 32, TERM_WORDS = CHUNK_ROWS * PACKED_WIDTH / 2;

// T is always two float16 terms, whatever the precision of the large products. Its entries are at most 4,
// and the scale keeps their low terms normal.
constexpr float T_SCALE = 0x1p12f;
constexpr int T_WORDS = PACKED_WIDTH / CHUNK_ROWS * fp16x3::TERMS * TERM_WORDS;

// Plain float32 takes the room of two terms: a pair's first entry is one, and its second the other.
struct fp32 {
  using Format = float;
  static constexpr int TERMS = 2;
  static constexpr float V_SCALE = 1;
};
template <> __device__ __forceinline__ Pair<fp32> split<fp32>(float first, float second) { return {__float_as_uint(first), __float_as_uint(second)}; }

// V is in the arithmetic that the kernel is compiled for.
constexpr int CHUNK_WORDS = MODE::TERMS * TERM_WORDS;
static_assert(MODE::TERMS <= 2 && !IS_TF32<MODE::Format>, "at most 32 bits an entry");

// The packed V and T of one panel of every matrix.
struct PackedPanel {
  unsigned* words;  // for each matrix: T, then V from the panel's first row down
  long long matrix_stride;

  __device__ __forceinline__ unsigned* t(long long matrix) const { return words + matrix * matrix_stride; }
  __device__ __forceinline__ unsigned* v(long long matrix) const { return t(matrix) + T_WORDS; }
};

// Stores entries (i, j) and (i, j+1) of a packed matrix, for even j.
template <class Mode> __device__ __forceinline__ void store_packed(unsigned* packed, int i, int j, float first, float second) {
  const Pair<Mode> terms = split<Mode>(first, second);
  const int block = i % CHUNK_ROWS / 8 * (PACKED_WIDTH / 8) + j / 8;
  unsigned* word = packed + static_cast<long long>(i / CHUNK_ROWS) * (Mode::TERMS * TERM_WORDS) + block * BLOCK_WORDS + i % 8 * 4 + j % 8 / 2;
#pragma unroll
  for (int term = 0; term < Mode::TERMS; term++) word[term * TERM_WORDS] = terms.word[term][0];
}
