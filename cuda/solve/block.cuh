// Reductions over a block of whole warps, and norms that cannot overflow.
#pragma once
#include "lib/warp.cuh"
#include "ptx/basic.cuh"

constexpr int MOST_WARPS = 16;  // shared memory starts with a double for each

// Combines x over the block; every thread gets the same bits. It is also a barrier.
template <class T, class Combine> __device__ __forceinline__ T block_reduce(T x, Combine combine) {
#pragma unroll
  for (int distance = WARP / 2; distance > 0; distance /= 2) x = combine(x, __shfl_xor_sync(ALL_LANES, x, distance));
  __syncthreads();
  if (blockDim.x == WARP) return x;
  T* partial = shared_memory<T>();
  if (threadIdx.x % WARP == 0) partial[threadIdx.x / WARP] = x;
  __syncthreads();
  x = partial[0];
  for (int warp = 1; warp < blockDim.x / WARP; warp++) x = combine(x, partial[warp]);
  return x;
}

template <class T> __device__ __forceinline__ T block_sum(T x) {
  return block_reduce(x, [](T a, T b) { return a + b; });
}
__device__ __forceinline__ double block_max(double x) {
  return block_reduce(x, [](double a, double b) { return fmax(a, b); });
}

// The first i in [lo, hi) whose key is within the fraction `tie` of the largest, which is
// stored in `largest`. Keys are not negative.
template <class Key> __device__ int first_largest(int lo, int hi, double tie, double& largest, Key key) {
  double mine = -1;
#pragma unroll 8
  for (int i = lo + threadIdx.x; i < hi; i += blockDim.x) mine = fmax(mine, key(i));
  largest = block_max(mine);
  int first = hi - 1;
  if (mine >= largest * (1 - tie))
    for (int i = lo + threadIdx.x; i < first; i += blockDim.x)
      if (key(i) >= largest * (1 - tie)) first = i;
  return block_reduce(first, [](int a, int b) { return min(a, b); });
}

template <class T> __device__ __forceinline__ bool is_number(T x) { return x * T(0) == T(0); }

// A warp calls visit(i, load(i)) for i in [lo, hi). A lane has several loads in flight before their visits,
// which may therefore store to the same places.
template <int IN_FLIGHT = 4, class Load, class Visit> __device__ __forceinline__ void for_each_of_warp(int lo, int hi, Load load, Visit visit) {
#pragma unroll 1
  for (int first = lo + threadIdx.x % WARP; first < hi; first += IN_FLIGHT * WARP) {
    decltype(load(0)) loaded[IN_FLIGHT] = {};
#pragma unroll
    for (int e = 0; e < IN_FLIGHT; e++)
      if (first + e * WARP < hi) loaded[e] = load(first + e * WARP);
#pragma unroll
    for (int e = 0; e < IN_FLIGHT; e++)
      if (first + e * WARP < hi) visit(first + e * WARP, loaded[e]);
  }
}

// A running 2-norm, held as peak·√sum. It keeps a NaN.
struct Length {
  double peak = 0, sum = 0;

  __device__ __forceinline__ void add(double x) {
    if (fabs(x) > peak) rescale(fabs(x));
    if (x != 0) sum += (x / peak) * (x / peak);
  }
  __device__ __forceinline__ void rescale(double larger) {
    if (larger > 0) sum *= (peak / larger) * (peak / larger);
    peak = larger;
  }
  __device__ __forceinline__ void join_warp() {
    rescale(warp_max(peak));
    sum = warp_sum(sum);
  }
  __device__ __forceinline__ void join_block() {
    rescale(block_max(peak));
    sum = block_sum(sum);
  }
  __device__ __forceinline__ double value() const { return peak * sqrt(sum); }
};
