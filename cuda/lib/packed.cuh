// Reflectors stored ready for the tensor cores, in the order they are read.
//
// A packed matrix has PACKED_WIDTH columns, and is a run of chunks of CHUNK_ROWS rows. A chunk has one or two planes
// of TERM_WORDS words. A plane has a word for each two neighbours in a row, and holds them as 8×8 blocks in row-major
// order, each block the 128 bytes that ldmatrix takes.
//
//   fp16, fp16x3, bf16x3   A plane is a term, and a word holds that term of both neighbours.
//   fp32, tf32             Plane 0 has the even columns, and plane 1 the odd ones. In plane 1, rows 2r and 2r+1 change
//                          places, so that lanes which read down the columns meet different banks of shared memory.
//
// -D parameters: MODE, one of those five.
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

// The words that two numbers take in a mode, and whether each number has words of its own.
template <class Mode> constexpr int PAIR_WORDS = sizeof(Pair<Mode>) / sizeof(unsigned);
template <class Mode> constexpr bool IS_32_BIT = IS_TF32<typename Mode::Format>;
template <> constexpr bool IS_32_BIT<fp32> = true;

constexpr int CHUNK_WORDS = PAIR_WORDS<MODE> * TERM_WORDS;
static_assert(PAIR_WORDS<MODE> <= 2, "at most 32 bits an entry");

// The packed V and T of one panel of every matrix.
struct PackedPanel {
  unsigned* words;  // for each matrix: T, then V from the panel's first row down
  long long matrix_stride;

  __device__ __forceinline__ unsigned* t(long long matrix) const { return words + matrix * matrix_stride; }
  __device__ __forceinline__ unsigned* v(long long matrix) const { return t(matrix) + T_WORDS; }
};

// Where the first plane has entries (i, j) and (i, j+1) of a packed matrix, for even j.
template <class Mode> __device__ __forceinline__ long long packed_word(unsigned i, unsigned j) {
  const int block = i % CHUNK_ROWS / 8 * (PACKED_WIDTH / 8) + j / 8;
  return static_cast<long long>(i / CHUNK_ROWS) * (PAIR_WORDS<Mode> * TERM_WORDS) + block * BLOCK_WORDS + i % 8 * 4 + j % 8 / 2;
}

// Stores entries (i, j) and (i, j+1) of a packed matrix, for even j.
template <class Mode> __device__ __forceinline__ void store_packed(unsigned* packed, unsigned i, unsigned j, float first, float second) {
  const Pair<Mode> terms = split<Mode>(first, second);
  unsigned* words = packed + packed_word<Mode>(i - i % 8, j);
#pragma unroll
  for (int plane = 0; plane < PAIR_WORDS<Mode>; plane++) {
    const int row = IS_32_BIT<Mode> ? (i % 8) ^ plane : i % 8;
    unsigned& word = words[plane * TERM_WORDS + row * 4];
    if constexpr (IS_TF32<typename Mode::Format>) word = terms.word[0][plane];
    else word = terms.word[plane][0];
  }
}
