// The Householder reflector of a scaled column, in LAPACK's convention.
#pragma once
#include "ptx/basic.cuh"

// A tail whose squared norm is at most this counts as zero. See package schedule.
template <class T> constexpr T NEGLIGIBLE_SQUARE = T(0x1p-80);
template <> constexpr double NEGLIGIBLE_SQUARE<double> = 0x1p-800;

// 1/√x and 1/x for normal x, to about an ulp: an estimate and one refinement, without a branch.
template <class T> __device__ __forceinline__ T refined_rsqrt(T x) {
  const T y = estimate_rsqrt(x), error = fma(-x * y, y, T(1));
  if constexpr (sizeof(T) == 4) return fma(T(0.5) * y, error, y);
  else return fma(fma(error, T(0.375), T(0.5)), y * error, y);
}
template <class T> __device__ __forceinline__ T refined_reciprocal(T x) {
  const T y = estimate_reciprocal(x), error = fma(-x, y, T(1));
  if constexpr (sizeof(T) == 4) return fma(y, error, y);
  else return fma(y, fma(error, error, error), y);
}

// I − tau·v·vᵀ maps (pivot, tail) to (beta, 0), with v = (1, scale·tail).
template <class T> struct Reflector {
  T beta, tau, scale;
};

// A negligible tail gives the identity: tau = 0, and scale = 0 clears the tail.
template <class T> __device__ __forceinline__ Reflector<T> make_reflector(T pivot, T tail_square) {
  const T square = fma(pivot, pivot, tail_square), inverse_norm = refined_rsqrt(square);
  const T beta = -copysign(square * inverse_norm, pivot);
  const Reflector<T> reflector{beta, fma(fabs(pivot), inverse_norm, T(1)), refined_reciprocal(pivot - beta)};
  return tail_square <= NEGLIGIBLE_SQUARE<T> ? Reflector<T>{pivot, T(0), T(0)} : reflector;
}
