// Small jobs on the operands of products with Q. Any shape.
//
// Data: each thread walks down part of one column (lib/tiles.cuh). No barriers.
#include "lib/scaling.cuh"
#include "lib/tiles.cuh"

// Copies a batch, and marks the matrices that hold NaN or Inf. It may copy in place.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) copy_checked(Tiles tiles, Batch<real> from, Batch<real> to, int* status) {
  const Walk walk(tiles);
  bool finite = true;
  walk.over(from, [&](long long row, real x) {
    to(walk.matrix, row, walk.column) = x;
    finite &= is_finite_key(magnitude_key(x));
  });
  if (!finite) atomicOr(status + walk.matrix, STATUS_NOT_FINITE);
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS) copy_diagonal(Tiles tiles, Batch<real> r, Batch<real> diagonal) {
  const Walk walk(tiles);
  if (walk.first < walk.end) diagonal(walk.matrix, 0, walk.column) = r(walk.matrix, walk.column, walk.column);
}

// Negates each row, or each column, whose entry on R's diagonal is negative.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) follow_diagonal(Tiles tiles, Batch<real> x, Batch<real> diagonal, bool by_rows) {
  const Walk walk(tiles);
  walk.over(x, [&](long long row, real entry) {
    const long long k = by_rows ? row : walk.column;
    if (diagonal(walk.matrix, 0, k) < 0) x(walk.matrix, row, walk.column) = 0 - entry;
  });
}

extern "C" __global__ void __launch_bounds__(TILE_THREADS) set_identity(Tiles tiles, Batch<real> x) {
  const Walk walk(tiles);
  for (long long row = walk.first; row < walk.end; row += walk.step) x(walk.matrix, row, walk.column) = real(row == walk.column);
}

// The tiles cover `from`.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) copy_transposed(Tiles tiles, Batch<real> from, Batch<real> to) {
  const Walk walk(tiles);
  walk.over(from, [&](long long row, real x) { to(walk.matrix, walk.column, row) = x; });
}
