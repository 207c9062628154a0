// streamed-update: one pass over the trailing columns finishes one panel's update and starts the next.
//
// A panel's reflectors multiply to I − V·T·Vᵀ, so the trailing columns C take the update C −= V·W, with the
// weights W = Tᵀ·(VᵀC). Done plainly, that reads C twice, and memory is the bound. A sweep applies one panel
// (V, W) and, while the entries are still in registers, projects them on the next (V', T'). For one column c:
//
//   y = 0
//   for each row i:
//     x = c[i]                      load
//     x −= Σ_k V[i][k]·w[k]         apply
//     c[i] = x
//     y[k] += V'[i][k]·x, all k     project
//   w = T'ᵀ·y                       finish: the weights that the next sweep applies
//
// The kernel does that for a strip of columns in each warp (strip.cuh), and a chunk of 32 rows at a time. The
// block's warps share the chunks of V and V', which are fetched BUFFERS − 1 chunks ahead. One barrier a chunk
// says that this chunk has arrived, and that the previous one's buffer is free. When matrices are few, several
// blocks split the rows, and add their sums y when they finish.
//
// C is held scaled, each column by a power of two (lib/scaling.cuh), so that 16-bit terms can represent it.
// Limits: float32, and panels of 64 columns.
//
// -D parameters:
//   APPLY_MODE     the arithmetic of V·W: fp32, or a mode of lib/split.cuh
//   PROJECT_MODE   the same for V'ᵀC
//   MODE           how V and V' are packed (lib/packed.cuh): in terms that serve both products, or else in fp32
//   APPLY          1 to apply a panel; 0 in the first sweep
//   PROJECT        1 to project on a panel; 0 in the last sweep
//   FORMS_Q        1 if C is Q, which starts as the identity; 0 if C is the matrix being factored
//   MEASURES       1 if the first sweep also finds the columns' scales, which saves a pass over the input
//   RUN            the adjacent entries that one instruction moves: 4 if the rows are aligned, or else 1
//   WARPS          the warps of a block
//   TILES          the width of a strip, in tiles of 16 columns: 1 or 2
//   BUFFERS        the chunks that shared memory holds
//   BLOCKS_PER_SM  the blocks that must fit on a multiprocessor, which bounds the registers
#include "sweep/finish.cuh"
#include "sweep/load.cuh"

// Stores finished entries, which leave in their own units: rows of R, or any rows of Q.
__device__ __forceinline__ void write_unscaled(Window& window, Strip<CHUNK_BLOCKS> c, const Sweep& s, const Share& share, ColumnScales scales) {
  int peak = 0;
  each_entry(c, [&](float& x, int, int k) {
    x = Power(-scales.exponent(k))(x);
    peak = max(peak, magnitude_key(x));
  });
  if (!FORMS_Q && !is_finite_key(peak)) atomicOr(s.scales.status + share.matrix, STATUS_OVERFLOW);
  window.write(c);
}

// The apply phase: C −= V·W for the chunk that starts at `row`, which then goes back to global memory.
__device__ __forceinline__ void apply(Strip<CHUNK_BLOCKS>& c, const Weights& weights, Chunk& chunk, int row, const Sweep& s, const Share& share,
                                      ColumnScales scales) {
  apply_chunk<APPLY_MODE, MODE>(c, weights, chunk.v[APPLIED_V]);

  Window& window = chunk.windows[share.warp];
  const bool rows_of_r = row < s.apply_row + PACKED_WIDTH;
  if (FORMS_Q || rows_of_r) write_unscaled(window, c, s, share, scales);
  else window.write(c);
  __syncwarp();
  float* to = &s.to(share.matrix, row + Window::row(), share.column + Window::column());
  window.flush(to, s.to.row_stride, share.lane_copies ? s.m - row : 0);
}

// The project phase: Y += V'ᵀ·C for one chunk.
__device__ __forceinline__ void project(Projection& y, const Strip<CHUNK_BLOCKS>& c, const Chunk& chunk) {
  project_chunk<PROJECT_MODE, MODE>(y, split_strip<PROJECT_MODE, CHUNK_BLOCKS>(c), chunk.v[PROJECTED_V]);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) sweep(const Sweep s) {
  Shared& shared = *shared_memory<Shared>();
  const Share share(s);
  const int chunks = share.chunks;
  const bool applies = APPLY && share.has_columns && share.column >= s.apply_row;  // Q's earlier columns are not touched

  unsigned* t = shared.buffer(chunks).t;  // T' follows the last chunk through the buffers
#pragma unroll 1
  for (int chunk = 0; chunk < BUFFERS - 1; chunk++) fetch_ahead(shared, t, chunk, s, share);
  const ColumnScales scales = load_scales(shared, s, share);
  Weights weights{};
  if (applies) load_weights(weights, s, share);

  Projection y{};
  int peaks[LANE_COLUMNS] = {};  // with MEASURES: the largest magnitude_key so far in each of the lane's columns
#pragma unroll 1
  for (int chunk = 0; chunk < chunks; chunk++) {
    await_copies<BUFFERS - 2>();  // this thread's part of this chunk has arrived,
    __syncthreads();              // and so has everyone's
    fetch_ahead(shared, t, chunk + BUFFERS - 1, s, share);
    if (!share.has_columns) continue;

    const int row = share.first_row + chunk * CHUNK_ROWS;
    Chunk& fetched = shared.buffer(chunk).chunk;
    Strip<CHUNK_BLOCKS> c = load(fetched, row, s, share, scales);
    if (MEASURES) measure_and_scale(c, y, peaks, s.scales.target);
    if (applies && row >= s.apply_row) apply(c, weights, fetched, row, s, share, scales);
    if (PROJECT && row >= s.project_row) project(y, c, fetched);
  }
  if constexpr (PROJECT) finish(y, peaks, t, s, share);
}
