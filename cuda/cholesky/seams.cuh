// Lets a panel with unaligned rows write only whole sectors of H.
//
// Memory is written in sectors of 32 bytes. To write part of one it must first read the rest, and rows that start and end
// within sectors take over twice as long. So where H's entries right of the panel are yet to be written, a warp fills its
// rows' last sectors with zeros. It fills their first sectors with what belongs there: the end of the previous panel's row,
// which that panel has left in a compact seam. The first panel's rows follow the ends of others, which are blank too.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN.
#pragma once
#include "cholesky/rows.cuh"

constexpr int SECTOR = 32 / sizeof(real);

// A lane's share of the seam beside ROWS rows, of which `count` exist. In each turn the warp covers a few rows.
template <int ROWS> struct Seam {
  static constexpr int ROWS_AT_ONCE = WARP / SECTOR, TURNS = ROWS / ROWS_AT_ONCE;
  const unsigned lane = fresh_thread_index() % WARP;
  const int row = lane / SECTOR, e = lane % SECTOR;
  real entries[TURNS] = {};

  __device__ __forceinline__ void take(const real* seam, int count) {
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++)
      if (turn * ROWS_AT_ONCE + row < count) entries[turn] = (seam + lane)[turn * WARP];
  }

  __device__ __forceinline__ void leave(real* seam, const Row* rows, int count) const {
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
      const real entry = rows[turn * ROWS_AT_ONCE + row][WIDTH - SECTOR + e];
      if (turn * ROWS_AT_ONCE + row < count) (seam + lane)[turn * WARP] = entry;
    }
  }

  __device__ __forceinline__ void fill_sectors(PanelView rows, int count) const {
    real* before = &rows(row, e - SECTOR);
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++, before += ROWS_AT_ONCE * rows.row_stride) {
      // Entry e before the row has SECTOR − e to go to its start. Entry e after it is e past its end.
      const unsigned into_sector = unsigned(reinterpret_cast<unsigned long long>(before)) / sizeof(real) % SECTOR;
      const bool exists = turn * ROWS_AT_ONCE + row < count;
      if (exists && into_sector < e) *before = entries[turn];
      if (exists && (into_sector + rows.width) % SECTOR > e) before[SECTOR + rows.width] = 0;
    }
  }
};
