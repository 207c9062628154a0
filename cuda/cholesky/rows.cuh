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

  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * row_stride + j]; }
};

__host__ __device__ constexpr int power_of_two_within(int n) { return n < 2 ? 1 : 2 * power_of_two_within(n / 2); }

// Calls f(i, j) on the runs that a thread moves, from column FIRST on, when MOVERS threads share ROWS rows.
// The columns are cut into spans of a power of two runs, so that no thread has to divide.
template <int ROWS, int MOVERS, int FIRST = 0, class F> __device__ __forceinline__ void each_run(F f) {
  constexpr int RUNS_LEFT = (WIDTH - FIRST) / RUN;
  constexpr int SPAN = power_of_two_within(RUNS_LEFT < MOVERS ? RUNS_LEFT : MOVERS);
  constexpr int ROWS_AT_ONCE = MOVERS / SPAN;
  const int row = threadIdx.x % MOVERS / SPAN;
#pragma unroll
  for (int i = 0; i < ROWS; i += ROWS_AT_ONCE)
    if (ROWS_AT_ONCE <= ROWS || row < ROWS) f(i + row, FIRST + int(threadIdx.x % SPAN) * RUN);
  if constexpr (SPAN < RUNS_LEFT) each_run<ROWS, MOVERS, FIRST + SPAN * RUN>(f);
}

// Starts to copy ROWS rows from `first` on. Those from `end` on are zeros.
template <int ROWS, int MOVERS> __device__ __forceinline__ void fetch_rows(Row* to, PanelView panel, int first, int end) {
  const real* from = &panel(first, 0);
  each_run<ROWS, MOVERS>(
      [&](int i, int j) { copy_async<sizeof(Run)>(&to[i][j], from + i * panel.row_stride + j, i < end - first && j < panel.width); });
}

// Copies rows back. Each thread reads the entries that it would fetch, so it can fetch again without a barrier.
template <int ROWS, int MOVERS> __device__ __forceinline__ void flush_rows(const Row* from, PanelView panel, int first, int end) {
  real* to = &panel(first, 0);
  if (end - first >= ROWS && panel.width == WIDTH) {  // the usual case, without a branch for each run
    each_run<ROWS, MOVERS>(
        [&](int i, int j) { *reinterpret_cast<Run*>(to + i * panel.row_stride + j) = *reinterpret_cast<const Run*>(&from[i][j]); });
    return;
  }
  each_run<ROWS, MOVERS>([&](int i, int j) {
    const Run run = *reinterpret_cast<const Run*>(&from[i][j]);
    if (i < end - first && j < panel.width) *reinterpret_cast<Run*>(to + i * panel.row_stride + j) = run;
  });
}
