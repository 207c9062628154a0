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

constexpr int TEAM_WARPS = WARPGROUP / WARP;

// The warp's number in the block. The shuffle tells the compiler that a warp branches as one.
__device__ __forceinline__ int warp_of_block() { return __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0); }

// Entry e of a piece is in the lane's row e % 2 and the lane's column e / 2.
struct Square {
  float at[PIECES][4];
};

// The first of the lane's two columns, and the first of its two rows in each piece.
__device__ __forceinline__ int lane_column() { return fresh_thread_index() % WARPGROUP / 4 * 2; }
__device__ __forceinline__ int lane_row() { return fresh_thread_index() % 4 * 2; }

// Calls f(piece, e) on each of the lane's entries.
template <class F> __device__ __forceinline__ void each_entry(F f) {
#pragma unroll
  for (int i = 0; i < PIECES * 4; i++) f(i / 4, i % 4);
}

__device__ __forceinline__ float4 piece_of(const Square& x, int i) { return make_float4(x.at[i][0], x.at[i][1], x.at[i][2], x.at[i][3]); }
__device__ __forceinline__ void set_piece(Square& x, int i, float4 piece) { *reinterpret_cast<float4*>(x.at[i]) = piece; }
__device__ __forceinline__ float4 add(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }

// y += factor·x.
__device__ __forceinline__ void add_multiple(Square& y, float factor, const Square& x) {
  each_entry([&](int piece, int e) { y.at[piece][e] = fma(x.at[piece][e], factor, y.at[piece][e]); });
}

// A square as a sum of float16 terms (lib/split.cuh). Each step of 16 rows is one left operand.
template <class Mode> struct SplitSquare {
  unsigned at[Mode::TERMS][STEPS][4];

  SplitSquare() = default;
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

// Starts the products of one term of X with one term of B, or of Bᵀ with TRANSPOSED. Unless `adds`, the sum starts from zero.
template <bool TRANSPOSED>
__device__ __forceinline__ void start_term(Square& sum, const PackedSquare& b, int term, const unsigned (&x)[STEPS][4], bool adds) {
  constexpr int TO_RIGHT = BLOCK_WORDS * 4, TO_BELOW = PIECES * TO_RIGHT;  // bytes from one 8×8 block of B to the next
  constexpr int INNER = TRANSPOSED ? TO_BELOW : TO_RIGHT, OUTER = TRANSPOSED ? TO_RIGHT : TO_BELOW;
  const RightOperand right = RightOperand::at(b.terms).after(term * sizeof(b.terms[0]));
#pragma unroll
  for (int step = 0; step < STEPS; step++) start_product<TRANSPOSED, INNER, OUTER>(sum.at, x[step], right.after(2 * step * INNER), adds || step > 0);
}

// Bᵀ·X with TRANSPOSED, or else B·X. With two terms, x·b ≈ x₀·b₁ + x₁·b₀ + x₀·b₀. The small products go first: tensor
// cores truncate as they accumulate, which costs least while the sum is small.
template <bool TRANSPOSED, class Mode> __device__ __forceinline__ Square multiply(const PackedSquare& b, const SplitSquare<Mode>& x) {
  Square sum;
  begin_products();
  if constexpr (Mode::TERMS == 2) {
    start_term<TRANSPOSED>(sum, b, 1, x.at[0], false);
    start_term<TRANSPOSED>(sum, b, 0, x.at[1], true);
  }
  start_term<TRANSPOSED>(sum, b, 0, x.at[0], Mode::TERMS == 2);
  await_products(sum.at);
  return sum;
}

// The same for an X that has yet to be split. Its second term is worked out while the first products run.
// With ALL_FOUR, x₁·b₁ is added too.
template <bool TRANSPOSED, class Mode, bool ALL_FOUR = false>
__device__ __forceinline__ Square split_and_multiply(const PackedSquare& b, const Square& x, float scale = 1) {
  const SplitSquare<fp16> first(x, scale);
  if constexpr (Mode::TERMS == 1) return multiply<TRANSPOSED>(b, first);
  Square sum;
  begin_products();
  start_term<TRANSPOSED>(sum, b, 1, first.at[0], false);
  const SplitSquare<fp16x3> both(x, scale);
  begin_products();
  if constexpr (ALL_FOUR) start_term<TRANSPOSED>(sum, b, 1, both.at[1], true);
  start_term<TRANSPOSED>(sum, b, 0, both.at[1], true);
  start_term<TRANSPOSED>(sum, b, 0, first.at[0], true);
  await_products(sum.at);
  return sum;
}
