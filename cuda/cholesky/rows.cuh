// Moves a panel's rows between global and shared memory, in runs of adjacent entries that take one instruction each.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN.
#pragma once
#include "cholesky/square.cuh"
#include "lib/matrix.cuh"
#include "lib/unaligned.cuh"

using Row = real[PADDED_WIDTH];
using Run = Vector<real, RUN>;
constexpr int FETCHED_WIDTH = RUN == 1 ? WIDTH + FULL_RUN<real> : WIDTH;  // a shifted row reaches into its padding

// A panel in global memory. Columns past its width are fetched as zeros.
struct PanelView {
  real* data;
  long long row_stride;
  int width;

  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * row_stride + j]; }
  __device__ __forceinline__ PanelView from_row(int i) const { return {data + i * row_stride, row_stride, width}; }

  // The position at which row i starts in shared memory (lib/unaligned.cuh). It is the same every four rows.
  __device__ __forceinline__ int shift(int i) const { return RUN == 1 ? shift_of(data + (i & 3) * int(row_stride & 3)) : 0; }
};

__host__ __device__ constexpr int power_of_two_within(int n) { return n < 2 ? 1 : 2 * power_of_two_within(n / 2); }

// Calls f(i, j, &rows(i, j)) on the runs of ENTRIES that a thread moves, from column FIRST up to `width`, which is at most END.
// MOVERS threads share ROWS rows. The columns are cut into spans of a power of two runs, so that no thread has to divide.
template <int ROWS, int MOVERS, int ENTRIES, int END, int FIRST = 0, class F>
__device__ __forceinline__ void each_run(PanelView rows, int width, F f) {
  constexpr int RUNS_LEFT = (END - FIRST) / ENTRIES;
  constexpr int SPAN = power_of_two_within(RUNS_LEFT < MOVERS ? RUNS_LEFT : MOVERS);
  constexpr int ROWS_AT_ONCE = MOVERS / SPAN;
  const unsigned thread = fresh_thread_index();
  const int row = thread % MOVERS / SPAN, j = FIRST + int(thread % SPAN) * ENTRIES;
  if (j < width && (ROWS_AT_ONCE <= ROWS || row < ROWS)) {
    real* global = &rows(row, j);
#pragma unroll(WIDTH < 64 ? 16 : 4)  // a wide panel's kernel has to be kept short
    for (int i = 0; i < ROWS; i += ROWS_AT_ONCE) {
      f(i + row, j, global);
      global += ROWS_AT_ONCE * rows.row_stride;
    }
  }
  if constexpr (SPAN < RUNS_LEFT) each_run<ROWS, MOVERS, ENTRIES, END, FIRST + SPAN * ENTRIES>(rows, width, f);
}

// Calls f(i, j) on the runs of FULL_RUN positions that a thread fetches.
template <int ROWS, int MOVERS, class F> __device__ __forceinline__ void each_fetched_run(F f) {
  each_run<ROWS, MOVERS, FULL_RUN<real>, FETCHED_WIDTH>({}, FETCHED_WIDTH, [&](int i, int j, real*) { f(i, j); });
}

// Starts to copy ROWS rows from `first` on. Those from `end` on are zeros. Each arrives shifted by panel.shift.
template <int ROWS, int MOVERS> __device__ __forceinline__ void fetch_rows(Row* to, PanelView panel, int first, int end) {
  each_run<ROWS, MOVERS, FULL_RUN<real>, FETCHED_WIDTH>(panel.from_row(first), FETCHED_WIDTH, [&](int i, int j, const real* from) {
    if constexpr (RUN == 1) fetch_run_around<THROUGH_L1>(&to[i][j], from, i < end - first ? panel.width - j : NO_ROW);
    else copy_async<16>(&to[i][j], from, i < end - first && j < panel.width);
  });
}

// Copies rows back, which are not shifted, but for the first `skipped`.
template <int ROWS, int MOVERS> __device__ __forceinline__ void flush_rows(const Row* from, PanelView panel, int first, int end, int skipped = 0) {
  each_run<ROWS, MOVERS, RUN, WIDTH>(panel.from_row(first), panel.width, [&](int i, int j, real* to) {
    const Run run = *reinterpret_cast<const Run*>(&from[i][j]);
    if (skipped <= i && i < end - first) *reinterpret_cast<Run*>(to) = run;
  });
}
