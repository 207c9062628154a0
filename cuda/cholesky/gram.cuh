// The Gram matrix PᵀP of a panel, in float64 on the tensor cores.
//
// The block streams its rows through shared memory, GRAM_ROWS at a time, with one barrier for each.
// The result's upper triangle is cut into pieces of 16×8, numbered by bands of 16 rows. A warp takes
// one part of the pieces and one group of the rows.
#pragma once
#include "cholesky/crew.cuh"
#include "cholesky/rows.cuh"

constexpr int GRAM_ROWS = 64, GRAM_DEPTH = 3, BLOCKS_OF_8 = WIDTH / 8;

__host__ __device__ constexpr int piece_index(int band, int block) { return band * (BLOCKS_OF_8 - band - 1) + block; }
constexpr int PIECES = piece_index(CELLS - 1, BLOCKS_OF_8 - 1) + 1;
// A piece takes 8 registers.
constexpr int PARTS = PIECES <= 6 ? 1 : PIECES <= 20 ? 2 : 4;
constexpr int PART_PIECES = (PIECES + PARTS - 1) / PARTS, ROW_GROUPS = WARPS / PARTS;

union GramMemory {
  alignas(16) Row stages[GRAM_DEPTH][GRAM_ROWS];
  double sums[ROW_GROUPS][PARTS * PART_PIECES][SIDE][8];
};

// Adds a group's rows to the pieces of a part, which is PART or a later one.
template <int PART = 0> __device__ __forceinline__ void add_rows(Piece (&pieces)[PART_PIECES], const Row* rows, int part) {
  if constexpr (PART + 1 < PARTS)
    if (part != PART) return add_rows<PART + 1>(pieces, rows, part);
#pragma unroll
  for (int step = 0; step < GRAM_ROWS / ROW_GROUPS / 4; step++) {
    const real* row = rows[step / 2 * 8 + threadIdx.x % 4 * 2 + step % 2] + threadIdx.x % WARP / 4;
    double x[2 * CELLS] = {};
#pragma unroll
    for (int block = 0; block < BLOCKS_OF_8; block++) x[block] = row[8 * block];
#pragma unroll
    for (int band = 0; band < CELLS; band++)
#pragma unroll
      for (int block = 2 * band; block < BLOCKS_OF_8; block++)
        if (piece_index(band, block) / PART_PIECES == PART)
          mma_float64(pieces[piece_index(band, block) % PART_PIECES].at, x[2 * band], x[2 * band + 1], x[block]);
  }
}

// The block's share of the Gram matrix, in each thread's upper cells. Each thread calls adjust(rows, first)
// when its own copies have arrived, and visit(rows, first) when everyone's have.
template <class Adjust, class Visit>
__device__ __forceinline__ void gram(double (&g)[UPPER_CELLS], PanelView panel, const Crew& crew, GramMemory& memory, Adjust adjust, Visit visit) {
  const int warp = threadIdx.x / WARP, part = warp / ROW_GROUPS, group = warp % ROW_GROUPS;
  const int chunks = (crew.end_row - crew.first_row + GRAM_ROWS - 1) / GRAM_ROWS;
  const auto fetch = [&](int chunk) {
    if (chunk < chunks) fetch_rows<GRAM_ROWS, THREADS>(memory.stages[chunk % GRAM_DEPTH], panel, crew.first_row + chunk * GRAM_ROWS, crew.end_row);
    commit_copies();
  };
#pragma unroll 1
  for (int chunk = 0; chunk < GRAM_DEPTH - 1; chunk++) fetch(chunk);
  Piece pieces[PART_PIECES];
#pragma unroll 1
  for (int chunk = 0; chunk < chunks; chunk++) {
    Row* rows = memory.stages[chunk % GRAM_DEPTH];
    await_copies<GRAM_DEPTH - 2>();
    adjust(rows, crew.first_row + chunk * GRAM_ROWS);
    __syncthreads();
    fetch(chunk + GRAM_DEPTH - 1);
    visit(rows, crew.first_row + chunk * GRAM_ROWS);
    add_rows(pieces, rows + group * (GRAM_ROWS / ROW_GROUPS), part);
  }

  __syncthreads();
#pragma unroll
  for (int p = 0; p < PART_PIECES; p++) {
    double2* pairs = reinterpret_cast<double2*>(memory.sums[group][part * PART_PIECES + p]) + threadIdx.x % WARP;
    pairs[0] = make_double2(pieces[p].at[0], pieces[p].at[1]);
    pairs[WARP] = make_double2(pieces[p].at[2], pieces[p].at[3]);
  }
  __syncthreads();
  each_upper([&](int i, int j, int cell) {
    g[cell] = 0;
#pragma unroll
    for (int other = 0; other < ROW_GROUPS; other++)
      if (j < WIDTH) g[cell] += memory.sums[other][piece_index(i / SIDE, j / 8)][i % SIDE][j % 8];
  });
  __syncthreads();
}
