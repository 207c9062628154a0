// cholesky-panel: factors a panel P with one sum over its rows, where Householder's method needs one for each column.
//
// Call the first rows of P its top square, and let E be the first columns of the identity. The reflectors V and the
// triangle R satisfy P − E·R = V·U for an upper triangular U. So below the top square, V = P·U⁻¹. The phases are:
//
//   sum        G = PᵀP, the Gram matrix, in float64 (gram.cuh). A group of blocks shares the rows (block_group.cuh);
//              when matrices are many, the group is one block.
//   eliminate  Householder's method on G and the top square alone gives R, the top of V, T and U⁻¹ (eliminate.cuh).
//              Every block does this for itself.
//   judge      Squaring the panel squares its condition number. Float64 has the digits to spare for float32 panels up
//              to about 16,000. guard.cuh measures the loss, and past its bound the group starts again with plain
//              reflectors (fallback.cuh). Every block reaches that verdict from the same bits.
//   store      The group writes the top square and T, and each warp turns 16 rows at a time into V = P·U⁻¹ (store.cuh).
//
// H may be P itself: it is not written before the verdict, nor before the group's barrier in the sum.
// With reads_input the panel is float32 and not yet scaled (lib/scaling.cuh). No square of it leaves float64's range,
// so the scales go into G and U⁻¹, and the rows are used as they are.
//
// -D parameters:
//   REAL     float or double
//   WIDTH    the panel's columns, rounded up to a multiple of 8; at most 72, and 64 with PACKS
//   RUN      the adjacent entries that one instruction moves: 16 bytes of them if the rows are aligned, or else 1
//   FORMS_T  1 to write V and T for an update
//   PACKS    1 to write them packed for sweep/sweep.cu; 0 as plain matrices
//   MODE     the arithmetic for which V is packed (lib/split.cuh)
#include "cholesky/eliminate.cuh"
#include "cholesky/fallback.cuh"
#include "cholesky/guard.cuh"
#include "cholesky/store.cuh"

// The first threads each find the scale of a column.
__device__ __forceinline__ void load_scales(Shared& shared, const CholeskyPanel& p, long long matrix) {
  if (threadIdx.x >= SIDE * CELLS) return;
  const int exponent = threadIdx.x < p.width ? p.scales.exponent(matrix, p.first + threadIdx.x) : 0;
  shared.exponents[threadIdx.x] = exponent;
  shared.input_scales[threadIdx.x] = ldexp(1.0, p.reads_input ? exponent : 0);
}

// Reads this thread's cells of the top square.
__device__ __forceinline__ void load_top(real (&top)[CELLS * CELLS], PanelView panel) {
  each_cell([&](int i, int j, int cell) { top[cell] = i < panel.width && j < panel.width ? panel(i, j) : real(0); });
}

// Scales G and the top square, and lays them out as the lines from which the elimination starts (factors.cuh).
__device__ __forceinline__ void start_lines(Shared& shared, const double (&g)[UPPER_CELLS], const real (&top)[CELLS * CELLS]) {
  each_upper([&](int i, int j, int cell) {
    const double x = g[cell] * shared.input_scales[i] * shared.input_scales[j];
    if (i <= j && j < WIDTH) shared.factors.r(i, j) = x;
    if (i == j) shared.column_squares[j] = x;
  });
  each_cell([&](int i, int j, int cell) {
    const double x = top[cell] * shared.input_scales[j];
    if (i >= WIDTH || j >= WIDTH) return;
    const bool above_diagonal = i < j;
    if (FORMS_T || above_diagonal) shared.factors.u(i, j) = above_diagonal ? x : 0;
    shared.factors.v(j, i) = above_diagonal ? 0 : x;
  });
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) cholesky_panel(const CholeskyPanel p) {
  Shared& shared = *shared_memory<Shared>();
  BlockGroup group(p.group, p.rows);
  const long long matrix = group.index;
  const PanelView from{p.from.row(matrix, 0), p.from.row_stride, p.width};
  const PanelView to{p.to.row(matrix, 0), p.to.row_stride, p.width};
  load_scales(shared, p, matrix);

  // Sum. The top square is read before the group's barrier, after which another block may overwrite it.
  double g[UPPER_CELLS];
  const auto nothing = [](Row*, int) {};
  gram(g, from, group, shared.gram, nothing, nothing);
  real top[CELLS * CELLS];
  load_top(top, from);
  group.sum(g);

  // Eliminate.
  start_lines(shared, g, top);
  __syncthreads();
  eliminate(shared, p.rows, p.width);

  // Judge.
  const bool sound = accept_factors(shared, p.width);
  if (!sound) fall_back(from, to, p.reads_input, group, shared);

  // Store. The fallback has left V in `to`, and U = I, so its rows need a pass only to be copied for the update.
  store_top(p, group, shared);
  if (FORMS_T) store_t(p, group, shared.factors.results.t);
  __syncthreads();
  if (sound || FORMS_T) form_lower(p, sound ? from : to, to, group, shared);
}
