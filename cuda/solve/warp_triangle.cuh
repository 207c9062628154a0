// Substitution, products and estimates with an upper triangle, for one warp and n ≤ 32.
// Lane i has entry i of a vector in a register, and the lanes
// from n on have zero, so shuffles take the place of barriers.
#pragma once
#include "lib/matrix.cuh"
#include "solve/block.cuh"

constexpr int POWER_ROUNDS = 2;

// Where the power method starts. Multiples of the golden ratio share no pattern with a real matrix.
__device__ __forceinline__ real start_entry(int i) { return real((i + 1u) * 0x9e3779b9u) * real(0x1p-32) - real(0.4); }

// What brings a vector of this length to length 1. A length that has overflowed gives NaN: its
// reciprocal, zero, would wipe out the vector, and a singular matrix would look well conditioned.
__device__ __forceinline__ real unit_scale(real length) { return is_number(length) ? 1 / length : real(__int_as_float(0x7fc00000)); }

// An upper triangle R in shared memory.
template <int STRIDE> struct WarpTriangle {
  const real (*r)[STRIDE];
  int n;

  // R⁻¹x or R⁻ᵀx. divide(y) is y over the lane's entry of the diagonal.
  template <bool TRANSPOSED, class Divide> __device__ __forceinline__ real solve(real x, Divide divide) const {
    const int lane = threadIdx.x;
#pragma unroll 4
    for (int step = 0; step + 1 < n; step++) {
      const int k = TRANSPOSED ? step : n - 1 - step;
      const real solved = __shfl_sync(ALL_LANES, divide(x), k);
      if (TRANSPOSED ? k < lane && lane < n : lane < k) x = fma(-solved, TRANSPOSED ? r[k][lane] : r[lane][k], x);
    }
    return divide(x);
  }

  // R·x or Rᵀ·x.
  template <bool TRANSPOSED> __device__ __forceinline__ real multiply(real x) const {
    const int lane = threadIdx.x;
    real sum = 0;
#pragma unroll 4
    for (int k = 0; k < n; k++) {
      const real entry = __shfl_sync(ALL_LANES, x, k);
      if (TRANSPOSED ? k <= lane && lane < n : lane <= k) sum = fma(entry, TRANSPOSED ? r[k][lane] : r[lane][k], sum);
    }
    return sum;
  }

  // Estimates ‖U‖₂, or ‖U⁻¹‖₂ if INVERSE, where U is R with each column over its length.
  template <bool INVERSE> __device__ __forceinline__ real estimate_norm(real length) const {
    const bool active = threadIdx.x < n;
    const real reciprocal = active ? 1 / (INVERSE ? r[threadIdx.x][threadIdx.x] : length) : 0;
    const auto divide = [&](real y) { return y * reciprocal; };
    real x = active ? start_entry(threadIdx.x) : 0;
#pragma unroll 1
    for (int round = 0; round < POWER_ROUNDS; round++) {
      x = INVERSE ? solve<true>(x * length, divide) : multiply<false>(divide(x));
      x *= unit_scale(sqrt(warp_sum(x * x)));
      x = INVERSE ? solve<false>(x, divide) * length : divide(multiply<true>(x));
    }
    return sqrt(warp_sum(x * x));
  }
};
