// The two large products of an update on tensor cores, from float32 operands that are split
// into the terms of MODE (see lib/split.cuh) on their way from shared memory to the registers.
//
//   PROJECT=1   out  = leftᵀ·right   as in W = VᵀC
//   PROJECT=0   out −= left·right    as in C −= V·W
//
// Data: a block of four warps owns a 64×64 tile of the result, and each warp a 32×32 quarter, in
// registers. Slabs of both operands, 32 deep, pass through two stages of shared memory. The
// tile itself passes through shared memory too, so that global memory is read and written by rows.
// Barriers: one a slab says that it has arrived, and that the stage of the one before is free for
// the next. A last one precedes the write.
// Limits: float32; any sizes, strides and alignment.
#include "lib/matrix.cuh"
#include "lib/split.cuh"
#include "lib/warp.cuh"
#include "ptx/async_copy.cuh"

constexpr int THREADS = 128, TILE = 64, QUARTER = 32, SLAB = 32;

// A window of a row-major matrix in shared memory. PADDING spreads a fragment over all banks.
template <int ROWS, int COLUMNS, int PADDING> struct Window {
  float at[ROWS][COLUMNS + PADDING];

  // Starts to copy from `corner`, which has `rows` and `columns` after it; the rest becomes zero.
  __device__ __forceinline__ void fetch(const float* corner, long long stride, int rows, int columns) {
    const bool aligned = (reinterpret_cast<unsigned long long>(corner) | stride * sizeof(float)) % 16 == 0;
    if (aligned && (columns >= COLUMNS || columns % 4 == 0)) fetch_by<4>(corner, stride, rows, columns);
    else fetch_by<1>(corner, stride, rows, columns);
  }

  template <int N> __device__ __forceinline__ void fetch_by(const float* corner, long long stride, int rows, int columns) {
    constexpr int ACROSS = COLUMNS / N, DOWN = THREADS / ACROSS;
    const int top = threadIdx.x / ACROSS, j = threadIdx.x % ACROSS * N;
    const float* from = corner + top * stride + j;
#pragma unroll 4
    for (int i = 0; i < ROWS; i += DOWN, from += DOWN * stride) copy_async<N * sizeof(float)>(&at[top + i][j], from, top + i < rows && j < columns);
  }
};

struct Stage {
#if PROJECT
  Window<SLAB, TILE, 4> left;
  __device__ __forceinline__ float left_at(int i, int k) const { return left.at[k][i]; }
#else
  Window<TILE, SLAB, 8> left;
  __device__ __forceinline__ float left_at(int i, int k) const { return left.at[i][k]; }
#endif
  Window<SLAB, TILE, 4> right;
};

struct Shared {
  Stage stages[2];
  Window<TILE, TILE, 8> result;
};

// A lane's share of a warp's quarter: 2×4 results of 16×8.
using Quarter = float[2][4][4];

// Adds one slab's product to `total`. (row, column) is the lane's first operand entry in the tile.
__device__ __forceinline__ void multiply_slab(Quarter& total, const Stage& stage, int row, int column) {
  Quarter partial = {};
#pragma unroll
  for (int slice = 0; slice < SLAB; slice += 16) {
    const int k = slice + threadIdx.x % 4 * 2;
    Pair<MODE> a[2][4], b[2];
#pragma unroll
    for (int p = 0; p < 8; p++) {
      const int i = row + p / 4 * 16 + p % 2 * 8, inner = k + p / 2 % 2 * 8;
      a[p / 4][p % 4] = split<MODE>(MODE::V_SCALE * stage.left_at(i, inner), MODE::V_SCALE * stage.left_at(i, inner + 1));
    }
#pragma unroll
    for (int across = 0; across < 4; across++) {
      const int j = column + across * 8;
      for (int p = 0; p < 2; p++) b[p] = split<MODE>(stage.right.at[k + p * 8][j], stage.right.at[k + p * 8 + 1][j]);
      for (int down = 0; down < 2; down++) multiply_add(partial[down][across], a[down], b);
    }
  }
#pragma unroll
  for (int e = 0; e < 32; e++) total[e / 16][e / 4 % 4][e % 4] += partial[e / 16][e / 4 % 4][e % 4];
}

// `out` is rows × columns. grid.x counts the tiles of all matrices, so neighbours share operands in L2.
extern "C" __global__ void __launch_bounds__(THREADS, 4)
split_product(Batch<float> out, Batch<float> left, Batch<float> right, int rows, int columns, int depth) {
  const int tiles_down = (rows - 1) / TILE + 1, tiles_across = (columns - 1) / TILE + 1, slabs = (depth - 1) / SLAB + 1;
  const int matrix = blockIdx.x / tiles_across / tiles_down;
  const int top = blockIdx.x / tiles_across % tiles_down * TILE, side = blockIdx.x % tiles_across * TILE;
  const int warp = threadIdx.x / WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  const int warp_row = warp / 2 * QUARTER, warp_column = warp % 2 * QUARTER;
  rows -= top, columns -= side;

  Shared& shared = *shared_memory<Shared>();
  Stage* stages = shared.stages;
  const auto fetch = [&](int slab) {
    const int k = slab * SLAB;
    if (PROJECT) stages[slab % 2].left.fetch(&left(matrix, k, top), left.row_stride, depth - k, rows);
    else stages[slab % 2].left.fetch(&left(matrix, top, k), left.row_stride, rows, depth - k);
    stages[slab % 2].right.fetch(&right(matrix, k, side), right.row_stride, depth - k, columns);
    commit_copies();
  };

  Quarter total = {};
  if (!PROJECT) shared.result.fetch(&out(matrix, top, side), out.row_stride, rows, columns);
  fetch(0);
  for (int slab = 0; slab < slabs; slab++) {
    await_copies<0>();
    __syncthreads();
    if (slab + 1 < slabs) fetch(slab + 1);
    if (warp_row < rows && warp_column < columns) multiply_slab(total, stages[slab % 2], warp_row + g, warp_column + g);
  }

#pragma unroll
  for (int e = 0; e < 32; e++) {
    float& entry = shared.result.at[warp_row + e / 16 * 16 + e / 2 % 2 * 8 + g][warp_column + e / 4 % 4 * 8 + 2 * t + e % 2];
    const float product = total[e / 16][e / 4 % 4][e % 4] / MODE::V_SCALE;
    entry = PROJECT ? product : entry - product;
  }
  __syncthreads();
  const int j = threadIdx.x % TILE;
  if (j >= columns) return;
#pragma unroll 8
  for (int i = threadIdx.x / TILE; i < min(rows, TILE); i += THREADS / TILE) out(matrix, top + i, side + j) = shared.result.at[i][j];
}
