// Q and R of a small matrix from its H and tau, in one launch.
//
// Q grows in the registers of one team (tile/tile.cuh): it starts as the identity, and takes the
// reflectors last to first, so reflector j touches only the rows and columns from j on. All reflectors
// are known, and wait in shared memory behind the kernel's only barrier.
// Limits: it is compiled for one shape of Q, TILE_ROWS × TILE_COLUMNS.
//
// -D parameters: those of tile/tile.cuh, and BLOCKS_PER_SM.
#include "ptx/basic.cuh"
#include "tile/tile.cuh"

struct Shared {
  alignas(16) real v[TILE_REFLECTORS][COLUMN_STRIDE + (ROW_LANES > 1 ? PER_PACKET : 0)];
  real tau[TILE_REFLECTORS];
};

template <int S> __device__ __forceinline__ void apply_down_from(real (&q)[COLUMNS][ROWS], const Shared& shared, TileThread thread, int reflectors) {
  constexpr int FIRST_ROW = Stage<S>::FIRST_ROW, PIVOT_COLUMN = Stage<S>::PIVOT_COLUMN;
#pragma unroll 1
  for (int j = min(Stage<S>::END, reflectors) - 1; j >= Stage<S>::FIRST; j--) {
    real v[ROWS];
    read_column<FIRST_ROW>(v, shared.v[j] + thread.row_lane * LANE_STRIDE);
    real w[COLUMNS];
#pragma unroll
    for (int c = PIVOT_COLUMN; c < COLUMNS; c++) w[c] = shared.tau[j] * column_dot<FIRST_ROW>(v, q[c]);
#pragma unroll
    for (int c = PIVOT_COLUMN; c < COLUMNS; c++)
#pragma unroll
      for (int r = FIRST_ROW; r < ROWS; r++) q[c][r] = fma(-w[c], v[r], q[c][r]);
  }
  if constexpr (S > 0) apply_down_from<S - 1>(q, shared, thread, reflectors);
}

// H has this many reflectors. Unless its pointer is null, R gets as many columns, and a row for each of Q's columns.
// Q or R may be H itself, since each thread reads and writes the same entries.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    register_tile_q(Batch<real> h, Batch<real> tau, Batch<real> q_out, Batch<real> r_out, int batch, int reflectors) {
  const TileThread thread;
  Shared& shared = shared_memory<Shared>()[thread.team];
  const bool spare = TEAMS > 1 && thread.matrix >= batch;  // keeps step with its warp, on zeros
  const auto in_h = [&](int c) { return thread.has_column(c) && thread.column(c) < reflectors; };

  real q[COLUMNS][ROWS] = {};  // holds H at first
  if (!spare) {
    thread.each_entry(h.row(thread.matrix, 0), h.row_stride, [&](int r, int c, real& entry) {
      if (in_h(c)) q[c][r] = entry;
    });
    if (r_out.data)
      thread.each_entry(r_out.row(thread.matrix, 0), r_out.row_stride, [&](int r, int c, real& entry) {
        if (in_h(c) && (TILE_ROWS <= TILE_COLUMNS || thread.row(r) < TILE_COLUMNS)) entry = thread.is_below(r, c) ? real(0) : q[c][r];
      });
  }
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = thread.column(c);
    real v[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const real identity = thread.is_on_or_below(r, c) && !thread.is_below(r, c);
      v[r] = thread.is_below(r, c) ? q[c][r] : identity;
      q[c][r] = identity;
    }
    if (in_h(c)) {
      write_column<0>(shared.v[j] + thread.row_lane * LANE_STRIDE, v);
      if (thread.row_lane == 0) shared.tau[j] = spare ? real(0) : tau(thread.matrix, 0, j);
    }
  }
  sync_team();

  apply_down_from<STAGES - 1>(q, shared, thread, reflectors);
  if (!spare) thread.each_entry(q_out.row(thread.matrix, 0), q_out.row_stride, [&](int r, int c, real& entry) { entry = q[c][r]; });
}
