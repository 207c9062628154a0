// The arguments of cholesky_panel.cu, and its last phase: writing H and tau, and V and T for the update.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN, FORMS_T, FORMS_Q, PACKS, MODE.
#pragma once
#include "cholesky/factors.cuh"
#include "cholesky/seams.cuh"
#include "lib/packed.cuh"

constexpr bool CARRIES = PACKS && WIDTH > PACKED_WIDTH;  // see carried.cuh

// Whether the update gets the reflector of this column.
__device__ __forceinline__ bool is_applied(int j) { return !CARRIES || j < PACKED_WIDTH; }

struct CholeskyPanel {
  Batch<real> from, to, tau;  // P, H and tau, each from the panel's corner
  Batch<real> v, t;           // with FORMS_T, but not PACKS
  Batch<real> r;              // with FORMS_Q, when `to` is Q
  Batch<real> seam;           // from the panel's first row on, or null (seams.cuh)
  PackedPanel packed;         // with PACKS
  Scales scales;
  GroupMemory group;
  unsigned* route_counts;  // [Route]: the panels that have taken each slower route, for profiles
  int* ill_conditioned;    // [matrix]: whether its latest panel needed two passes
  int rows, width;
  int first;          // the panel's first column in the matrix
  int reads_input;    // 1 if `from` is not yet scaled
  int measures;       // 1 if its scales are not known either; only in float32
  int unscales;       // 1 if R is to leave in the input's units
  int fills_sectors;  // 1 if the entries beside the rows of `to` may be overwritten (seams.cuh)
};

// Stores entries j and j+1 of a row that has `width` entries.
__device__ __forceinline__ void store_pair(real* row, int j, int width, real first, real second) {
  if constexpr (RUN > 1) {
    if (j < width) *reinterpret_cast<Vector<real, 2>*>(row + j) = {first, second};
  } else {
    if (j < width) row[j] = first;
    if (j + 1 < width) row[j + 1] = second;
  }
}

// Stores entries j and j+1 of every eight in row i of V, for the update.
__device__ __forceinline__ void store_v(const CholeskyPanel& p, long long matrix, int i, int j, const Vector<real, 2> (&pairs)[BLOCKS_OF_8]) {
  unsigned* const packed = p.packed.v(matrix) + packed_word<MODE>(i, j);
#pragma unroll
  for (int block = 0; block < BLOCKS_OF_8 && is_applied(8 * block); block++) {
    const auto [first, second] = pairs[block].at;
    if constexpr (PACKS) store_packed_at<MODE>(packed + block * BLOCK_WORDS, i, first * MODE::V_SCALE, second * MODE::V_SCALE);
    else if (FORMS_T && !FORMS_Q && i < p.rows) store_pair(p.v.row(matrix, i), 8 * block + j, p.width, first, second);
  }
}

// The first block writes the top square of H or, without V's part, R.
__device__ __forceinline__ void store_top(const Batch<real>& to, bool with_v, const CholeskyPanel& p, const BlockGroup& group, const Shared& shared) {
  if (group.rank > 0) return;
  constexpr int ROW_RUNS = WIDTH / RUN, ROWS_AT_ONCE = THREADS / ROW_RUNS;
  const int first = threadIdx.x / ROW_RUNS, j = threadIdx.x % ROW_RUNS * RUN;
  if (first >= ROWS_AT_ONCE || j >= p.width) return;
  Power down[RUN];
#pragma unroll
  for (int e = 0; e < RUN; e++) down[e] = Power(p.unscales ? -shared.exponents[j + e] : 0);

  int peak = 0;
  real* column = &to(group.index, 0, j);
#pragma unroll(RUN == 1 ? 4 : 2)
  for (int turn = 0; turn * ROWS_AT_ONCE < WIDTH; turn++) {
    const int i = first + turn * ROWS_AT_ONCE;
    Run run = *reinterpret_cast<const Run*>(&shared.factors.results.top[min(i, WIDTH - 1)][j]);
#pragma unroll
    for (int e = 0; e < RUN; e++) {
      const bool is_of_r = i <= j + e && is_applied(i);
      const real r = is_of_r ? down[e](run.at[e]) : 0;
      if (is_of_r || !with_v) run.at[e] = r;
      peak = max(peak, magnitude_key(r));
    }
    if (i < p.width) *reinterpret_cast<Run*>(column + i * to.row_stride) = run;
  }
  if (p.unscales && !is_finite_key(peak)) atomicOr(p.scales.status + group.index, STATUS_OVERFLOW);
}

