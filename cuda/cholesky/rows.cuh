// Moves a panel's rows between global and shared memory, in runs of adjacent entries that take one instruction each.
//
// A row that does not start on 16 bytes is fetched in the aligned runs that cover it. So it arrives shifted: its entry j is
// at position j + shift, and it reaches into its padding. The positions before the shift get what lies before the row.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN, SKIPS_L1.
#pragma once
#include "cholesky/square.cuh"
#include "lib/matrix.cuh"
#include "ptx/async_copy.cuh"

using Row = real[PADDED_WIDTH];
using Run = Vector<real, RUN>;
constexpr int FULL_RUN = 16 / sizeof(real);

// How many entries lie between the start of an aligned run and this one.
__device__ __forceinline__ int shift_of(const real* entry) { return unsigned(reinterpret_cast<unsigned long long>(entry) / sizeof(real)) % FULL_RUN; }

// A panel in global memory. Columns past its width are fetched as zeros.
struct PanelView {
  real* data;
  long long row_stride;
  int width;

  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * row_stride + j]; }
  __device__ __forceinline__ PanelView from_row(int i) const { return {data + i * row_stride, row_stride, width}; }

  // The position at which row i starts in shared memory. It is the same every four rows.
  __device__ __forceinline__ int shift(int i) const { return RUN == 1 ? shift_of(data + (i & 3) * int(row_stride & 3)) : 0; }
};

__host__ __device__ constexpr int power_of_two_within(int n) { return n < 2 ? 1 : 2 * power_of_two_within(n / 2); }

// Calls f(i, j, &rows(i, j)) on the runs of ENTRIES that a thread moves, from column FIRST up to `width`.
// MOVERS threads share ROWS rows. The columns are cut into spans of a power of two runs, so that no thread has to divide.
template <int ROWS, int MOVERS, int ENTRIES, int FIRST = 0, class F> __device__ __forceinline__ void each_run(PanelView rows, int width, F f) {
  constexpr int RUNS_LEFT = (WIDTH - FIRST) / ENTRIES;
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
  if constexpr (SPAN < RUNS_LEFT) each_run<ROWS, MOVERS, ENTRIES, FIRST + SPAN * ENTRIES>(rows, width, f);
}

// Starts to copy `count` rows that may be unaligned, and zeros for the rest of ROWS. The L1 cache, unless it is skipped,
// spares adjacent runs from fetching their sector twice. The run in which a row ends comes an entry at a time, so that
// nothing past that end is read.
template <int ROWS, int MOVERS> __device__ __forceinline__ void fetch_shifted(Row* to, PanelView rows, int count) {
  const auto last_run = [&](int shift) { return (shift + rows.width) & -FULL_RUN; };
  each_run<ROWS, MOVERS, FULL_RUN>(rows, WIDTH, [&](int i, int j, const real* from) {
    const int shift = shift_of(from);
    if (j != last_run(shift)) copy_async<16, SKIPS_L1>(&to[i][j], from - shift, i < count && j < last_run(shift));
  });
#pragma unroll 1
  for (unsigned entry = fresh_thread_index() % MOVERS; entry < ROWS * FULL_RUN; entry += MOVERS) {
    const int i = entry / FULL_RUN, e = entry % FULL_RUN;
    const real* row = &rows(i, 0);
    const int shift = shift_of(row), position = last_run(shift) + e;
    copy_async<sizeof(real)>(&to[i][position], row + position - shift, i < count && position - shift < rows.width);
    if (position < WIDTH) to[i][WIDTH + e] = 0;
  }
}

// Starts to copy ROWS rows from `first` on. Those from `end` on are zeros. Each arrives shifted by panel.shift.
template <int ROWS, int MOVERS> __device__ __forceinline__ void fetch_rows(Row* to, PanelView panel, int first, int end) {
  const auto fetch = [&](int i, int j, const real* from) { copy_async<16>(&to[i][j], from, i < end - first && j < panel.width); };
  if constexpr (RUN == 1) fetch_shifted<ROWS, MOVERS>(to, panel.from_row(first), end - first);
  else each_run<ROWS, MOVERS, RUN>(panel.from_row(first), WIDTH, fetch);
}

// Copies rows back, which are not shifted, but for the first `skipped`.
template <int ROWS, int MOVERS> __device__ __forceinline__ void flush_rows(const Row* from, PanelView panel, int first, int end, int skipped = 0) {
  each_run<ROWS, MOVERS, RUN>(panel.from_row(first), panel.width, [&](int i, int j, real* to) {
    const Run run = *reinterpret_cast<const Run*>(&from[i][j]);
    if (skipped <= i && i < end - first) *reinterpret_cast<Run*>(to) = run;
  });
}
