// Reads a packed chunk of V (lib/packed.cuh) from shared memory, as the right operand of a product in any mode.
//
// With g = lane / 4 and t = lane % 4, a lane gets from each 8×8 block two neighbours along the product's inner dimension:
//
//   DOWN     for VᵀC, from blocks that lie one above another:  rows 2t and 2t+1 of column g
//   ACROSS   for V·W, from blocks that lie side by side:       columns 2t and 2t+1 of row g
//
// A product whose terms were packed takes them as they are. Any other splits a V that was packed as float32.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"

enum Direction { DOWN, ACROSS };

constexpr int WIDTH_BLOCKS = PACKED_WIDTH / 8;  // the width of V, and so the height of Y and W

// The words from one block to the next.
template <Direction DIRECTION> constexpr int BLOCK_STEP = DIRECTION == DOWN ? WIDTH_BLOCKS * BLOCK_WORDS : BLOCK_WORDS;

// Reads the first terms of four blocks that were packed in 16 bits.
template <Direction DIRECTION, class Mode> __device__ __forceinline__ void read_terms(Pair<Mode>* v, const unsigned* first_block) {
  const int lane = threadIdx.x % WARP;
  const unsigned* lane_row = first_block + lane / 8 * BLOCK_STEP<DIRECTION> + lane % 8 * 4;
#pragma unroll
  for (int term = 0; term < Mode::TERMS; term++) {
    unsigned words[4];
    load_matrices<DIRECTION == DOWN>(words, lane_row + term * TERM_WORDS);
#pragma unroll
    for (int block = 0; block < 4; block++) v[block].word[term][0] = words[block];
  }
}

// Reads the two neighbours from each of two blocks that were packed in 32 bits.
template <Direction DIRECTION> __device__ __forceinline__ void read_entries(unsigned (&entries)[4], const unsigned* first_block) {
  const int lane = threadIdx.x % WARP;
  if constexpr (DIRECTION == ACROSS) {
    const int block = lane / 16, plane = lane / 8 % 2, row = (lane % 8) ^ plane;
    load_matrices<false>(entries, first_block + plane * TERM_WORDS + block * BLOCK_WORDS + row * 4);
  } else {  // ldmatrix transposes only 16-bit numbers
    const int g = lane / 4, t = lane % 4, plane = g % 2;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int block = i / 2, row = (2 * t + i % 2) ^ plane;
      entries[i] = first_block[plane * TERM_WORDS + block * BLOCK_STEP<DOWN> + row * 4 + g / 2];
    }
  }
}

// The terms of two entries of V that were packed in 32 bits. They are multiplied by V_SCALE, as packed terms are.
template <class Packed, class Mode> __device__ __forceinline__ Pair<Mode> terms_of_entries(unsigned first, unsigned second) {
  if constexpr (IS_TF32<typename Packed::Format>) {
    static_assert(IS_TF32<typename Mode::Format> && Mode::TERMS == 1, "a V that is rounded to TF32 serves only that mode");
    return {first, second};
  } else {
    return split<Mode>(__uint_as_float(first) * Mode::V_SCALE, __uint_as_float(second) * Mode::V_SCALE);
  }
}

// Reads BLOCKS blocks of a chunk that was packed for the mode Packed.
template <class Packed, Direction DIRECTION, class Mode, int BLOCKS>
__device__ __forceinline__ void read_v(Pair<Mode> (&v)[BLOCKS], const unsigned* first_block) {
  if constexpr (IS_32_BIT<Packed>) {
#pragma unroll
    for (int block = 0; block < BLOCKS; block += 2) {
      unsigned entries[4];
      read_entries<DIRECTION>(entries, first_block + block * BLOCK_STEP<DIRECTION>);
      v[block] = terms_of_entries<Packed, Mode>(entries[0], entries[1]);
      v[block + 1] = terms_of_entries<Packed, Mode>(entries[2], entries[3]);
    }
  } else {
    static_assert(Mode::TERMS <= Packed::TERMS && Mode::V_SCALE == Packed::V_SCALE, "the product's terms were packed");
#pragma unroll
    for (int block = 0; block < BLOCKS; block += 4) read_terms<DIRECTION>(v + block, first_block + block * BLOCK_STEP<DIRECTION>);
  }
}