// Entry (i, j) of V's top square, which has ones and zeros where H has R.
__device__ __forceinline__ real top_of_v(const Results& results, int i, int j) { return i > j ? results.top[i][j] : real(i == j); }

// Calls f(i, j, x) on this thread's share of a square that some blocks share, where x is the eight entries from (i, j)
// on. Eight adjacent threads take 8×8 entries, which lie together when they are packed.
template <class F> __device__ __forceinline__ void each_eight(const Row* square, int block, int blocks, F f) {
  using Four = Vector<real, 4>;
#pragma unroll 1
  for (unsigned run = block * THREADS + fresh_thread_index(); run < WIDTH * BLOCKS_OF_8; run += blocks * THREADS) {
    const int tile = run / 8, i = tile / BLOCKS_OF_8 * 8 + run % 8, j = tile % BLOCKS_OF_8 * 8;
    real x[8];
#pragma unroll
    for (int e = 0; e < 8; e += 4) {
      const Four four = *reinterpret_cast<const Four*>(&square[i][j + e]);
#pragma unroll
      for (int k = 0; k < 4; k++) x[e + k] = four.at[k];
    }
    f(i, j, x);
  }
}

// Stores those of eight entries that lie within a plain square of the panel's width.
__device__ __forceinline__ void store_eight(const Batch<real>& to, long long matrix, int i, int j, int width, const real (&x)[8]) {
#pragma unroll
  for (int e = 0; e < 8 && i < width; e += 2) store_pair(to.row(matrix, i), j + e, width, x[e], x[e + 1]);
}

// Writes V's top square for the update.
__device__ __forceinline__ void store_top_of_v(const CholeskyPanel& p, const BlockGroup& group, const Results& results) {
  each_eight(results.top, group.rank, group.blocks, [&](int i, int j, real(&x)[8]) {
#pragma unroll
    for (int e = 0; e < 8; e++) x[e] = i > j + e ? x[e] : real(i == j + e);
    if constexpr (!PACKS) store_eight(p.v, group.index, i, j, p.width, x);
    else if (i < p.width && is_applied(j)) store_eight_packed<MODE>(p.packed.v(group.index), i, j, x, MODE::V_SCALE);
  });
}

// Writes T, with zeros below its diagonal. The blocks take their shares in the opposite order to V's,
// so that in a large group different blocks do the two.
__device__ __forceinline__ void store_t(const CholeskyPanel& p, const BlockGroup& group, const Row* t) {
  each_eight(t, group.blocks - 1 - group.rank, group.blocks, [&](int i, int j, real(&x)[8]) {
#pragma unroll
    for (int e = 0; e < 8; e++) x[e] = i <= j + e && j + e < p.width ? x[e] : 0;
    if constexpr (!PACKS) store_eight(p.t, group.index, i, j, p.width, x);
    else if (is_applied(i) && is_applied(j)) store_eight_packed<fp16x3>(p.packed.t(group.index), i, j, x, T_SCALE);
  });
}

// A warp multiplies 16 rows by U⁻¹, and gets a piece for each block of 8 columns. As U⁻¹ is upper triangular,
//
//   V[i][j] = Σ_{k ≤ j} P[i][k]·U⁻¹[k][j]
//
// entry(i, k) gives P's entries.
template <class Entry> __device__ __forceinline__ void multiply_by_inverse(Piece (&pieces)[BLOCKS_OF_8], Entry entry, const Factors& factors) {
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;  // as in ptx/mma.cuh
#pragma unroll
  for (int k = 0; k < WIDTH; k += 4) {
    const double upper = entry(g, k + t), lower = entry(g + 8, k + t);
#pragma unroll
    for (int block = k / 8; block < BLOCKS_OF_8; block++) mma_float64(pieces[block].at, upper, lower, factors.inverse[8 * block + g][k + t]);
  }
}

