// A sweep's arguments, its shared memory, and how its work is shared among blocks and warps.
//
// The columns are cut into bands, of one strip for each warp of a block. The rows are cut into splits.
// A block takes one split of one band of one matrix.
//
// -D parameters (see sweep.cu): MODE, APPLY_MODE, APPLY, PROJECT, MEASURES, WARPS, BUFFERS.
#pragma once
#include "lib/scaling.cuh"
#include "sweep/strip_fp32.cuh"
#include "sweep/strip_memory.cuh"

static_assert(APPLY || PROJECT, "a sweep has a panel");
static_assert(!(MEASURES && APPLY), "only the first sweep measures");
constexpr int THREADS = WARPS * WARP;

struct Sweep {
  Batch<float> from, to;           // C, before and after
  PackedPanel applied, projected;  // V; and V' with T'
  uint4* w;                        // [matrix][tile][word][lane]: W, as Weights lie in registers
  float4* partial;                 // [block][word][thread]: each split's part of Y
  int* arrivals;                   // [matrix][band]: the splits that have finished; zero between launches
  Scales scales;
  int m;                         // C's height
  int first_column, end_column;  // the columns to sweep
  int apply_row, project_row;    // the first row of V, and of V'
  int first_row;                 // the earlier of those
  int split_rows, splits, bands;
  int w_tiles;      // the tiles that `w` has for each matrix
  int reads_input;  // 1 if `from` is not yet scaled
  int known;        // with FORMS_Q: C is the identity in the rows and columns before this, and is not read there
};

using Projection = Strip<WIDTH_BLOCKS>;             // Y = V'ᵀ·C, for a strip
using Weights = Operand<WIDTH_BLOCKS, APPLY_MODE>;  // W, for a strip

// What a block needs for one chunk of rows. A sweep with one panel has room for only that one.
constexpr int APPLIED_V = 0;
constexpr int PROJECTED_V = APPLY && PROJECT ? 1 : 0;
struct Chunk {
  alignas(128) unsigned v[APPLY + PROJECT][CHUNK_WORDS];
  Window windows[WARPS];  // C
};

union Buffer {
  Chunk chunk;
  unsigned t[T_WORDS];
};

struct Shared {
  Buffer buffers[BUFFERS];
  int exponents[WARPS][WARP];  // of the scale of each strip's columns

  // The chunks take the buffers in turn.
  __device__ __forceinline__ Buffer& buffer(int chunk) { return buffers[chunk % BUFFERS]; }
};

// One warp's share of the work.
struct Share {
  int warp, band, split;
  long long matrix;
  int column, first_row;  // where its strip starts
  int chunks;             // how far down it goes
  bool has_columns;       // false if the strip lies past the last column; the warp then only helps to fetch V
  bool lane_copies;       // whether the columns that this lane copies through the Window exist

  // Blocks are numbered by matrix, then split, then band, so that those that read the same rows of V run together.
  __device__ __forceinline__ explicit Share(const Sweep& s) {
    warp = threadIdx.x / WARP;
    band = blockIdx.x % s.bands;
    split = blockIdx.x / s.bands % s.splits;
    matrix = blockIdx.x / s.bands / s.splits;
    column = s.first_column + (band * WARPS + warp) * STRIP_COLUMNS;
    first_row = s.first_row + split * s.split_rows;
    chunks = (min(s.split_rows, s.m - first_row) + CHUNK_ROWS - 1) / CHUNK_ROWS;
    has_columns = column < s.end_column;
    lane_copies = column + Window::column() < s.end_column;
  }
};

// Calls f(four registers, their place in global memory) on each part of a strip's W.
template <class F> __device__ __forceinline__ void each_weight(Weights& w, const Sweep& s, const Share& share, F f) {
  constexpr int STEPS = Weights::STEPS;
  constexpr int TILE_PARTS = APPLY_MODE::TERMS * STEPS;
  uint4* stored = s.w + (share.matrix * s.w_tiles + share.column / 16) * (TILE_PARTS * WARP) + threadIdx.x % WARP;
#pragma unroll
  for (int part = 0; part < TILES * TILE_PARTS; part++) {
    const int tile = part / TILE_PARTS, term = part / STEPS % APPLY_MODE::TERMS, step = part % STEPS;
    f(w.at[term][tile][step], stored[part * WARP]);
  }
}
