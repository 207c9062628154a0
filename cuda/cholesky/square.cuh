// WIDTH×WIDTH float64 matrices: how a block holds them in registers, and on the tensor cores.
//
// In registers, the block's threads are a 16×16 grid that is laid over the matrix again and again. Thread (y, x) has
// the entries (y + 16i, x + 16j), which are its cells.
//
// -D parameters (see cholesky_panel.cu): WIDTH.
#pragma once
#include "lib/warp.cuh"
#include "ptx/basic.cuh"
#include "ptx/mma.cuh"

static_assert(WIDTH % 8 == 0 && WIDTH <= 72, "whole blocks of 8 columns, few enough for two blocks on a multiprocessor");
constexpr int THREADS = 256, WARPS = THREADS / WARP;
constexpr int PADDED_WIDTH = WIDTH + 4;  // of a row in shared memory; the padding avoids bank conflicts

constexpr int SIDE = 16;                              // of the grid
constexpr int CELLS = (WIDTH + SIDE - 1) / SIDE;      // a thread's, in each direction
constexpr int UPPER_CELLS = CELLS * (CELLS + 1) / 2;  // those with i ≤ j, which are enough for a symmetric matrix
__device__ __forceinline__ int grid_y() { return fresh_thread_index() / SIDE % SIDE; }
__device__ __forceinline__ int grid_x() { return fresh_thread_index() % SIDE; }
__device__ __forceinline__ constexpr int upper_cell(int i, int j) { return j * (j + 1) / 2 + i; }

// Calls f(row, column, cell) on all this thread's cells. The last may lie past WIDTH.
template <class F> __device__ __forceinline__ void each_cell(F f) {
  const int y = grid_y(), x = grid_x();
#pragma unroll
  for (int cell = 0; cell < CELLS * CELLS; cell++) f(cell / CELLS * SIDE + y, cell % CELLS * SIDE + x, cell);
}

// Calls f(row, column, cell) on this thread's upper cells: those in the 16×16 blocks on and above the diagonal.
template <class F> __device__ __forceinline__ void each_upper(F f) {
  const int y = grid_y(), x = grid_x();
#pragma unroll
  for (int j = 0; j < CELLS; j++)
#pragma unroll
    for (int i = 0; i <= j; i++) f(SIDE * i + y, SIDE * j + x, upper_cell(i, j));
}

// Calls f(i, j) on this thread's share of the pairs (i, j), (i, j+1) of a square that some blocks share.
// A warp takes 8×8 entries at a time, which lie together when they are packed (lib/packed.cuh).
template <class F> __device__ __forceinline__ void each_pair(int block, int blocks, F f) {
  constexpr int ACROSS = WIDTH / 8;
#pragma unroll 4
  for (unsigned tile = block * WARPS + threadIdx.x / WARP; tile < ACROSS * ACROSS; tile += blocks * WARPS)
    f(tile / ACROSS * 8 + threadIdx.x % WARP / 4, tile % ACROSS * 8 + threadIdx.x % 4 * 2);
}

// A warp's 16×8 piece of a product, laid out as in ptx/mma.cuh.
struct Piece {
  double at[4] = {};
};
