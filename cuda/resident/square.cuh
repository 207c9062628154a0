// A 64×64 square of a matrix in a warpgroup's registers, and its products with a packed square in shared memory.
//
// The products are computed transposed, so that the square in registers is the left operand, and a result is laid out
// as the next product takes it (ptx/warpgroup.cuh). Warp w has 16 columns. With g = lane / 4 and t = lane % 4, a lane
// has columns 2g and 2g+1 of those, and rows 2t and 2t+1 of every 8.
//
// -D parameters (see resident_update.cu): MODE.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"
#include "ptx/warpgroup.cuh"

constexpr int SIDE = PACKED_WIDTH;
constexpr int PIECES = SIDE / 8;  // of 8 rows
constexpr int STEPS = SIDE / 16;  // of a product

// Entry e of a piece is in the lane's row e % 2 and the lane's column e / 2.
struct Square {
  float at[PIECES][4];
};

// The first of the lane's two columns, and the first of its two rows in each piece.
__device__ __forceinline__ int lane_column() { return threadIdx.x % WARPGROUP / 4 * 2; }
__device__ __forceinline__ int lane_row() { return threadIdx.x % 4 * 2; }

// Calls f(piece, e) on each of the lane's entries.
template <class F> __device__ __forceinline__ void each_entry(F f) {
#pragma unroll
  for (int i = 0; i < PIECES * 4; i++) f(i / 4, i % 4);
}

// A square as a sum of float16 terms (lib/split.cuh). Each step of 16 rows is one left operand.
template <class Mode> struct SplitSquare {
  unsigned at[Mode::TERMS][STEPS][4];

  __device__ __forceinline__ SplitSquare(const Square& x, float scale = 1) {
#pragma unroll
    for (int word = 0; word < 2 * PIECES; word++) {
      const float* pair = x.at[word / 2] + word % 2 * 2;  // two rows of one column
      const Pair<Mode> terms = split<Mode>(pair[0] * scale, pair[1] * scale);
#pragma unroll
      for (int term = 0; term < Mode::TERMS; term++) at[term][word / 4][word % 4] = terms.word[term][0];
    }
  }
};

// A square of V, or T, in shared memory: for each term, the two chunks of lib/packed.cuh.
struct alignas(128) PackedSquare {
  unsigned terms[2][SIDE / CHUNK_ROWS][TERM_WORDS];
};

// Bᵀ·X with TRANSPOSED, or else B·X. With two terms, x·b ≈ x₁·b₀ + x₀·b₁ + x₀·b₀. The small products go first: tensor
// cores truncate as they accumulate, which costs least while the sum is small.
template <bool TRANSPOSED, class Mode> __device__ __forceinline__ Square multiply(const PackedSquare& b, const SplitSquare<Mode>& x) {
  constexpr int PRODUCTS = Mode::TERMS == 2 ? 3 : 1;
  constexpr int TO_RIGHT = BLOCK_WORDS * 4, TO_BELOW = PIECES * TO_RIGHT;  // bytes from one 8×8 block of B to the next
  constexpr int INNER = TRANSPOSED ? TO_BELOW : TO_RIGHT, OUTER = TRANSPOSED ? TO_RIGHT : TO_BELOW;
  Square sum;
  begin_products();
#pragma unroll
  for (int i = 0; i < PRODUCTS * STEPS; i++) {
    const int product = PRODUCTS - 1 - i / STEPS, step = i % STEPS;
    const char* term = reinterpret_cast<const char*>(b.terms[product % 2]);
    start_product<TRANSPOSED, INNER, OUTER>(sum.at, x.at[product / 2][step], term + 2 * step * INNER, i > 0);
  }
  await_products(sum.at);
  return sum;
}
