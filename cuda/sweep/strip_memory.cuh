// Moves one chunk of a warp's strip (sweep/strip.cuh) between global memory and registers.
//
// It passes through a window of shared memory that the warp has to itself: global memory then sees whole
// rows, RUN entries to an instruction, whichever entries each lane needs.
#pragma once
#include "sweep/strip.cuh"
#include "ptx/async_copy.cuh"

constexpr int STRIP_COLUMNS = 16 * TILES;

struct Window {
  static constexpr int PER_ROW = STRIP_COLUMNS / RUN, ROWS_AT_ONCE = WARP / PER_ROW;
  alignas(16) float at[CHUNK_ROWS][STRIP_COLUMNS + 4];  // the padding avoids bank conflicts

  // The row and column at which this lane starts to copy.
  static __device__ __forceinline__ int row() { return threadIdx.x % WARP / PER_ROW; }
  static __device__ __forceinline__ int column() { return threadIdx.x % PER_ROW * RUN; }

  // Starts to fetch the first `rows` rows, and zeros for the others. `from` is this lane's first entry.
  __device__ __forceinline__ void fetch(const float* from, long long row_stride, int rows) {
#pragma unroll
    for (int i = 0; i < CHUNK_ROWS; i += ROWS_AT_ONCE, from += ROWS_AT_ONCE * row_stride)
      copy_async<4 * RUN>(&at[i + row()][column()], from, i + row() < rows);
  }

  __device__ __forceinline__ void flush(float* to, long long row_stride, int rows) const {
#pragma unroll
    for (int i = 0; i < CHUNK_ROWS; i += ROWS_AT_ONCE, to += ROWS_AT_ONCE * row_stride) {
      const auto entries = *reinterpret_cast<const Vector<float, RUN>*>(&at[i + row()][column()]);
      if (i + row() < rows) *reinterpret_cast<Vector<float, RUN>*>(to) = entries;
    }
  }

  // This lane's pair of columns in row 2t + odd of a block.
  __device__ __forceinline__ float2& pair(int tile, int block, int odd) {
    return *reinterpret_cast<float2*>(&at[8 * block + threadIdx.x % 4 * 2 + odd][16 * tile + threadIdx.x % WARP / 4 * 2]);
  }

  __device__ __forceinline__ Strip<CHUNK_BLOCKS> read() {
    Strip<CHUNK_BLOCKS> c;
#pragma unroll
    for (int i = 0; i < TILES * CHUNK_BLOCKS * 2; i++) {
      const int tile = i / 2 / CHUNK_BLOCKS, block = i / 2 % CHUNK_BLOCKS, odd = i % 2;
      const float2 x = pair(tile, block, odd);
      c.at[tile][block][odd] = x.x, c.at[tile][block][2 + odd] = x.y;
    }
    return c;
  }

  __device__ __forceinline__ void write(const Strip<CHUNK_BLOCKS>& c) {
#pragma unroll
    for (int i = 0; i < TILES * CHUNK_BLOCKS * 2; i++) {
      const int tile = i / 2 / CHUNK_BLOCKS, block = i / 2 % CHUNK_BLOCKS, odd = i % 2;
      pair(tile, block, odd) = make_float2(c.at[tile][block][odd], c.at[tile][block][2 + odd]);
    }
  }
};

// Calls f(entry, row within the chunk, which of the lane's 2·TILES columns) on each entry of c.
template <int BLOCKS, class F> __device__ __forceinline__ void each_entry(Strip<BLOCKS>& c, F f) {
#pragma unroll
  for (int i = 0; i < TILES * BLOCKS * 4; i++) {
    const int tile = i / 4 / BLOCKS, block = i / 4 % BLOCKS, e = i % 4;
    f(c.at[tile][block][e], 8 * block + int(threadIdx.x) % 4 * 2 + e % 2, 2 * tile + e / 2);
  }
}

// The column within the strip of the lane's k-th column.
__device__ __forceinline__ int strip_column(int k) { return k / 2 * 16 + threadIdx.x % WARP / 4 * 2 + k % 2; }
