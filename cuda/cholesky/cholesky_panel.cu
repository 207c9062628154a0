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
//              to about 16,000. guard.cuh measures the loss, and every block reaches its verdict from the same bits.
//              Past the bound, the group starts again. A float32 panel of any rank is first made well conditioned
//              (two_passes.cuh), and a float64 one takes plain reflectors (fallback.cuh).
//   store      The group writes the top square and T, and each warp turns 16 rows at a time into V = P·U⁻¹ (store.cuh).
//
// A launch finds only the first 64 KiB or so of its code in the instruction cache, and the usual route about fills that.
// So the others are out of line, and some loops are left rolled.
//
// H may be P itself: it is not written before the verdict, nor before the group's barrier in the sum.
// With reads_input the panel is float32 and not yet scaled (lib/scaling.cuh). No square of it leaves float64's range,
// so the scales go into G and U⁻¹, and the rows are used as they are.
//
// -D parameters:
//   REAL           float or double
//   WIDTH          the panel's columns, rounded up to a multiple of 8; at most 72. With PACKS 64, or 72 to carry some (carried.cuh)
//   RUN            the adjacent entries that one instruction stores: 16 bytes of them if the rows are aligned, or else 1
//   FORMS_T        1 to write V and T for an update
//   FORMS_Q        1 to write Q and R instead, from a panel that is the whole matrix (thin_q.cuh); it needs FORMS_T
//   PACKS          1 to write them packed for sweep/, resident/ and wide/; 0 as plain matrices
//   MODE           the arithmetic for which V is packed (lib/split.cuh)
//   BLOCKS_PER_SM  2, or 1 for a panel that carries, whose shared memory leaves no room for a second block
//   SKIPS_L1       1 to fetch unaligned rows past the L1 cache
#include "cholesky/carried.cuh"
#include "cholesky/eliminate.cuh"
#include "cholesky/guard.cuh"
#include "cholesky/start.cuh"
#include "cholesky/store.cuh"
#include "cholesky/thin_q.cuh"
#include "cholesky/two_passes.cuh"
#include "ptx/early_start.cuh"

// 2^e in float64, for e within its normal range.
__device__ __forceinline__ double exact_power(int e) { return __hiloint2double((1023 + e) << 20, 0); }

__device__ __forceinline__ void set_scale(Shared& shared, const CholeskyPanel& p, int j, int exponent) {
  shared.exponents[j] = exponent;
  shared.input_scales[j] = exact_power(p.reads_input ? exponent : 0);
}

// The first threads each find the scale of a column, which an earlier kernel has measured.
__device__ __forceinline__ void load_scales(Shared& shared, const CholeskyPanel& p, long long matrix) {
  const int j = fresh_thread_index();
  if (j < SIDE * CELLS) set_scale(shared, p, j, j < p.width ? p.scales.exponent(matrix, p.first + j) : 0);
}

// No later kernel needs the scales of the first panel, so it can take them from G's diagonal, which saves a pass over
// the input. They bring each column's norm into [2¹³, 2¹⁴).
__device__ __forceinline__ void measure_scales(Shared& shared, const CholeskyPanel& p, const BlockGroup& group, const double (&g)[UPPER_CELLS]) {
  each_upper([&](int i, int j, int cell) {
    if (i == j) shared.column_squares[j] = g[cell];
  });
  __syncthreads();
  if (const int j = fresh_thread_index(); j < SIDE * CELLS) {
    const int biased = __double2hiint(shared.column_squares[j]) >> 20 & 0x7ff;  // float64's exponent
    const bool finite = biased < 0x7ff;
    if (!finite && group.rank == 0) atomicOr(p.scales.status + group.index, STATUS_NOT_FINITE);
    int exponent = finite && biased > 0 ? 13 - ((biased - 1023) >> 1) : 0;
    if (CARRIES && PACKED_WIDTH <= j && j < p.width) {  // the next panel looks this scale up, by a peak that gives it
      const int peak = max(magnitude_key(real(exact_power(p.scales.target - 1 - exponent))), 1);
      if (group.rank == 0) p.scales.peak(group.index, j) = peak;
      exponent = scale_exponent(peak, p.scales.target);
    }
    set_scale(shared, p, j, exponent);
  }
  __syncthreads();
}

