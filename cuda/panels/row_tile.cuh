// Some rows of a panel of 64 columns in the registers of a block, 8×8 entries to a thread.
//
// Two warps hold 64 rows. Their threads form an 8×8 grid, and both the rows and the columns are dealt to it in pairs:
// place g of the grid has indices 2g and 2g+1 of every 16. So row j and column j are both register j / 16 · 2 + j % 2
// of place j % 16 / 2, and a loop that is unrolled over the registers can reach them.
//
// -D parameters (see row_panel.cu): RUN.
#pragma once
#include "lib/packed.cuh"
#include "lib/warp.cuh"

constexpr int WIDTH = PACKED_WIDTH;
constexpr int SIDE = 8;          // of the grid of threads, and of each thread's entries
constexpr int ROUND = 2 * SIDE;  // the indices that one round of dealing covers
static_assert(SIDE * SIDE == WIDTH, "a block has as many threads as rows");

// The index that a place of the grid keeps in a register.
__device__ __forceinline__ int dealt(unsigned place, unsigned k) { return k / 2 * ROUND + place * 2 + k % 2; }

// Entries j and j+1 of a row that has `width` entries, with zeros past its end.
__device__ __forceinline__ float2 load_pair(const float* row, int j, int width) {
  if constexpr (RUN > 1) return j < width ? *reinterpret_cast<const float2*>(row + j) : make_float2(0, 0);
  else return make_float2(j < width ? row[j] : 0, j + 1 < width ? row[j + 1] : 0);
}

__device__ __forceinline__ void store_pair(float* row, int j, int width, float2 pair) {
  if constexpr (RUN > 1) {
    if (j < width) *reinterpret_cast<float2*>(row + j) = pair;
  } else {
    if (j < width) row[j] = pair.x;
    if (j + 1 < width) row[j + 1] = pair.y;
  }
}

struct RowTile {
  float x[SIDE][SIDE];

  // The row among the 64, and the column, of x[r][c].
  static __device__ __forceinline__ int row(int r) { return dealt(threadIdx.x / SIDE % SIDE, r); }
  static __device__ __forceinline__ int column(int c) { return dealt(threadIdx.x % SIDE, c); }

  // Calls f(row among the 64, column, entry, the entry to its right) for each of the thread's pairs.
  template <class F> __device__ __forceinline__ void each_pair(F f) {
#pragma unroll
    for (int r = 0; r < SIDE; r++)
#pragma unroll
      for (int c = 0; c < SIDE; c += 2) f(row(r), column(c), x[r][c], x[r][c + 1]);
  }

  // Moves the thread's part of one row to shared memory, and leaves zeros.
  __device__ __forceinline__ void take_row(int r, float* to) {
#pragma unroll
    for (int c = 0; c < SIDE; c += 2) {
      *reinterpret_cast<float2*>(to + column(c)) = make_float2(x[r][c], x[r][c + 1]);
      x[r][c] = x[r][c + 1] = 0;
    }
  }

  // Gives every thread its rows of the column that `place` keeps in register c.
  __device__ __forceinline__ void share_column(float (&tail)[SIDE], int place, int c) const {
#pragma unroll
    for (int r = 0; r < SIDE; r++) tail[r] = __shfl_sync(ALL_LANES, x[r][c], place, SIDE);
  }

  // The products of `tail` with every column, over the warp's rows. Lane l gets those with columns 2l and 2l+1:
  // four lanes share a column, and at each of two levels a lane hands half of its sums to its partner.
  __device__ __forceinline__ float2 products(const float (&tail)[SIDE]) const {
    float sum[SIDE] = {};
#pragma unroll
    for (int r = 0; r < SIDE; r++)
#pragma unroll
      for (int c = 0; c < SIDE; c++) sum[c] = fma(tail[r], x[r][c], sum[c]);
#pragma unroll
    for (int half = SIDE / 2; half >= 2; half /= 2) {
      const int partner = half * SIDE / 2;
      const bool upper = threadIdx.x & partner;
#pragma unroll
      for (int c = 0; c < SIDE / 2; c++) {
        if (c >= half) continue;
        const float kept = upper ? sum[c + half] : sum[c], given = upper ? sum[c] : sum[c + half];
        sum[c] = kept + __shfl_xor_sync(ALL_LANES, given, partner);
      }
    }
    return make_float2(sum[0], sum[1]);
  }

  // x −= tail·wᵀ, in the registers from `first` on, which is even.
  __device__ __forceinline__ void subtract(const float (&tail)[SIDE], const float* w, int first) {
#pragma unroll
    for (int c = 0; c < SIDE; c += 2) {
      if (c < first) continue;
      const float2 weight = *reinterpret_cast<const float2*>(w + column(c));
#pragma unroll
      for (int r = 0; r < SIDE; r++) {
        x[r][c] = fma(-tail[r], weight.x, x[r][c]);
        x[r][c + 1] = fma(-tail[r], weight.y, x[r][c + 1]);
      }
    }
  }
};
