// register-tile: unblocked Householder QR of a matrix that fits the registers of one team of threads.
//
// The method, where the tail of column j is its part below the diagonal:
//
//   for each column j:
//     pivot = a[j][j];  tail = a[j+1…][j]                                            publish, read
//     (beta, tau, scale) = make_reflector(pivot, tailᵀ·tail), so v = (1, scale·tail)
//     for each later column c:
//       w = tau·scale·(a[j][c] + scale·tailᵀ·a[j+1…][c])                             weigh
//       a[j][c] −= w·(pivot − beta);  a[j+1…][c] −= w·tail                           update
//   for each column j:  a[j][j] = beta;  a[j+1…][j] *= scale                         finish
//
// As scale = 1/(pivot − beta), that is a −= tau·v·(vᵀa) with the tail left unscaled until the end. So the dot products
// need not wait for the reflector.
//
// Each thread holds a few rows of a few columns (tile.cuh), so a dot product is mostly its own work. The owners of
// column j publish it in shared memory, and one barrier follows; two buffers take turns, so no second barrier is needed.
// Every thread then makes the reflector for itself, and updates its own entries.
// Limits: it is compiled for one shape, of about 192×192 at most.
//
// -D parameters: those of tile.cuh and tile_memory.cuh, and
//   WHOLE          1 to scale the input and set the status too, so that the entire factorization is one launch;
//                  0 to finish the last block of a larger matrix, which is already scaled
//   BLOCKS_PER_SM  the blocks that must fit on a multiprocessor, which bounds the registers
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"
#include "tile/tile_memory.cuh"

// One for each team. The staging buffers of tile_memory.cuh follow the last.
struct Shared {
  alignas(16) real pivot_column[2][COLUMN_STRIDE];
  Reflector<real> reflectors[TILE_REFLECTORS];
  int status;
};

// The entry of a column in the pivot's row j, in every row lane.
template <int S> __device__ __forceinline__ real entry_in_row(const real (&column)[ROWS], int j, TileThread thread) {
  real entry = column[Stage<S>::FIRST_ROW];
#pragma unroll
  for (int r = Stage<S>::FIRST_ROW + 1; r < Stage<S>::END_ROW; r++) entry = thread.row(r) == j ? column[r] : entry;
  if constexpr (ROW_LANES > 1) entry = __shfl_sync(ALL_LANES, entry, j + ROW_SHIFT, ROW_LANES);
  return entry;
}

// Makes and applies the reflectors of stage S, and then those of the later stages.
template <int S> __device__ __forceinline__ void factor_from(real (&a)[COLUMNS][ROWS], Shared& shared, TileThread thread) {
  constexpr int FIRST_ROW = Stage<S>::FIRST_ROW, END_ROW = Stage<S>::END_ROW, PIVOT_COLUMN = Stage<S>::PIVOT_COLUMN;
#pragma unroll 1
  for (int j = Stage<S>::FIRST; j < Stage<S>::END; j++) {
    // Publish column j.
    real* published = shared.pivot_column[j & 1];
    if (thread.column(PIVOT_COLUMN) == j) write_column<FIRST_ROW>(published + thread.row_lane * LANE_STRIDE, a[PIVOT_COLUMN]);
    sync_team();

    // Read it, with zeros down to the diagonal, and make the reflector.
    real tail[ROWS];
    read_column<FIRST_ROW>(tail, published + thread.row_lane * LANE_STRIDE);
    const real pivot = published[shared_row(j)];
#pragma unroll
    for (int r = FIRST_ROW; r < END_ROW; r++) tail[r] = thread.row(r) > j ? tail[r] : real(0);
    const Reflector<real> h = make_reflector(pivot, column_dot<FIRST_ROW>(tail, tail));

    // Weigh each column. Those up to j are finished, and get no weight.
    real w[COLUMNS];
#pragma unroll
    for (int c = PIVOT_COLUMN; c < COLUMNS; c++) {
      const real top = entry_in_row<S>(a[c], j, thread);
      w[c] = fma(h.scale, column_dot<FIRST_ROW>(tail, a[c]), top) * (h.tau * h.scale);
    }
    if (thread.column(PIVOT_COLUMN) <= j) w[PIVOT_COLUMN] = 0;

    // Update. With pivot − beta at its head, the tail serves for row j too.
#pragma unroll
    for (int r = FIRST_ROW; r < END_ROW; r++) tail[r] = thread.row(r) == j ? pivot - h.beta : tail[r];
#pragma unroll
    for (int c = PIVOT_COLUMN; c < COLUMNS; c++)
#pragma unroll
      for (int r = FIRST_ROW; r < ROWS; r++) a[c][r] = fma(-w[c], tail[r], a[c][r]);
    if (threadIdx.x % TEAM == 0) shared.reflectors[j] = h;
  }
  if constexpr (S + 1 < STAGES) factor_from<S + 1>(a, shared, thread);
}

