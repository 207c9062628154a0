// Deflation: stops each matrix whose block from row and column `corner` on is negligible.
//
// Every entry of that block counts, in the input's units. Reflectors keep norms, so ‖A‖² is the
// block's square plus that of the rows of R above it, and nothing need be kept from earlier steps.
//
// Data: a matrix has `parts` warps, which share its rows; a lane takes every 32nd column. The first
// kernel leaves each warp's two sums, and in the second every warp adds them in the same order.
// Barriers: none. Limits: none.
#include "lib/deflation.cuh"
#include "lib/scaling.cuh"
#include "lib/warp.cuh"

struct Deflation {
  Batch<real> h, tau;
  Scales scales;
  Stopped stopped;  // by an earlier test
  double2* sums;    // [matrix][part]: the squares of R's finished rows and of the block
  double tolerance;
  int m, n, corner, parts;
};

struct Seat {
  long long matrix;
  int part, lane = threadIdx.x % WARP;

  __device__ __forceinline__ explicit Seat(int parts) {
    const long long warp = (static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x) / WARP;
    matrix = warp / parts, part = warp % parts;
  }
};

extern "C" __global__ void deflate_weigh(Deflation d) {
  const Seat me(d.parts);
  if (d.stopped(me.matrix)) return;

  // Squares are relative to the largest column's unit, so that none overflows.
  int peak = 0;
  for (int j = me.lane; j < d.n; j += WARP) peak = max(peak, d.scales.peak(me.matrix, j));
  const int largest = scale_exponent(warp_max(peak), d.scales.target);

  double finished = 0, left = 0;
  for (int j = me.lane; j < d.n; j += WARP) {
    const int height = j < d.corner ? j + 1 : d.m, shift = 2 * (largest - d.scales.exponent(me.matrix, j));
    double above = 0, below = 0;
#pragma unroll 4
    for (long long i = me.part; i < height; i += d.parts) {
      const double entry = d.h(me.matrix, i, j);
      if (i < d.corner) above += entry * entry;
      else below += entry * entry;
    }
    finished += ldexp(above, shift), left += ldexp(below, shift);
  }
  finished = warp_sum(finished), left = warp_sum(left);
  if (me.lane == 0) d.sums[me.matrix * d.parts + me.part] = make_double2(finished, left);
}

extern "C" __global__ void deflate_stop(Deflation d) {
  const Seat me(d.parts);
  if (d.stopped(me.matrix)) return;

  double finished = 0, left = 0;
  for (int part = me.lane; part < d.parts; part += WARP) {
    const double2 sums = d.sums[me.matrix * d.parts + part];
    finished += sums.x, left += sums.y;
  }
  finished = warp_sum(finished), left = warp_sum(left);
  const bool negligible = isfinite(left) && sqrt(left) <= d.tolerance * sqrt(finished + left);
  if (me.part == 0 && me.lane == 0) d.stopped.corners[me.matrix] = negligible ? d.corner : 0;
  if (!negligible) return;

  for (long long i = d.corner + me.part; i < d.m; i += d.parts)
    for (int j = d.corner + me.lane; j < d.n; j += WARP) d.h(me.matrix, i, j) = 0;
  for (int j = d.corner + me.lane; j < min(d.m, d.n) && me.part == 0; j += WARP) d.tau(me.matrix, 0, j) = 0;
}
