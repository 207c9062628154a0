// Lets a wide panel with unaligned rows write H by sectors.
//
// Memory is written in sectors of 32 bytes, and each instruction that writes only part of one costs extra. So the sectors
// within a row leave as aligned runs, and the two at its ends each leave in one instruction.
//
// To keep part of a sector, memory must first read it, and rows that start and end within sectors take over twice as long.
// So where H's entries right of the panel are yet to be written, a warp fills its rows' last sectors with zeros. It fills
// their first sectors with what belongs there: the end of the previous panel's row, which that panel has left in a compact
// seam. The first panel's rows follow the ends of others, which are blank too.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN.
#pragma once
#include "cholesky/rows.cuh"

constexpr int SECTOR = 32 / sizeof(real);

// Narrower rows are mostly ends, and measure quicker an entry at a time.
constexpr bool WRITES_SECTORS = RUN == 1 && WIDTH >= 64;

// How many entries lie between the start of a sector and this one.
__device__ __forceinline__ int into_sector(const real* entry) {
  return unsigned(reinterpret_cast<unsigned long long>(entry)) / sizeof(real) % SECTOR;
}

// A warp's rows on their way to H: those from `skipped` up to `count`. In shared memory they are shifted as in rows.cuh.
struct LeavingRows {
  const Row* staged;
  PanelView to;
  int skipped, count;

  __device__ __forceinline__ bool has(int i) const { return skipped <= i && i < count; }

  // The column at which the sector after a row's whole ones starts, if the row starts `into` entries into a sector.
  __device__ __forceinline__ int last_sector(int into) const { return ((into + to.width) & -SECTOR) - into; }
};

// Writes the whole sectors that follow each row's first.
template <int ROWS> __device__ __forceinline__ void flush_inner_sectors(const LeavingRows& rows) {
  using FullRun = Vector<real, FULL_RUN>;
  each_run<ROWS, WARP, FULL_RUN>(rows.to, WIDTH - SECTOR, [&](int i, int j, real* entry) {
    const int into = into_sector(entry - j), ahead = SECTOR - into;
    const FullRun run = *reinterpret_cast<const FullRun*>(&rows.staged[i][j + ahead + into % FULL_RUN]);
    if (rows.has(i) && j + ahead < rows.last_sector(into)) *reinterpret_cast<FullRun*>(entry + ahead) = run;
  });
}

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

  __device__ __forceinline__ void leave(real* seam, const LeavingRows& rows) const {
    static_assert(ROWS_AT_ONCE % FULL_RUN == 0, "a lane's rows have the same shift");
    const int position = WIDTH - SECTOR + e + rows.to.shift(row);
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
      const real entry = rows.staged[turn * ROWS_AT_ONCE + row][position];
      if (turn * ROWS_AT_ONCE + row < rows.count) (seam + lane)[turn * WARP] = entry;
    }
  }

  // Writes each row's first and last sector. Their entries outside the row are left alone, unless it `fills` them.
  __device__ __forceinline__ void flush_ends(const LeavingRows& rows, bool fills) const {
    const int width = rows.to.width;
    real* start = &rows.to(row, 0);
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++, start += ROWS_AT_ONCE * rows.to.row_stride) {
      const int i = turn * ROWS_AT_ONCE + row, into = into_sector(start);
      const real* staged = rows.staged[i] + into % FULL_RUN;

      // The first sector has the row's entry e, or else the seam's.
      const bool of_seam = into + e >= SECTOR;
      const real first = of_seam ? entries[turn] : staged[e];
      if (rows.has(i) && (of_seam ? fills : e < width)) start[of_seam ? e - SECTOR : e] = first;

      const int from = max(rows.last_sector(into), SECTOR - into), j = from + e;
      const real last = j < width ? staged[j] : 0;
      if (rows.has(i) && (fills ? from : j) < width) start[j] = last;
    }
  }
};
