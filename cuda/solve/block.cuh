// Reductions over a block of whole warps, and norms that cannot overflow.
#pragma once
#include "lib/warp.cuh"
#include "ptx/basic.cuh"

constexpr int MOST_WARPS = 16;  // shared memory starts with a double for each

template <int LANES, class T, class Combine> __device__ __forceinline__ T warp_reduce(T x, Combine combine) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance /= 2) x = combine(x, __shfl_xor_sync(ALL_LANES, x, distance));
  return x;
}

// Combines x over the block; every thread gets the same bits. `neutral` changes no result. It is also a barrier.
template <class T, class Combine> __device__ __forceinline__ T block_reduce(T x, T neutral, Combine combine) {
  x = warp_reduce<WARP>(x, combine);
  __syncthreads();
  if (blockDim.x == WARP) return x;
  T* partial = shared_memory<T>();
  if (threadIdx.x % WARP == 0) partial[threadIdx.x / WARP] = x;
  __syncthreads();
  const int warp = threadIdx.x % MOST_WARPS;
  return warp_reduce<MOST_WARPS>(warp < blockDim.x / WARP ? partial[warp] : neutral, combine);
}

template <class T> __device__ __forceinline__ T block_sum(T x) {
  return block_reduce(x, T(0), [](T a, T b) { return a + b; });
}
__device__ __forceinline__ double block_max(double x) {
  return block_reduce(x, x, [](double a, double b) { return fmax(a, b); });
}

template <class T> __device__ __forceinline__ bool is_number(T x) { return x * T(0) == T(0); }

// Calls visit(i, load(i)) for every `step`th i from `lo` up to `hi`. Several loads are in flight before their visits,
// which may therefore store to the same places.
template <int IN_FLIGHT, class Load, class Visit> __device__ __forceinline__ void for_each(int lo, int hi, int step, Load load, Visit visit) {
#pragma unroll 1
  for (int first = lo; first < hi; first += IN_FLIGHT * step) {
    decltype(load(0)) loaded[IN_FLIGHT] = {};
#pragma unroll
    for (int e = 0; e < IN_FLIGHT; e++)
      if (first + e * step < hi) loaded[e] = load(first + e * step);
#pragma unroll
    for (int e = 0; e < IN_FLIGHT; e++)
      if (first + e * step < hi) visit(first + e * step, loaded[e]);
  }
}

// The same for every i in [lo, hi), which a warp's lanes share.
template <int IN_FLIGHT = 4, class Load, class Visit> __device__ __forceinline__ void for_each_of_warp(int lo, int hi, Load load, Visit visit) {
  for_each<IN_FLIGHT>(lo + threadIdx.x % WARP, hi, WARP, load, visit);
}

// The first i in [lo, hi) whose key is within the fraction `tie` of the largest, which is
// stored in `largest`. Keys are not negative.
template <class Key> __device__ int first_largest(int lo, int hi, double tie, double& largest, Key key) {
  const auto each_key = [&](auto visit) { for_each<8>(lo + threadIdx.x, hi, blockDim.x, key, visit); };
  double mine = -1;
  each_key([&](int, double x) { mine = fmax(mine, x); });
  largest = block_max(mine);
  const double least = largest * (1 - tie);
  int first = hi - 1;
  if (mine >= least) each_key([&](int i, double x) { first = x >= least ? min(first, i) : first; });
  return block_reduce(first, first, [](int a, int b) { return min(a, b); });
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
