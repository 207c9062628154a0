// Moves a panel's rows between global and shared memory, in runs of adjacent entries that take one instruction each.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN.
#pragma once
#include "cholesky/square.cuh"
#include "lib/matrix.cuh"
#include "ptx/async_copy.cuh"

using Row = real[PADDED_WIDTH];
using Run = Vector<real, RUN>;

// A panel in global memory. Columns past its width are fetched as zeros.
struct PanelView {
  real* data;
  long long row_stride;
  int width;
  bool aligned = false;  // whether its rows can be fetched 16 bytes at a time, even if RUN is 1

  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * row_stride + j]; }
};

__host__ __device__ constexpr int power_of_two_within(int n) { return n < 2 ? 1 : 2 * power_of_two_within(n / 2); }

// Calls f(i, j) on the runs of ENTRIES that a thread moves, from column FIRST up to `width`, when MOVERS threads share
// ROWS rows. The columns are cut into spans of a power of two runs, so that no thread has to divide.
template <int ROWS, int MOVERS, int ENTRIES = RUN, int FIRST = 0, class F> __device__ __forceinline__ void each_run(F f, int width = WIDTH) {
  constexpr int RUNS_LEFT = (WIDTH - FIRST) / ENTRIES;
  constexpr int SPAN = power_of_two_within(RUNS_LEFT < MOVERS ? RUNS_LEFT : MOVERS);
  constexpr int ROWS_AT_ONCE = MOVERS / SPAN;
  const unsigned thread = fresh_thread_index();
  const int row = thread % MOVERS / SPAN, j = FIRST + int(thread % SPAN) * ENTRIES;
  if (j < width && (ROWS_AT_ONCE <= ROWS || row < ROWS))
#pragma unroll
    for (int i = 0; i < ROWS; i += ROWS_AT_ONCE) f(i + row, j);
  if constexpr (SPAN < RUNS_LEFT) each_run<ROWS, MOVERS, ENTRIES, FIRST + SPAN * ENTRIES>(f, width);
}

template <int ROWS, int MOVERS, int ENTRIES> __device__ __forceinline__ void fetch_runs(Row* to, PanelView panel, int first, int end) {
  const real* from = &panel(first, 0);
  each_run<ROWS, MOVERS, ENTRIES>(
      [&](int i, int j) { copy_async<ENTRIES * sizeof(real)>(&to[i][j], from + i * panel.row_stride + j, i < end - first && j < panel.width); });
}

// Starts to copy ROWS rows from `first` on. Those from `end` on are zeros.
template <int ROWS, int MOVERS> __device__ __forceinline__ void fetch_rows(Row* to, PanelView panel, int first, int end) {
  if (RUN == 1 && panel.aligned) fetch_runs<ROWS, MOVERS, 16 / sizeof(real)>(to, panel, first, end);
  else fetch_runs<ROWS, MOVERS, RUN>(to, panel, first, end);
}

// Copies rows back. Each thread reads the entries that it would fetch in runs of RUN.
template <int ROWS, int MOVERS> __device__ __forceinline__ void flush_rows(const Row* from, PanelView panel, int first, int end) {
  real* to = &panel(first, 0);
  const auto flush = [&](int i, int j) { *reinterpret_cast<Run*>(to + i * panel.row_stride + j) = *reinterpret_cast<const Run*>(&from[i][j]); };
  const auto flush_if_there = [&](int i, int j) {
    if (i < end - first) flush(i, j);
  };
  if (end - first >= ROWS) each_run<ROWS, MOVERS>(flush, panel.width);  // the usual case, without a branch for each run
  else if (first < end) each_run<ROWS, MOVERS>(flush_if_there, panel.width);
}
