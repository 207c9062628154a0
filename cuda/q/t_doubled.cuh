// T from S = VᵀV and tau, in twice the precision of float32, rounded once to what a packed T can hold.
//
// Q = I − V·T·Vᵀ can be far smaller than T, as for a banded matrix, and then inherits every rounding of T's entries.
// Row i of T follows LAPACK's recurrence, T[i][j] = tau_j·([i = j] − Σ_{k<j} T[i][k]·S[k][j]). Four lanes share a row, and
// take its columns in turn. As each entry is finished, they all add it to the sums of their later columns.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"

// A number that is the sum of two floats. Each operation adds its exact rounding error to the low one.
struct Doubled {
  float high, low;

  __device__ __forceinline__ Doubled times(float x) const {
    const float product = __fmul_rn(high, x);
    return {product, fma(low, x, fma(high, x, -product))};
  }

  __device__ __forceinline__ void subtract(Doubled x) {
    const float difference = high - x.high, taken = high - difference;
    low += (high - (difference + taken)) + (taken - x.high) - x.low;
    high = difference;
  }

  // The nearest sum of two float16 terms.
  __device__ __forceinline__ float packable() const {
    const auto rounded = [](float x) { return Float16::unpack(Float16::pack(x, 0)).x; };
    const float first = rounded(high + low);
    return first + rounded((high - first) + low);
  }
};

using PaddedSquare = float[PACKED_WIDTH][PACKED_WIDTH + 4];

// Turns a square that has S above its diagonal and tau on it into T·T_SCALE. It takes a block of 256 threads.
__device__ __forceinline__ void form_scaled_t(PaddedSquare& square) {
  constexpr int LANES = 4, OWN = PACKED_WIDTH / LANES;
  const int row = threadIdx.x / LANES, lane = threadIdx.x % LANES;
  Doubled x[OWN];
#pragma unroll
  for (int n = 0; n < OWN; n++) x[n] = {LANES * n + lane == row ? T_SCALE : 0, 0};
#pragma unroll
  for (int n = 0; n < OWN; n++)
#pragma unroll 1
    for (int owner = 0; owner < LANES; owner++) {
      const int k = LANES * n + owner;
      if (lane == owner) x[n] = x[n].times(square[k][k]);
      const Doubled entry{__shfl_sync(ALL_LANES, x[n].high, owner, LANES), __shfl_sync(ALL_LANES, x[n].low, owner, LANES)};
#pragma unroll
      for (int later = n; later < OWN; later++)
        if (later > n || lane > owner) x[later].subtract(entry.times(square[k][LANES * later + lane]));
    }
  __syncthreads();
#pragma unroll
  for (int n = 0; n < OWN; n++) square[row][LANES * n + lane] = x[n].packable();
}