// Multiplies a column by the power of two that lib/scaling.cuh chooses, and returns its exponent.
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

// Turns register column c into its part of H: R in the input's units, and v below the diagonal. Returns its tau.
__device__ __forceinline__ real finish_column(real (&x)[ROWS], TileThread thread, int c, Reflector<real> h, Power down, int& status) {
  real tail_square = 0;
  int peak = 0;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const real in_v = x[r] * h.scale;
    const real in_r = down(thread.is_on_or_below(r, c) ? h.beta : x[r]);
    if (thread.is_below(r, c)) {
      x[r] = in_v;
      tail_square = fma(in_v, in_v, tail_square);
    } else {
      x[r] = in_r;
      peak = max(peak, magnitude_key(in_r));
    }
  }
  if (!is_finite_key(peak)) status |= STATUS_OVERFLOW;
  // One Newton step takes tau towards 2/(vᵀv) of the v that is stored, roundings and all. That keeps the
  // smallest matrices' Q orthogonal.
  const real residual = fma(-h.tau, warp_sum<ROW_LANES>(tail_square), 2 - h.tau);  // 2 − tau·vᵀv
  return fma(residual, h.tau / 2, h.tau);
}

// `from`, `to` and `tau` start at the tile, whose first column is `first` in the whole matrix.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    register_tile(Batch<real> from, Batch<real> to, Batch<real> tau, Scales scales, int batch, int first) {
  const TileThread thread;
  Shared& shared = shared_memory<Shared>()[thread.team];
  real* staging = reinterpret_cast<real*>(shared_memory<Shared>() + TEAMS);
  const auto exists = [&](int c) { return thread.matrix < batch && thread.has_column(c); };
  if (threadIdx.x % TEAM == 0) shared.status = 0;

  // Load and scale. Register column c is held multiplied by 2^exponent[c].
  real a[COLUMNS][ROWS] = {};
  load_tile(a, from, staging, thread, batch);
  int exponent[COLUMNS];
  int status = 0;
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    if constexpr (WHOLE) exponent[c] = scale_column(a[c], scales.target, status);
    else exponent[c] = exists(c) ? scales.exponent(thread.matrix, first + thread.column(c)) : 0;
  }

  factor_from<0>(a, shared, thread);
  sync_team();

  // Finish and store. A column without a reflector of its own has no use for the one that it is given.
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const int j = thread.column(c);
    const Reflector<real> h = shared.reflectors[max(0, min(j, TILE_REFLECTORS - 1))];
    const real tau_j = finish_column(a[c], thread, c, h, Power(-exponent[c]), status);
    if (exists(c) && j < TILE_REFLECTORS && thread.row_lane == 0) tau(thread.matrix, 0, j) = tau_j;
  }
  store_tile(a, to, staging, thread, batch);

  // Report. With WHOLE nothing has cleared the matrix's status, so the team gathers its flags and overwrites it.
  if (status != 0) atomicOr(WHOLE ? &shared.status : scales.status + thread.matrix, status);
  if constexpr (WHOLE) {
    sync_team();
    if (threadIdx.x % TEAM == 0 && thread.matrix < batch) scales.status[thread.matrix] = shared.status;
  }
}
