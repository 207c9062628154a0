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

// The words from there to the same entries in any plane.
template <class Mode> __device__ __forceinline__ int to_plane(int plane, unsigned i) {
  const int to_other_row = i % 2 == 0 ? 4 : -4;
  return plane * (TERM_WORDS + (IS_32_BIT<Mode> ? to_other_row : 0));
}

// What a plane has of two neighbours.
template <class Mode> __device__ __forceinline__ unsigned word_of(const Pair<Mode>& terms, int plane) {
  if constexpr (IS_TF32<typename Mode::Format>) return terms.word[0][plane];
  else return terms.word[plane][0];
}

// Stores two neighbours in row i, given their word in the first plane.
template <class Mode> __device__ __forceinline__ void store_packed_at(unsigned* word, unsigned i, float first, float second) {
  const Pair<Mode> terms = split<Mode>(first, second);
#pragma unroll
  for (int plane = 0; plane < PAIR_WORDS<Mode>; plane++) word[to_plane<Mode>(plane, i)] = word_of(terms, plane);
}

// Stores entries (i, j) and (i, j+1) of a packed matrix, for even j.
template <class Mode> __device__ __forceinline__ void store_packed(unsigned* packed, unsigned i, unsigned j, float first, float second) {
  store_packed_at<Mode>(packed + packed_word<Mode>(i, j), i, first, second);
}

// Stores the eight entries from (i, j) on, where j is a multiple of 8, times `scale`. They are 16 bytes of each plane.
template <class Mode>
__device__ __forceinline__ void store_eight_packed(unsigned* packed, unsigned i, unsigned j, const real (&x)[8], float scale) {
  Pair<Mode> terms[4];
#pragma unroll
  for (int pair = 0; pair < 4; pair++) terms[pair] = split<Mode>(x[2 * pair] * scale, x[2 * pair + 1] * scale);
#pragma unroll
  for (int plane = 0; plane < PAIR_WORDS<Mode>; plane++) {
    const Vector<unsigned, 4> words{word_of(terms[0], plane), word_of(terms[1], plane), word_of(terms[2], plane), word_of(terms[3], plane)};
    *reinterpret_cast<Vector<unsigned, 4>*>(packed + packed_word<Mode>(i, j) + to_plane<Mode>(plane, i)) = words;
  }
}
