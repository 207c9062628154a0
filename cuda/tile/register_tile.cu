// register-tile: unblocked Householder QR of a matrix that fits the registers of one team of threads.
//
// Each thread holds a few rows of a few columns (tile/tile.cuh), so a dot product is mostly its own work.
// For each reflector the owners of the pivot column publish it as it is, and one barrier follows; two
// buffers take turns, so no second barrier is needed. Every thread then finds the reflector for itself,
// beside its dot products, and updates its columns. Tails stay unscaled until they are written out.
//
// With WHOLE the kernel reads A and also scales it and sets the status: the entire factorization is one
// launch. Without, it finishes the last block of a larger matrix, which is already scaled.
// Limits: it is compiled for one shape, TILE_ROWS × TILE_COLUMNS, of about 192×192 at most.
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"
#include "tile/tile_memory.cuh"

struct Shared {
  alignas(16) real pivot_column[2][COLUMN_STRIDE];
  Reflector<real> reflectors[TILE_REFLECTORS];
  int status;
};

// The reflectors of stage S, and then the later stages.
template <int S> __device__ __forceinline__ void factor_from(real (&a)[COLUMNS][ROWS], Shared& shared, Seat seat) {
  constexpr int R0 = Stage<S>::R0, R1 = Stage<S>::R1, C0 = Stage<S>::C0;
#pragma unroll 1
  for (int j = Stage<S>::FIRST; j < Stage<S>::END; j++) {
    real* published = shared.pivot_column[j & 1];
    if (seat.column(C0) == j) write_column<R0>(published + seat.lane * LANE_STRIDE, a[C0]);
    sync_team();

    real tail[ROWS];
    read_column<R0>(tail, published + seat.lane * LANE_STRIDE);
    const real pivot = published[shared_row(j)];
#pragma unroll
    for (int r = R0; r < R1; r++) tail[r] = seat.row(r) > j ? tail[r] : real(0);
    const Reflector<real> h = make_reflector(pivot, column_dot<R0>(tail, tail));

    real w[COLUMNS];
#pragma unroll
    for (int c = C0; c < COLUMNS; c++) {
      real top = a[c][R0];
#pragma unroll
      for (int r = R0 + 1; r < R1; r++) top = seat.row(r) == j ? a[c][r] : top;
      if constexpr (ROW_LANES > 1) top = __shfl_sync(ALL_LANES, top, j + ROW_SHIFT, ROW_LANES);
      w[c] = fma(h.scale, column_dot<R0>(tail, a[c]), top) * (h.tau * h.scale);
    }
    if (seat.column(C0) <= j) w[C0] = 0;
#pragma unroll
    for (int r = R0; r < R1; r++) tail[r] = seat.row(r) == j ? pivot - h.beta : tail[r];
#pragma unroll
    for (int c = C0; c < COLUMNS; c++)
#pragma unroll
      for (int r = R0; r < ROWS; r++) a[c][r] = fma(-w[c], tail[r], a[c][r]);
    if (threadIdx.x % TEAM == 0) shared.reflectors[j] = h;
  }
  if constexpr (S + 1 < STAGES) factor_from<S + 1>(a, shared, seat);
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

// Turns register column c into its part of H, and returns its tau. That takes one Newton step towards
// 2/(vᵀv) of the v that is stored, roundings and all, which keeps the smallest matrices' Q orthogonal.
__device__ __forceinline__ real finish_column(real (&x)[ROWS], Seat seat, int c, Reflector<real> h, Power down, int& status) {
  real square = 0;
  int peak = 0;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const real v = x[r] * h.scale, in_r = down(seat.is_below(r, c, 0) ? h.beta : x[r]);
    if (seat.is_below(r, c)) x[r] = v, square = fma(v, v, square);
    else x[r] = in_r, peak = max(peak, magnitude_key(in_r));
  }
  if (!is_finite_key(peak)) status |= STATUS_OVERFLOW;
  return fma(fma(-h.tau, warp_sum<ROW_LANES>(square), 2 - h.tau), h.tau / 2, h.tau);
}

// `from`, `to` and `tau` start at the tile, whose first column is `first` in the whole matrix.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    register_tile(Batch<real> from, Batch<real> to, Batch<real> tau, Scales scales, int batch, int first) {
  const Seat seat;
  Shared& shared = shared_memory<Shared>()[seat.team];
  real* sheets = reinterpret_cast<real*>(shared_memory<Shared>() + TEAMS);
  const auto is_real = [&](int c) { return seat.matrix < batch && seat.has_column(c); };
  if (threadIdx.x % TEAM == 0) shared.status = 0;

  real a[COLUMNS][ROWS] = {};
  load_tile(a, from, sheets, seat, batch);
  int exponent[COLUMNS], status = 0;
#pragma unroll
  for (int c = 0; c < COLUMNS; c++)
    exponent[c] = WHOLE ? scale_column(a[c], scales.target, status) : is_real(c) ? scales.exponent(seat.matrix, first + seat.column(c)) : 0;

  factor_from<0>(a, shared, seat);
  sync_team();

#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = seat.column(c);
    const real factor = finish_column(a[c], seat, c, shared.reflectors[max(0, min(j, TILE_REFLECTORS - 1))], Power(-exponent[c]), status);
    if (is_real(c) && j < TILE_REFLECTORS && seat.lane == 0) tau(seat.matrix, 0, j) = factor;
  }
  store_tile(a, to, sheets, seat, batch);

  if (status != 0) atomicOr(WHOLE ? &shared.status : scales.status + seat.matrix, status);
  if constexpr (WHOLE) {
    sync_team();
    if (threadIdx.x % TEAM == 0 && seat.matrix < batch) scales.status[seat.matrix] = shared.status;
  }
}
