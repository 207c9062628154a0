// Q and R of a small matrix from its H and tau, in one launch.
//
// Q grows in the registers of one team (tile/tile.cuh): it starts as the identity, and takes the
// reflectors last to first, so reflector j touches only the rows and columns from j on. All reflectors
// are known, and wait in shared memory behind the kernel's only barrier.
// Limits: it is compiled for one shape of Q, TILE_ROWS × TILE_COLUMNS.
#include "tile/tile.cuh"
#include "ptx/basic.cuh"

struct Shared {
  alignas(16) real v[TILE_REFLECTORS][COLUMN_STRIDE + (ROW_LANES > 1 ? PER_VECTOR : 0)];
  real tau[TILE_REFLECTORS];
};

template <int S> __device__ __forceinline__ void apply_down_from(real (&q)[COLUMNS][ROWS], const Shared& shared, Seat seat, int reflectors) {
  constexpr int R0 = Stage<S>::R0, C0 = Stage<S>::C0;
#pragma unroll 1
  for (int j = min(Stage<S>::END, reflectors) - 1; j >= Stage<S>::FIRST; j--) {
    real v[ROWS];
    read_column<R0>(v, shared.v[j] + seat.lane * LANE_STRIDE);
    real w[COLUMNS];
#pragma unroll
    for (int c = C0; c < COLUMNS; c++) w[c] = shared.tau[j] * column_dot<R0>(v, q[c]);
#pragma unroll
    for (int c = C0; c < COLUMNS; c++)
#pragma unroll
      for (int r = R0; r < ROWS; r++) q[c][r] = fma(-w[c], v[r], q[c][r]);
  }
  if constexpr (S > 0) apply_down_from<S - 1>(q, shared, seat, reflectors);
}

// H has this many reflectors. Unless its pointer is null, R gets as many columns, and a row for each of Q's columns.
// Q or R may be H itself, since each thread reads and writes the same entries.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    register_tile_q(Batch<real> h, Batch<real> tau, Batch<real> q_out, Batch<real> r_out, int batch, int reflectors) {
  const Seat seat;
  Shared& shared = shared_memory<Shared>()[seat.team];
  const bool spare = TEAMS > 1 && seat.matrix >= batch;  // keeps step with its warp, on zeros
  const auto in_h = [&](int c) { return seat.has_column(c) && seat.column(c) < reflectors; };

  real q[COLUMNS][ROWS] = {};  // holds H at first
  if (!spare) {
    seat.each_entry(h.row(seat.matrix, 0), h.row_stride, [&](int r, int c, real& entry) { if (in_h(c)) q[c][r] = entry; });
    if (r_out.data)
      seat.each_entry(r_out.row(seat.matrix, 0), r_out.row_stride, [&](int r, int c, real& entry) {
        if (in_h(c) && (TILE_ROWS <= TILE_COLUMNS || seat.row(r) < TILE_COLUMNS)) entry = seat.is_below(r, c) ? real(0) : q[c][r];
      });
  }
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = seat.column(c);
    real v[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const real identity = seat.is_below(r, c, 0) && !seat.is_below(r, c);
      v[r] = seat.is_below(r, c) ? q[c][r] : identity;
      q[c][r] = identity;
    }
    if (in_h(c)) {
      write_column<0>(shared.v[j] + seat.lane * LANE_STRIDE, v);
      if (seat.lane == 0) shared.tau[j] = spare ? real(0) : tau(seat.matrix, 0, j);
    }
  }
  sync_team();

  apply_down_from<STAGES - 1>(q, shared, seat, reflectors);
  if (!spare) seat.each_entry(q_out.row(seat.matrix, 0), q_out.row_stride, [&](int r, int c, real& entry) { entry = q[c][r]; });
}
