// Column scaling on the way in, and its inverse for R on the way out. Any shape; H may be A.
//
// Data: each thread walks down part of one column (lib/tiles.cuh). Shared memory holds one peak
// for each column of the block.
// Barriers: two in block_peak, around the threads' contributions to those peaks.
// When blocks span whole columns, one launch measures and copies, and its second read of A comes
// from the cache. Tall columns of few matrices are cut into slabs, and take two launches.
#include "lib/scaling.cuh"
#include "lib/tiles.cuh"
#include "ptx/basic.cuh"

// The peak of this thread's column, over the block's rows.
__device__ __forceinline__ int block_peak(const Walk& walk, Batch<real> a, Scales scales) {
  int* peaks = shared_memory<int>();
  peaks[threadIdx.x] = 0;
  __syncthreads();
  int peak = 0;
  walk.over(a, [&](long long, real x) { peak = max(peak, magnitude_key(x)); });
  if (walk.active) atomicMax(peaks + walk.team, peak);
  __syncthreads();
  peak = peaks[walk.team];
  if (walk.leads && !is_finite_key(peak)) atomicOr(scales.status + walk.matrix, STATUS_NOT_FINITE);
  return peak;
}

__device__ __forceinline__ void scaled_copy(const Walk& walk, Batch<real> a, Batch<real> h, int exponent) {
  const Power up(exponent);
  walk.over(a, [&](long long row, real x) { h(walk.matrix, row, walk.column) = up(x); });
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS) scale_whole_columns(Tiles tiles, Batch<real> a, Batch<real> h, Scales scales, bool copies) {
  const Walk walk(tiles);
  const int peak = block_peak(walk, a, scales);
  if (walk.leads) scales.peak(walk.matrix, walk.column) = peak;
  if (copies) scaled_copy(walk, a, h, scale_exponent(peak, scales.target));
}

// The peaks must be zero beforehand.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) measure_slabs(Tiles tiles, Batch<real> a, Scales scales) {
  const Walk walk(tiles);
  const int peak = block_peak(walk, a, scales);
  if (walk.leads) atomicMax(&scales.peak(walk.matrix, walk.column), peak);
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS) scale_slabs(Tiles tiles, Batch<real> a, Batch<real> h, Scales scales) {
  const Walk walk(tiles);
  if (walk.active) scaled_copy(walk, a, h, scales.exponent(walk.matrix, walk.column));
}

// The tiles cover the columns from `first_column` on. Each walk stops at the diagonal.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) unscale_r(Tiles tiles, Batch<real> h, Scales scales, int first_column) {
  Walk walk(tiles);
  walk.column += first_column;
  if (walk.end > walk.column) walk.end = walk.column + 1LL;
  if (walk.first >= walk.end) return;
  const Power down(-scales.exponent(walk.matrix, walk.column));
  walk.over(h, [&](long long row, real r) { h(walk.matrix, row, walk.column) = scales.unscale(walk.matrix, down, r); });
}
