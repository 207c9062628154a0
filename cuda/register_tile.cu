// register-tile: unblocked Householder QR of a matrix that fits the registers of one team of threads.
//
// Each thread holds a few rows of a few columns (lib/tile.cuh), so a dot product is mostly its own work.
// For each reflector the owners of the pivot column publish it as it is, and one barrier follows; two
// buffers take turns, so no second barrier is needed. Every thread then finds the reflector for itself,
// beside its dot products, and updates its columns. Tails stay unscaled until they are written out.
//
// With WHOLE the kernel reads A and also scales it and sets the status: the entire factorization is one
// launch. Without, it finishes the last block of a larger matrix, which is already scaled.
// Limits: m ≤ TILE_ROWS and n ≤ TILE_COLUMNS, about 200×200 at most.
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"
#include "lib/tile.cuh"

struct Shared {
  alignas(16) real pivot_column[2][COLUMN_STRIDE];
  Reflector<real> reflectors[TILE_REFLECTORS];
  int status;
};

// Reflectors STAGE·S up to the end of that stage, and then the later stages.
template <int S> __device__ __forceinline__ void factor_from(real (&a)[COLUMNS][ROWS], Shared& shared, Seat seat, int reflectors) {
  constexpr int R0 = S * STAGE / ROW_LANES, C0 = (S * STAGE + SHIFT) / COLUMN_GROUPS;
  constexpr int PIVOTS_END = R0 + PIVOT_SLOTS < ROWS ? R0 + PIVOT_SLOTS : ROWS;
#pragma unroll 1
  for (int j = S * STAGE; j < min((S + 1) * STAGE, reflectors); j++) {
    real* published = shared.pivot_column[j % 2];
    if (seat.column(C0) == j) write_column<R0>(published + seat.lane * LANE_STRIDE, a[C0]);
    sync_team();

    real tail[ROWS];
    read_column<R0>(tail, published + seat.lane * LANE_STRIDE);
    const real pivot = published[shared_row(j)];
#pragma unroll
    for (int r = R0; r < PIVOTS_END; r++) tail[r] = seat.row(r) > j ? tail[r] : real(0);
    const Reflector<real> h = make_reflector(pivot, column_dot<R0>(tail, tail));

    real w[COLUMNS];
#pragma unroll
    for (int c = C0; c < COLUMNS; c++) {
      real top = a[c][R0];
#pragma unroll
      for (int r = R0 + 1; r < PIVOTS_END; r++) top = seat.row(r) == j ? a[c][r] : top;
      if constexpr (ROW_LANES > 1) top = __shfl_sync(ALL_LANES, top, j, ROW_LANES);
      w[c] = fma(h.scale, column_dot<R0>(tail, a[c]), top) * (h.tau * h.scale);
    }
    if (seat.column(C0) <= j) w[C0] = 0;
#pragma unroll
    for (int r = R0; r < PIVOTS_END; r++) tail[r] = seat.row(r) == j ? pivot - h.beta : tail[r];
#pragma unroll
    for (int c = C0; c < COLUMNS; c++)
#pragma unroll
      for (int r = R0; r < ROWS; r++) a[c][r] = fma(-w[c], tail[r], a[c][r]);
    if (threadIdx.x % TEAM == 0) shared.reflectors[j] = h;
  }
  if constexpr (S + 1 < STAGES) factor_from<S + 1>(a, shared, seat, reflectors);
}

// Scales a column in place, and returns the exponent used.
__device__ __forceinline__ int scale_column(real (&x)[ROWS], int target, int& status) {
  int peak = 0;
#pragma unroll
  for (int r = 0; r < ROWS; r++) peak = max(peak, magnitude_key(x[r]));
  peak = warp_max<ROW_LANES>(peak);
  if (!is_finite_key(peak)) status |= STATUS_NOT_FINITE;
  const int exponent = scale_exponent(peak, target);
  const Power up(exponent);
#pragma unroll
  for (int r = 0; r < ROWS; r++) x[r] = up(x[r]);
  return exponent;
}

// `from`, `to` and `tau` start at the m×n block, whose first column is `first` in the whole matrix.
extern "C" __global__ void __launch_bounds__(THREADS)
    register_tile(Batch<real> from, Batch<real> to, Batch<real> tau, Scales scales, int batch, int m, int n, int first) {
  const Seat seat;
  Shared& shared = shared_memory<Shared>()[seat.team];
  const int reflectors = min(m, n);
  if (seat.matrix >= batch) n = 0;  // a spare team keeps step with its warp, on zeros
  if (threadIdx.x % TEAM == 0) shared.status = 0;

  real a[COLUMNS][ROWS];
  const real* source = &from(seat.matrix, seat.lane, seat.column(0));
#pragma unroll
  for (int r = 0; r < ROWS; r++, source += ROW_LANES * from.row_stride)
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) a[c][r] = seat.row(r) < m && seat.holds(c, n) ? source[c * COLUMN_GROUPS] : real(0);

  int exponent[COLUMNS], status = 0;
#pragma unroll
  for (int c = 0; c < COLUMNS; c++)
    exponent[c] = WHOLE ? scale_column(a[c], scales.target, status) : seat.holds(c, n) ? scales.exponent(seat.matrix, first + seat.column(c)) : 0;

  factor_from<0>(a, shared, seat, reflectors);
  sync_team();

#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = seat.column(c);
    if (!seat.holds(c, n)) continue;
    const Reflector<real> h = shared.reflectors[min(j, reflectors - 1)];
    if (j < reflectors && seat.lane == 0) tau(seat.matrix, 0, j) = h.tau;
    const Power down(-exponent[c]);
    real* target = &to(seat.matrix, seat.lane, j);
    int peak = 0;
#pragma unroll
    for (int r = 0; r < ROWS; r++, target += ROW_LANES * to.row_stride) {
      const real x = seat.row(r) > j ? a[c][r] * h.scale : down(seat.row(r) == j ? h.beta : a[c][r]);
      if (seat.row(r) < m) *target = x, peak = max(peak, magnitude_key(x));
    }
    if (!is_finite_key(peak)) status |= STATUS_OVERFLOW;
  }

  if (status != 0) atomicOr(WHOLE ? &shared.status : scales.status + seat.matrix, status);
  if constexpr (WHOLE) {
    sync_team();
    if (threadIdx.x % TEAM == 0 && seat.matrix < batch) scales.status[seat.matrix] = shared.status;
  }
}
