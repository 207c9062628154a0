// Moves one chunk of a warp's strip (strip.cuh) between global memory and registers.
//
// It passes through a window: a piece of shared memory that the warp has to itself. Global memory then sees whole
// rows, RUN entries to an instruction, whichever entries each lane needs.
//
//   global memory  ── fetch ──▶  window  ── read ──▶  registers
//                  ◀── flush ──          ◀── write ──
//
// -D parameters (see sweep.cu): RUN, TILES.
#pragma once
#include "ptx/async_copy.cuh"
#include "sweep/strip.cuh"

struct Window {
  using Run = Vector<float, RUN>;
  static constexpr int LANES_PER_ROW = STRIP_COLUMNS / RUN;
  static constexpr int ROWS_AT_ONCE = WARP / LANES_PER_ROW;

  alignas(16) float at[CHUNK_ROWS][STRIP_COLUMNS + 4];  // the padding avoids bank conflicts

  // The row and column at which this lane starts to fetch or flush.
  static __device__ __forceinline__ int row() { return threadIdx.x % WARP / LANES_PER_ROW; }
  static __device__ __forceinline__ int column() { return threadIdx.x % LANES_PER_ROW * RUN; }

  // Starts to copy the first `rows` rows in, and zeros for the others. `from` is this lane's first entry.
  __device__ __forceinline__ void fetch(const float* from, long long row_stride, int rows) {
#pragma unroll
    for (int i = 0; i < CHUNK_ROWS; i += ROWS_AT_ONCE) {
      copy_async<sizeof(Run)>(&at[i + row()][column()], from, i + row() < rows);
      from += ROWS_AT_ONCE * row_stride;
    }
  }

  // Copies the first `rows` rows out. `to` is this lane's first entry.
  __device__ __forceinline__ void flush(float* to, long long row_stride, int rows) const {
#pragma unroll
    for (int i = 0; i < CHUNK_ROWS; i += ROWS_AT_ONCE) {
      const Run entries = *reinterpret_cast<const Run*>(&at[i + row()][column()]);
      if (i + row() < rows) *reinterpret_cast<Run*>(to) = entries;
      to += ROWS_AT_ONCE * row_stride;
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
      const float2 entries = pair(tile, block, odd);
      c.at[tile][block][odd] = entries.x;
      c.at[tile][block][2 + odd] = entries.y;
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
