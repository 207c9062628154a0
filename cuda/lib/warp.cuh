// Reductions within a warp.
#pragma once

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

// The sum over each aligned group of LANES lanes, the same bits in all of them.
template <int LANES = WARP, class T> __device__ __forceinline__ T warp_sum(T x) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2) x += __shfl_xor_sync(ALL_LANES, x, distance);
  return x;
}

// The largest integer in each aligned group of LANES lanes.
template <int LANES = WARP, class T> __device__ __forceinline__ T warp_max(T x) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2) x = max(x, __shfl_xor_sync(ALL_LANES, x, distance));
  return x;
}

// warp_max over the whole warp, which is one instruction from compute capability 8.0 on.
__device__ __forceinline__ int whole_warp_max(int x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(ALL_LANES, x);
#else
  return warp_max(x);
#endif
}
