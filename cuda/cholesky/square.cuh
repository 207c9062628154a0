// WIDTH×WIDTH float64 matrices: how a block holds them in registers, and on the tensor cores.
#pragma once
#include "lib/warp.cuh"
#include "ptx/mma.cuh"

static_assert(WIDTH % 8 == 0 && WIDTH <= 72, "whole blocks of 8 columns, few enough for two blocks on a multiprocessor");
constexpr int THREADS = 256, WARPS = THREADS / WARP;

// In registers, thread (y, x) has the cells (y + 16i, x + 16j).
constexpr int SIDE = 16, CELLS = (WIDTH + SIDE - 1) / SIDE, UPPER_CELLS = CELLS * (CELLS + 1) / 2;
__device__ __forceinline__ int grid_y() { return threadIdx.x / SIDE; }
__device__ __forceinline__ int grid_x() { return threadIdx.x % SIDE; }
__device__ __forceinline__ constexpr int upper_cell(int i, int j) { return j * (j + 1) / 2 + i; }

// Calls f(i, j, cell) on this thread's entries in the 16×16 blocks on and above the diagonal.
template <class F> __device__ __forceinline__ void each_upper(F f) {
#pragma unroll
  for (int j = 0; j < CELLS; j++)
#pragma unroll
    for (int i = 0; i <= j; i++) f(SIDE * i + grid_y(), SIDE * j + grid_x(), upper_cell(i, j));
}

// Calls f(i, j) on this thread's share of the pairs (i, j), (i, j+1) of a square that some blocks share.
template <class F> __device__ __forceinline__ void each_pair(int block, int blocks, F f) {
#pragma unroll 4
  for (int pair = block * THREADS + threadIdx.x; pair < WIDTH * WIDTH / 2; pair += blocks * THREADS) f(pair / (WIDTH / 2), pair % (WIDTH / 2) * 2);
}

constexpr int PADDED_WIDTH = WIDTH + 4;  // the padding avoids bank conflicts

// A warp's 16×8 piece of a product, laid out as in ptx/mma.cuh.
struct Piece {
  double at[4] = {};
};
