// Q and R of a small matrix from its H and tau, in one launch.
//
// Q grows in the registers of one team (lib/tile.cuh): it starts as the identity, and takes the
// reflectors last to first, so reflector j touches only the rows and columns from j on. All reflectors
// are known, and wait in shared memory behind the kernel's only barrier.
// Limits: m ≤ TILE_ROWS, and Q has at most TILE_COLUMNS columns.
#include "lib/tile.cuh"
#include "ptx/basic.cuh"

struct Shared {
  alignas(16) real v[TILE_REFLECTORS][COLUMN_STRIDE + (ROW_LANES > 1 ? PER_VECTOR : 0)];
  real tau[TILE_REFLECTORS];
};

template <int S> __device__ __forceinline__ void apply_down_from(real (&q)[COLUMNS][ROWS], const Shared& shared, Seat seat, int reflectors) {
  constexpr int R0 = S * STAGE / ROW_LANES, C0 = (S * STAGE + SHIFT) / COLUMN_GROUPS;
#pragma unroll 1
  for (int j = min((S + 1) * STAGE, reflectors) - 1; j >= S * STAGE; j--) {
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

// H is m×n and Q is m×q_columns. Unless its pointer is null, R gets its first min(m, n) columns.
extern "C" __global__ void __launch_bounds__(THREADS)
    register_tile_q(Batch<real> h, Batch<real> tau, Batch<real> q_out, Batch<real> r_out, int batch, int m, int n, int q_columns) {
  const Seat seat;
  Shared& shared = shared_memory<Shared>()[seat.team];
  const int reflectors = min(m, n);
  if (seat.matrix >= batch) m = 0;  // a spare team keeps step with its warp, on zeros

  real q[COLUMNS][ROWS];  // holds H at first
#pragma unroll
  for (int r = 0; r < ROWS; r++)
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
      q[c][r] = seat.row(r) < m && seat.holds(c, reflectors) ? h(seat.matrix, seat.row(r), seat.column(c)) : real(0);
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = seat.column(c);
    real v[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const int i = seat.row(r);
      if (r_out.data && i < min(m, q_columns) && seat.holds(c, reflectors)) r_out(seat.matrix, i, j) = i <= j ? q[c][r] : real(0);
      v[r] = i > j ? q[c][r] : real(i == j);
      q[c][r] = real(i == j);
    }
    if (seat.holds(c, reflectors)) {
      write_column<0>(shared.v[j] + seat.lane * LANE_STRIDE, v);
      if (seat.lane == 0) shared.tau[j] = m > 0 ? tau(seat.matrix, 0, j) : real(0);
    }
  }
  sync_team();

  apply_down_from<STAGES - 1>(q, shared, seat, reflectors);

#pragma unroll
  for (int r = 0; r < ROWS; r++)
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
      if (seat.row(r) < m && seat.holds(c, q_columns)) q_out(seat.matrix, seat.row(r), seat.column(c)) = q[c][r];
}
