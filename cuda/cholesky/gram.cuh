// The Gram matrix G = PᵀP of a panel, in float64 on the tensor cores:
//
//   for each row x of P, and each i ≤ j:  G[i][j] += x[i]·x[j]
//
// The block streams its rows through shared memory in chunks of GRAM_ROWS, with one barrier for each. G's upper
// triangle is cut into pieces of 16×8: a band of 16 rows by a block of 8 columns. They may be too many for one
// warp's registers, so they are dealt into parts. A warp takes one part of the pieces, and one slice of each chunk.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, BLOCKS_PER_SM.
#pragma once
#include "cholesky/block_group.cuh"
#include "cholesky/rows.cuh"

constexpr int GRAM_ROWS = 64;
constexpr int GRAM_BUFFERS = 3;  // the chunks that shared memory holds
constexpr int BLOCKS_OF_8 = WIDTH / 8;

// Pieces are numbered along the bands, each of which starts on the diagonal, at block 2·band.
__host__ __device__ constexpr int piece_index(int band, int block) { return band * (BLOCKS_OF_8 - band - 1) + block; }
constexpr int PIECES = piece_index(CELLS - 1, BLOCKS_OF_8 - 1) + 1;

// A piece takes 8 registers, and a warp has room for 10 pieces, or twice as many if its block is alone.
__host__ __device__ constexpr int parts_for(int pieces) {
  if (pieces <= 6) return 1;
  if (pieces <= 40 / BLOCKS_PER_SM) return 2;
  return 4;
}
constexpr int PARTS = parts_for(PIECES);
constexpr int PART_PIECES = (PIECES + PARTS - 1) / PARTS;
constexpr int SLICES = WARPS / PARTS, SLICE_ROWS = GRAM_ROWS / SLICES;

union GramMemory {
  alignas(16) Row buffers[GRAM_BUFFERS][GRAM_ROWS];
  double sums[SLICES][PARTS * PART_PIECES][SIDE][8];
};

// Adds a slice's rows, four at a time, to the pieces of a part. Registers take only constant indices, so each part
// has its own code; `part` is PART or a later one. `shifts` are those of the lane's even and odd rows.
template <int PART = 0> __device__ __forceinline__ void add_rows(Piece (&pieces)[PART_PIECES], const Row* rows, const int (&shifts)[2], int part) {
  if constexpr (PART + 1 < PARTS)
    if (part != PART) return add_rows<PART + 1>(pieces, rows, shifts, part);
#pragma unroll
  for (int step = 0; step < SLICE_ROWS / 4; step++) {
    // Of eight rows, one step takes the even ones and the next the odd ones. The lane's entries serve as both operands.
    const real* row = rows[step / 2 * 8 + threadIdx.x % 4 * 2 + step % 2] + shifts[step % 2] + threadIdx.x % WARP / 4;
    double x[2 * CELLS] = {};
#pragma unroll
    for (int block = 0; block < BLOCKS_OF_8; block++) x[block] = row[8 * block];
#pragma unroll
    for (int band = 0; band < CELLS; band++)
#pragma unroll
      for (int block = 2 * band; block < BLOCKS_OF_8; block++) {
        const int piece = piece_index(band, block);
        if (piece / PART_PIECES == PART) mma_float64(pieces[piece % PART_PIECES].at, x[2 * band], x[2 * band + 1], x[block]);
      }
  }
}

// Adds up the slices' pieces through shared memory, into each thread's upper cells.
__device__ __forceinline__ void join_slices(double (&g)[UPPER_CELLS], const Piece (&pieces)[PART_PIECES], GramMemory& memory, int part, int slice) {
  __syncthreads();
#pragma unroll
  for (int p = 0; p < PART_PIECES; p++) {
    double2* pairs = reinterpret_cast<double2*>(memory.sums[slice][part * PART_PIECES + p]) + threadIdx.x % WARP;
    pairs[0] = make_double2(pieces[p].at[0], pieces[p].at[1]);
    pairs[WARP] = make_double2(pieces[p].at[2], pieces[p].at[3]);
  }
  __syncthreads();
  each_upper([&](int i, int j, int cell) {
    g[cell] = 0;
#pragma unroll
    for (int other = 0; other < SLICES; other++)
      if (j < WIDTH) g[cell] += memory.sums[other][piece_index(i / SIDE, j / 8)][i % SIDE][j % 8];
  });
  __syncthreads();
}

// The Gram matrix of a block's rows takes three calls, between which other loads can be started.
class Gram {
 public:
  // Starts the first copies.
  __device__ __forceinline__ Gram(PanelView panel, const BlockGroup& group, GramMemory& memory) : panel(panel), group(group), memory(memory) {
#pragma unroll 1
    for (int chunk = 0; chunk < GRAM_BUFFERS - 1; chunk++) fetch(chunk);
  }

  // Calls visit(rows, first row) on each chunk before it is added. A visit that changes the rows must end with a barrier.
  template <class Visit> __device__ __forceinline__ void add_chunks(Visit visit) {
    const int chunks = (group.end_row - group.first_row + GRAM_ROWS - 1) / GRAM_ROWS;
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk++) {
      Row* rows = memory.buffers[chunk % GRAM_BUFFERS];
      await_copies<GRAM_BUFFERS - 2>();
      __syncthreads();  // this chunk has arrived, and the previous one's buffer is free
      fetch(chunk + GRAM_BUFFERS - 1);
      visit(rows, group.first_row + chunk * GRAM_ROWS);
      const int even_row = threadIdx.x % 4 * 2;  // chunks and slices start at multiples of four rows
      add_rows(pieces, rows + slice() * SLICE_ROWS, {panel.shift(even_row), panel.shift(even_row + 1)}, part());
    }
  }

  // Leaves the sums in each thread's upper cells.
  __device__ __forceinline__ void finish(double (&g)[UPPER_CELLS]) { join_slices(g, pieces, memory, part(), slice()); }

 private:
  // Starts to copy a chunk, if the block has as many.
  __device__ __forceinline__ void fetch(int chunk) {
    const int first = group.first_row + chunk * GRAM_ROWS;
    if (first < group.end_row) fetch_rows<GRAM_ROWS, THREADS>(memory.buffers[chunk % GRAM_BUFFERS], panel, first, group.end_row);
    commit_copies();
  }

  static __device__ __forceinline__ int part() { return threadIdx.x / WARP / SLICES; }
  static __device__ __forceinline__ int slice() { return threadIdx.x / WARP % SLICES; }

  const PanelView panel;
  const BlockGroup& group;
  GramMemory& memory;
  Piece pieces[PART_PIECES];
};