// A warp's first rows below the top square, and the rows between one of its turns and the next. With carried columns
// the turns start within that square, and skip its rows, so that they store whole blocks of packed V.
__device__ __forceinline__ int first_lower_row(const BlockGroup& group, int width) {
  return max(group.first_row, CARRIES ? PACKED_WIDTH : width) + fresh_thread_index() / WARP * LOWER_ROWS;
}
constexpr int LOWER_STRIDE = WARPS * LOWER_ROWS;

// Starts to fetch a warp's rows from `first` on, for its given turn.
__device__ __forceinline__ void fetch_lower(PanelView from, int first, int turn, const BlockGroup& group, Factors& factors) {
  fetch_rows<LOWER_ROWS, WARP>(factors.lower_rows(turn), from, first, group.end_row);
  commit_copies();
}

// Puts two adjacent entries in a row that is to leave. A shifted row may hold them at an odd position.
__device__ __forceinline__ void stage_pair(real* position, const Vector<real, 2>& pair) {
  if constexpr (WRITES_SECTORS) {
    position[0] = pair.at[0];
    position[1] = pair.at[1];
  } else {
    *reinterpret_cast<Vector<real, 2>*>(position) = pair;
  }
}

// V = P·U⁻¹ for the block's rows below the top square. Packed, V is padded with zeros to whole squares.
// With two buffers, the caller has fetched the first turn's rows, and each turn fetches the next one's before it works.
__device__ __forceinline__ void form_lower(const CholeskyPanel& p, PanelView from, PanelView to, const BlockGroup& group, Shared& shared) {
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  const int padding = PACKS ? -group.end_row & (PACKED_WIDTH - 1) : 0;
  const int end = group.end_row + padding;
#pragma unroll 1
  for (int first = first_lower_row(group, p.width), turn = 0; first < end; first += LOWER_STRIDE, turn++) {
    constexpr int AHEAD = LOWER_BUFFERS - 1;
    constexpr bool HAS_SEAMS = WRITES_SECTORS && PACKS;
    Seam<LOWER_ROWS> seam;
    if (HAS_SEAMS && p.fills_sectors && p.first > 0) seam.take(p.seam.row(group.index, first), group.end_row - first);
    if (first + AHEAD * LOWER_STRIDE < end) fetch_lower(from, first + AHEAD * LOWER_STRIDE, turn + AHEAD, group, shared.factors);
    else commit_copies();
    await_copies<AHEAD>();
    __syncwarp();
    Row* rows = shared.factors.lower_rows(turn);
    const int shift = from.shift(first + g), skipped = CARRIES ? p.width - first : 0;
    Piece pieces[BLOCKS_OF_8];
    multiply_by_inverse(pieces, [&](int i, int k) { return rows[i][k + shift]; }, shared.factors);
    __syncwarp();

    // The update's V goes straight from the registers. H's goes back through `rows`, to leave as whole rows.
    const int to_shift = WRITES_SECTORS ? to.shift(first + g) : 0;
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int i = g + half * 8;
      Vector<real, 2> pairs[BLOCKS_OF_8];
#pragma unroll
      for (int block = 0; block < BLOCKS_OF_8; block++) {
        pairs[block] = {real(pieces[block].at[half * 2]), real(pieces[block].at[half * 2 + 1])};
        stage_pair(&rows[i][block * 8 + 2 * t + to_shift], pairs[block]);
      }
      if (skipped <= i && first + i < end) store_v(p, group.index, first + i, 2 * t, pairs);
    }
    __syncwarp();
    if constexpr (WRITES_SECTORS) {
      const LeavingRows leaving{rows, to.from_row(first), skipped, group.end_row - first};
      flush_inner_sectors<LOWER_ROWS>(leaving);
      seam.flush_ends(leaving, HAS_SEAMS && p.fills_sectors);
      if (HAS_SEAMS && p.seam.data) seam.leave(p.seam.row(group.index, first), leaving);
    } else {
      flush_rows<LOWER_ROWS, WARP>(rows, to, first, group.end_row, skipped);
    }
    __syncwarp();
  }
  await_copies<0>();  // a warp without rows has still fetched its zeros
}
