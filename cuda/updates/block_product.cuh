// A matrix product shared by the eight warps of a block, in any precision mode.
#pragma once
#include "lib/matrix.cuh"
#include "lib/split.cuh"
#include "lib/warp.cuh"

// The modes that need no tensor cores: multiply-adds in `real`.
struct Unsplit {
  static constexpr int TERMS = 0;
  static constexpr float V_SCALE = 1;
};
using fp32 = Unsplit;
using fp64 = Unsplit;

constexpr int PRODUCT_THREADS = 256, PRODUCT_COLUMNS = 64;

// A ROWS×64 result in registers. The warps form a grid of 2×4, and each holds DOWN×2 tiles of 16×8
// in the layout of ptx/mma.cuh.
template <int ROWS, class Number = real> struct BlockProduct {
  static constexpr int DOWN = ROWS / 32, ACROSS = 2;
  static_assert(ROWS % 32 == 0);
  Number tiles[DOWN][ACROSS][4] = {};

  // The first row of this lane in a tile, and the first column of the tile.
  static __device__ __forceinline__ int row(int down) { return (threadIdx.x / WARP / 4 * DOWN + down) * 16 + threadIdx.x % WARP / 4; }
  static __device__ __forceinline__ int column(int across) { return (threadIdx.x / WARP % 4 * ACROSS + across) * 8; }

  // Calls visit(i, j, entry, the same entry of each of `others`) for this thread's entries.
  template <class Visit, class... Other> __device__ __forceinline__ void each(Visit visit, const Other&... others) {
#pragma unroll
    for (int down = 0; down < DOWN; down++)
#pragma unroll
      for (int across = 0; across < ACROSS; across++)
#pragma unroll
        for (int e = 0; e < 4; e++)
          visit(row(down) + e / 2 * 8, column(across) + threadIdx.x % 4 * 2 + e % 2, tiles[down][across][e], others.tiles[down][across][e]...);
  }

  // Adds Σ_k left(i, k)·right(k, j) over INNER terms. Operands are split as they are read.
  template <class Mode, int INNER, class Left, class Right> __device__ __forceinline__ void add(Left left, Right right) {
    if constexpr (Mode::TERMS == 0) {
#pragma unroll 8
      for (int k = 0; k < INNER; k++) each([&](int i, int j, Number& sum) { sum = fma(left(i, k), right(k, j), sum); });
    } else {
#pragma unroll 2
      for (int slice = 0; slice < INNER; slice += 16) add_slice<Mode>(slice + threadIdx.x % 4 * 2, left, right);
    }
  }

 private:
  template <class Mode, class Left, class Right> __device__ __forceinline__ void add_slice(int k, Left left, Right right) {
    Pair<Mode> a[4], b[ACROSS][2];
#pragma unroll
    for (int e = 0; e < 2 * ACROSS; e++) {
      const int j = column(e / 2) + threadIdx.x % WARP / 4, first = k + e % 2 * 8;
      b[e / 2][e % 2] = split<Mode>(right(first, j), right(first + 1, j));
    }
#pragma unroll
    for (int down = 0; down < DOWN; down++) {
#pragma unroll
      for (int e = 0; e < 4; e++) {
        const int i = row(down) + e % 2 * 8, first = k + e / 2 * 8;
        a[e] = split<Mode>(left(i, first), left(i, first + 1));
      }
#pragma unroll
      for (int across = 0; across < ACROSS; across++) multiply_add(tiles[down][across], a, b[across]);
    }
  }
};
