// The noise that gives a singular panel full rank (two_passes.cuh).
//
// Noise fills in exact zeros, on which LAPACK's signs depend, so a column gets it only if it needs it. Let X be R₁⁻¹
// for columns of norm 1. The square of X's column j is j's amplification (guard.cuh): it is large if j is nearly a
// combination of the earlier columns. The square of X's row j is its inflation: that is large if j takes part in any
// such combination. A singular panel has ‖X‖² ≥ 1/shift = 2⁴⁰, so one of its amplifications is over 2³³.
//
// -D parameters (see cholesky_panel.cu): WIDTH.
#pragma once
#include "cholesky/guard.cuh"

constexpr double NOISE = 0x1p-24;  // of a column's norm, at most
constexpr double SINGULAR_AMPLIFICATION = 0x1p33, NOISY_AMPLIFICATION = 0x1p12, NOISY_INFLATION = 0x1p20;

// A number in [−1, 1] that looks random. It is a hash of the entry's place, so every run gives the same bits.
__device__ __forceinline__ float noise_at(int i, int j) {
  unsigned bits = (unsigned(i) * 128 + j + 1) * 0x9e3779b1u;
  bits = (bits ^ bits >> 15) * 0x85ebca77u;
  bits = (bits ^ bits >> 13) * 0xc2b2ae3du;
  return int(bits) * 0x1p-31f;
}

// Sets shared.notes.noise from R₁⁻¹, in the units of the rows that it is added to.
// Returns whether the panel is too ill conditioned for one pass.
__device__ __forceinline__ bool choose_noise(Shared& shared, int rows, int width) {
  const int j = threadIdx.x;
  double* squares = shared.notes.squares;
  if (j < WIDTH) squares[j] = shared.column_squares[j] / (shared.input_scales[j] * shared.input_scales[j]);
  __syncthreads();

  double amplification = 0, inflation = 0;
#pragma unroll 4
  for (int k = 0; k < width && j < width; k++) {
    const double in_column = shared.factors.inverse[j][k], in_row = shared.factors.inverse[k][j];
    amplification = fma(in_column * in_column, squares[k], amplification);
    inflation = fma(in_row * in_row, squares[j], inflation);
  }
  const bool singular = __syncthreads_or(amplification > SINGULAR_AMPLIFICATION);
  const bool noisy = singular && amplification > NOISY_AMPLIFICATION && inflation > NOISY_INFLATION;
  if (j < WIDTH) shared.notes.noise[j] = noisy ? NOISE * sqrt(squares[j] / rows) : 0;
  return __syncthreads_or(amplification > MAX_AMPLIFICATION);
}
