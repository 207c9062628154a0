// Finds the matrices whose product or solution is not finite, and then whether an input is to blame.
//
// Data:     each thread walks down part of one column (lib/tiles.cuh).
// Barriers: none.
// Defines:  REAL.
#include "lib/scaling.cuh"
#include "lib/tiles.cuh"

// With `upper`, the entries under the diagonal do not count.
__device__ __forceinline__ bool all_finite(const Walk& walk, Batch<real> x, bool upper) {
  bool finite = true;
  walk.over(x, [&](long long row, real entry) { finite &= is_finite_key(magnitude_key(entry)) || (upper && row > walk.column); });
  return finite;
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS) check_result(Tiles tiles, Batch<real> result, int* status) {
  const Walk walk(tiles);
  if (!all_finite(walk, result, false)) atomicOr(status + walk.matrix, STATUS_OVERFLOW);
}

// It reads only the matrices that check_result has marked, and so costs little when all is well.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) blame_input(Tiles tiles, Batch<real> input, int* status, bool upper) {
  const Walk walk(tiles);
  if (!walk.active || !(status[walk.matrix] & STATUS_OVERFLOW)) return;
  if (!all_finite(walk, input, upper)) atomicOr(status + walk.matrix, STATUS_NOT_FINITE);
}