// The group's panel in a batch.
__device__ __forceinline__ PanelView view_of(const Batch<real>& batch, const CholeskyPanel& p, const BlockGroup& group) {
  return {batch.row(group.index, 0), batch.row_stride, p.width};
}

// Sums, eliminates and judges. A shifted pass leaves out the rows before `first_row`.
__device__ __forceinline__ Verdict take_pass(Pass pass, PanelView panel, int first_row, const CholeskyPanel& p, BlockGroup& group, Shared& shared) {
  // After an ill-conditioned panel, the direct pass is not even tried. That and the scales are read while the first rows come.
  Gram gram(panel, group, shared.gram);
  if (pass == DIRECT) {
    const bool skips = p.first > 0 && p.ill_conditioned[group.index];
    if (!p.measures) load_scales(shared, p, group.index);
    if (skips) {
      await_copies<0>();
      __syncthreads();
      return UNSOUND;
    }
  }

  // Sum. The top square is read before the group's barrier, after which another block may overwrite it.
  gram.add_chunks([&](Row* chunk, int row) { clear_rows_before(first_row, chunk, row); });
  real top[CELLS * CELLS] = {};
  if (pass != SHIFTED) load_top(top, panel);
  double g[UPPER_CELLS];
  gram.finish(g);
  group.sum(g);
  if (p.measures && pass == DIRECT) measure_scales(shared, p, group, g);

  // Eliminate and judge.
  start_lines(shared, g, top, pass == SHIFTED ? SHIFT : 0);
  __syncthreads();
  if (has_identities(shared, rows_in(pass, p.rows), panel.width)) return UNFINISHED;
  return eliminate_and_judge<false>(pass, p.rows, panel.width, shared);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) cholesky_panel(const CholeskyPanel p) {
  Shared& shared = *shared_memory<Shared>();
  BlockGroup group(p.group, p.rows);
  const long long matrix = group.index;
  await_previous_launch();
  // A panel that measures is its matrix's first step. Only its first block reports faults.
  if (p.measures && group.rank == 0 && fresh_thread_index() == 0) p.scales.status[matrix] = 0;

  // Nearly always, the loop ends in its first turn.
  Retry retry;
  Pass pass = DIRECT;
#pragma unroll 1
  while (pass != NO_MORE) {
    const PanelView panel = pass == OF_FIRST_Q ? view_of(p.to, p, group) : view_of(p.from, p, group);
    const Verdict verdict = take_pass(pass, panel, pass == SHIFTED ? retry.triangular : 0, p, group, shared);
    if (pass == DIRECT && verdict == SOUND) break;
    pass = follow_pass(pass, verdict, retry, view_of(p.from, p, group), view_of(p.to, p, group), p.rows, p.reads_input, group);
  }
  admit_next_launch();  // an update, which loads its columns meanwhile
  const bool retried = pass != DIRECT;
  const Route route = retried ? retry.route : ONE_PASS;
  if (group.rank == 0 && threadIdx.x == 0) {
    p.ill_conditioned[matrix] = retried && retry.needed;
    if (route != ONE_PASS) atomicAdd(p.route_counts + route, 1);
  }

  // Store. The other routes have left their rows in `to`. Plain reflectors have left V itself, and U = I, so those
  // rows need a pass only to be copied for the update.
  const PanelView to = view_of(p.to, p, group);
  const PanelView lower = route == ONE_PASS ? view_of(p.from, p, group) : to;
  if (LOWER_BUFFERS > 1) fetch_lower(lower, first_lower_row(group, p.width), 0, group, shared.factors);
  if constexpr (CARRIES) undo_carried(p.width, shared.factors);
  if constexpr (FORMS_Q) {
    store_top(p.r, false, p, group, shared);
    start_q(p, group, shared);
  } else {
    if (group.rank == 0 && threadIdx.x < p.width) p.tau(matrix, 0, threadIdx.x) = shared.tau[threadIdx.x];
    store_top(p.to, true, p, group, shared);
    if (FORMS_T) store_top_of_v(p, group, shared.factors.results);
    if (FORMS_T) store_t(p, group, shared.factors.results.t);
  }
  __syncthreads();
  if (route != PLAIN_REFLECTORS || FORMS_T) form_lower(p, lower, to, group, shared);
}
