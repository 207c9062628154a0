// Column scaling by powers of two, which is exact and commutes with QR.
//
// A column's scale is kept as its peak: the largest magnitude_key of its entries. Keys are
// integers, so an atomic maximum of them gives the same bits in any order.
#pragma once
#include "lib/matrix.cuh"

// An integer that grows with |x|, is zero only for zero, and ranks NaN and Inf above all numbers.
// A float64 keeps its high word; if that is zero, the key is 1 for a tiny subnormal.
__device__ __forceinline__ int magnitude_key(float x) { return __float_as_int(x) & 0x7fffffff; }
__device__ __forceinline__ int magnitude_key(double x) { return (__double2hiint(x) & 0x7fffffff) | (__double2loint(x) != 0); }

constexpr int KEY_FRACTION_BITS = sizeof(real) == 4 ? 23 : 20;
constexpr int EXPONENT_BIAS = sizeof(real) == 4 ? 127 : 1023;

__device__ __forceinline__ bool is_finite_key(int key) { return (key >> KEY_FRACTION_BITS) <= 2 * EXPONENT_BIAS; }

// 2^e for e within the normal range.
__device__ __forceinline__ real power_of_two(int e) {
  const int high_word = (e + EXPONENT_BIAS) << KEY_FRACTION_BITS;
  if constexpr (sizeof(real) == 4) return __int_as_float(high_word);
  else return __hiloint2double(high_word, 0);
}

// Multiplication by 2^e, in two halves because a subnormal column's factor exceeds the range.
struct Power {
  real first, second;
  Power() = default;
  __device__ __forceinline__ explicit Power(int e) : first(power_of_two(e / 2)), second(power_of_two(e - e / 2)) {}
  __device__ __forceinline__ real operator()(real x) const { return x * first * second; }
};

// The e for which 2^e brings a column with this peak into [2^(target−1), 2^target).
// `target` is schedule.ScaleTarget of the matrix's height.
__device__ __forceinline__ int scale_exponent(int peak, int target) {
  if (peak == 0 || !is_finite_key(peak)) return 0;
  const int biased = peak >> KEY_FRACTION_BITS;
  const int exponent = biased > 0 ? biased : 32 - __clz(peak) - KEY_FRACTION_BITS;
  return target - 1 - (exponent - EXPONENT_BIAS);
}

// The scales and outcomes of a batch, as kernels take them.
struct Scales {
  int* peaks;   // [matrix][column]
  int* status;  // [matrix]
  int columns, target;

  __device__ __forceinline__ int& peak(long long matrix, int column) const { return peaks[matrix * columns + column]; }
  __device__ __forceinline__ int exponent(long long matrix, int column) const { return scale_exponent(peak(matrix, column), target); }

  // Returns an entry of R to the input's units by `down`, and records an overflow.
  __device__ __forceinline__ real unscale(long long matrix, Power down, real r) const {
    r = down(r);
    if (!is_finite_key(magnitude_key(r))) atomicOr(status + matrix, STATUS_OVERFLOW);
    return r;
  }
};
