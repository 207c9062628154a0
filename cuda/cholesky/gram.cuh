// The Gram matrix PᵀP of a panel, in float64 on the tensor cores.
//
// The block streams its rows through shared memory, GRAM_ROWS at a time, with one barrier for each.
// A warp takes a few of those rows, and two bands of 16 rows of the result's upper triangle.
#pragma once
#include "cholesky/square.cuh"
#include "lib/matrix.cuh"
#include "ptx/async_copy.cuh"

constexpr int GRAM_ROWS = 64, GRAM_DEPTH = 3;
using Row = real[PADDED_WIDTH];

// A panel in global memory. Columns past its width read as zeros.
struct PanelView {
  real* data;
  long long row_stride;
  int width;

  __device__ __forceinline__ real& operator()(int i, int j) const { return data[i * row_stride + j]; }
};

// Calls f(i, j) on the runs of RUN entries that a thread copies, when GROUP threads share ROWS rows.
template <int ROWS, int GROUP, class F> __device__ __forceinline__ void each_run(F f) {
  constexpr int PER_ROW = WIDTH / RUN;
#pragma unroll
  for (int run = 0; run < ROWS * PER_ROW; run += GROUP) {
    if constexpr (GROUP >= PER_ROW) f(run / PER_ROW + int(threadIdx.x % GROUP) / PER_ROW, int(threadIdx.x % PER_ROW) * RUN);
    else f(run / PER_ROW, (run % PER_ROW + int(threadIdx.x % GROUP)) * RUN);
  }
}

// Starts to copy ROWS rows from `first` on. Those from `end` on are zeros.
template <int ROWS, int GROUP> __device__ __forceinline__ void fetch_rows(Row* to, PanelView panel, int first, int end) {
  each_run<ROWS, GROUP>([&](int i, int j) {
    copy_async<sizeof(real) * RUN>(&to[i][j], &panel(first, 0) + i * panel.row_stride + j, i < end - first && j < panel.width);
  });
}

constexpr int BAND_PAIRS = CELLS / 2, ROW_GROUPS = WARPS / BAND_PAIRS, BLOCKS_OF_8 = WIDTH / 8;
using Bands = Piece[BLOCKS_OF_8 + 2];

// Calls f(piece, band, block of 8 columns) on the pieces of bands PAIR and CELLS−1−PAIR.
template <int PAIR, class F> __device__ __forceinline__ void each_piece(Bands& pieces, F f) {
  constexpr int UPPER = BLOCKS_OF_8 - 2 * PAIR;
#pragma unroll
  for (int p = 0; p < BLOCKS_OF_8 + 2; p++) f(pieces[p], p < UPPER ? PAIR : CELLS - 1 - PAIR, p < UPPER ? 2 * PAIR + p : p - 2);
}

template <int PAIR> __device__ __forceinline__ void add_rows(Bands& pieces, const Row* rows) {
#pragma unroll
  for (int step = 0; step < GRAM_ROWS / ROW_GROUPS / 4; step++) {
    const real* row = rows[step / 2 * 8 + threadIdx.x % 4 * 2 + step % 2] + threadIdx.x % WARP / 4;
    double x[BLOCKS_OF_8];
#pragma unroll
    for (int block = 2 * PAIR; block < BLOCKS_OF_8; block++) x[block] = row[8 * block];
    each_piece<PAIR>(pieces, [&](Piece& piece, int band, int block) { mma_float64(piece.at, x[2 * band], x[2 * band + 1], x[block]); });
  }
}

// The block's share of the Gram matrix, in each thread's upper cells. `stages` holds GRAM_DEPTH·GRAM_ROWS
// rows and then two squares. Each thread calls adjust(rows, first) when its own copies have arrived,
// and visit(rows, first) when everyone's have.
template <class Adjust, class Visit>
__device__ __forceinline__ void gram(double (&g)[UPPER_CELLS], PanelView panel, const Crew& crew, Row* stages, Adjust adjust, Visit visit) {
  const int warp = threadIdx.x / WARP, pair = warp / ROW_GROUPS, group = warp % ROW_GROUPS;
  const int chunks = (crew.end_row - crew.first_row + GRAM_ROWS - 1) / GRAM_ROWS;
  const auto fetch = [&](int chunk) {
    if (chunk < chunks) fetch_rows<GRAM_ROWS, THREADS>(stages + chunk % GRAM_DEPTH * GRAM_ROWS, panel, crew.first_row + chunk * GRAM_ROWS, crew.end_row);
    commit_copies();
  };
#pragma unroll 1
  for (int chunk = 0; chunk < GRAM_DEPTH - 1; chunk++) fetch(chunk);
  Bands pieces;
#pragma unroll 1
  for (int chunk = 0; chunk < chunks; chunk++) {
    Row* rows = stages + chunk % GRAM_DEPTH * GRAM_ROWS;
    await_copies<GRAM_DEPTH - 2>();
    adjust(rows, crew.first_row + chunk * GRAM_ROWS);
    __syncthreads();
    fetch(chunk + GRAM_DEPTH - 1);
    visit(rows, crew.first_row + chunk * GRAM_ROWS);
    rows += group * (GRAM_ROWS / ROW_GROUPS);
    if (pair == 0) add_rows<0>(pieces, rows);
    else add_rows<BAND_PAIRS - 1>(pieces, rows);
  }

  // The groups of rows add themselves into two squares, two groups at a time.
  Square* sums = reinterpret_cast<Square*>(stages);
#pragma unroll 1
  for (int round = 0; round < ROW_GROUPS / 2; round++) {
    __syncthreads();
    if (group / 2 != round) continue;
    const auto add = [&](Piece& piece, int band, int block) {
      double* corner = &sums[group % 2][SIDE * band][8 * block];
      if (round > 0) {
        const double2 upper = Piece::pair(corner, 0), lower = Piece::pair(corner, 1);
        piece.at[0] += upper.x, piece.at[1] += upper.y, piece.at[2] += lower.x, piece.at[3] += lower.y;
      }
      piece.store(corner);
    };
    if (pair == 0) each_piece<0>(pieces, add);
    else each_piece<BAND_PAIRS - 1>(pieces, add);
  }
  __syncthreads();
  each_upper([&](int i, int j, int cell) { g[cell] = sums[0][i][j] + sums[1][i][j]; });
  __syncthreads();
}
