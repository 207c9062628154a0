// WIDTH×WIDTH float64 matrices: how a block holds them in registers, and on the tensor cores.
//
// In registers, the block's threads are a 16×16 grid that is laid over the matrix again and again. Thread (y, x) has
// the entries (y + 16i, x + 16j), which are its cells.
//
// -D parameters (see cholesky_panel.cu): WIDTH.
#pragma once
#include "lib/warp.cuh"
#include "ptx/mma.cuh"

static_assert(WIDTH % 8 == 0 && WIDTH <= 72, "whole blocks of 8 columns, few enough for two blocks on a multiprocessor");
constexpr int THREADS = 256, WARPS = THREADS / WARP;
constexpr int PADDED_WIDTH = WIDTH + 4;  // of a row in shared memory; the padding avoids bank conflicts

constexpr int SIDE = 16;                              // of the grid
constexpr int CELLS = (WIDTH + SIDE - 1) / SIDE;      // a thread's, in each direction
constexpr int UPPER_CELLS = CELLS * (CELLS + 1) / 2;  // those with i ≤ j, which are enough for a symmetric matrix
__device__ __forceinline__ int grid_y() { return threadIdx.x / SIDE; }
__device__ __forceinline__ int grid_x() { return threadIdx.x % SIDE; }
__device__ __forceinline__ constexpr int upper_cell(int i, int j) { return j * (j + 1) / 2 + i; }

// Calls f(row, column, cell) on all this thread's cells. The last may lie past WIDTH.
template <class F> __device__ __forceinline__ void each_cell(F f) {
#pragma unroll
  for (int cell = 0; cell < CELLS * CELLS; cell++) f(cell / CELLS * SIDE + grid_y(), cell % CELLS * SIDE + grid_x(), cell);
}

// Calls f(row, column, cell) on this thread's upper cells: those in the 16×16 blocks on and above the diagonal.
template <class F> __device__ __forceinline__ void each_upper(F f) {
#pragma unroll
  for (int j = 0; j < CELLS; j++)
#pragma unroll
    for (int i = 0; i <= j; i++) f(SIDE * i + grid_y(), SIDE * j + grid_x(), upper_cell(i, j));
}

// Calls f(i, j) on this thread's share of the pairs (i, j), (i, j+1) of a square that some blocks share.
template <class F> __device__ __forceinline__ void each_pair(int block, int blocks, F f) {
  constexpr int ROW_PAIRS = WIDTH / 2;
#pragma unroll 4
  for (unsigned pair = block * THREADS + threadIdx.x; pair < WIDTH * ROW_PAIRS; pair += blocks * THREADS) f(pair / ROW_PAIRS, pair % ROW_PAIRS * 2);
}

// A warp's 16×8 piece of a product, laid out as in ptx/mma.cuh.
struct Piece {
  double at[4] = {};
};
