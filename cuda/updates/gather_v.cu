// Copies a panel's reflectors from H into a dense V, with the ones and zeros that H leaves
// implied, so that plain matrix products can use them. Any shape.
//
// Data: each thread walks down part of one column (lib/tiles.cuh). No barriers.
#include "lib/tiles.cuh"

// Column j has its 1 in row first_diagonal + j.
extern "C" __global__ void __launch_bounds__(TILE_THREADS) gather_v(Tiles tiles, Batch<real> panel, Batch<real> v, int first_diagonal) {
  const Walk walk(tiles);
  const int diagonal = first_diagonal + walk.column;
  walk.over(panel, [&](long long row, real x) { v(walk.matrix, row, walk.column) = row > diagonal ? x : real(row == diagonal); });
}
