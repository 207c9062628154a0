// Tensor-core products of float32 operands, each split into a sum of narrow terms.
//
// Every mode has the same interface, for one slice of 16 along the inner dimension.
// With g = lane / 4 and t = lane % 4, a lane splits pairs of neighbours along that dimension:
//
//   Pair<Mode> a[4]   starting at (g, 2t), (g+8, 2t), (g, 2t+8), (g+8, 2t+8) of the 16×16 left operand
//   Pair<Mode> b[2]   starting at (2t, g), (2t+8, g) of the 16×8 right operand
//
// and multiply_add gives the result in the layout of ptx/mma.cuh. Tensor cores truncate as they
// accumulate, so add the result into a float32 total and start again from zero every few slices.
#pragma once
#include "ptx/mma.cuh"

template <class Format> constexpr bool IS_TF32 = false;
template <> constexpr bool IS_TF32<TensorFloat32> = true;

// Operands have TERMS terms, and term i meets term j where i + j ≤ DEPTH.
// Reflectors, whose entries are at most 1, are first multiplied by V_SCALE: that keeps
// their low term within the narrow range of float16.
template <class F, int T, int D, int E = 0> struct SplitMode {
  using Format = F;
  static constexpr int TERMS = T, DEPTH = D;
  static constexpr float V_SCALE = 1 << E;
};

// The modes, named as in package schedule so that -DMODE=bf16x3 selects one.
using tf32 = SplitMode<TensorFloat32, 1, 0>;
using tf32x3 = SplitMode<TensorFloat32, 2, 1>;
using bf16x3 = SplitMode<BFloat16, 2, 1>;
using bf16x9 = SplitMode<BFloat16, 3, 4>;
using fp16 = SplitMode<Float16, 1, 0, 14>;
using fp16x3 = SplitMode<Float16, 2, 1, 14>;

// The terms of two numbers, largest first. A 16-bit format packs both numbers in one word.
template <class Mode> struct Pair {
  unsigned word[Mode::TERMS][IS_TF32<typename Mode::Format> ? 2 : 1];
};

// Each term is the rounding of what the earlier ones left, and each subtraction is exact.
template <class Mode> __device__ __forceinline__ Pair<Mode> split(float first, float second) {
  using Format = typename Mode::Format;
  Pair<Mode> pair;
#pragma unroll
  for (int term = 0; term < Mode::TERMS; term++) {
    auto& word = pair.word[term];
    if constexpr (IS_TF32<Format>) {
      word[0] = Format::round(first), word[1] = Format::round(second);
      first -= __uint_as_float(word[0]), second -= __uint_as_float(word[1]);
    } else {
      word[0] = Format::pack(first, second);
      const float2 rounded = Format::unpack(word[0]);
      first -= rounded.x, second -= rounded.y;
    }
  }
  return pair;
}

// d += (term i of a)·(term j of b). TF32 takes the slice in two halves; the order along the
// inner dimension is free as long as both operands agree on it.
template <class Mode>
__device__ __forceinline__ void multiply_terms(float (&d)[4], const Pair<Mode> (&a)[4], int i, const Pair<Mode> (&b)[2], int j) {
  using Format = typename Mode::Format;
  if constexpr (IS_TF32<Format>) {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const auto &upper = a[2 * half].word[i], &lower = a[2 * half + 1].word[i];
      const unsigned left[4] = {upper[0], lower[0], upper[1], lower[1]};
      Format::mma(d, left, b[half].word[j][0], b[half].word[j][1]);
    }
  } else {
    const unsigned left[4] = {a[0].word[i][0], a[1].word[i][0], a[2].word[i][0], a[3].word[i][0]};
    Format::mma(d, left, b[0].word[j][0], b[1].word[j][0]);
  }
}

// d += a·b, the smallest products first.
template <class Mode> __device__ __forceinline__ void multiply_add(float (&d)[4], const Pair<Mode> (&a)[4], const Pair<Mode> (&b)[2]) {
#pragma unroll
  for (int depth = Mode::DEPTH; depth >= 0; depth--)
#pragma unroll
    for (int i = 0; i < Mode::TERMS; i++)
      if (i <= depth && depth - i < Mode::TERMS) multiply_terms(d, a, i, b, depth - i);
}
