// cholesky-panel: factors a panel with one sum over its rows, where Householder's method needs one a column.
//
// 1. A crew of blocks (one, when matrices are many) forms the Gram matrix PᵀP in float64.
// 2. Every block runs Householder's method on that and the top square alone (cholesky/eliminate.cuh).
//    That gives R, the top of V, T, and the inverse of an upper triangular U with P − E·R = V·U.
// 3. The crew writes the top square and T. Each warp turns 16 rows at a time into V = P·U⁻¹.
//
// Squaring the panel squares its condition number. Float64 has the digits to spare for float32 panels
// up to about 16,000; cholesky/guard.cuh measures the loss, and past its bound the crew starts again with
// plain reflectors (cholesky/fallback.cuh). Every block reaches that verdict from the same bits. H is not
// written before it, nor before the crew's barrier in step 1.
//
// With reads_input the panel is float32 and not yet scaled. No square of it leaves float64's range, so the
// scales go into PᵀP and U⁻¹, and the rows are used as they are.
// With FORMS_T, V and T leave for an update: packed for sweep.cu with PACKS, or else as plain matrices.
// Limits: WIDTH is the panel's, rounded up to a multiple of 8. It is 64 with PACKS, and at most 72.
#include "cholesky/eliminate.cuh"
#include "cholesky/fallback.cuh"
#include "cholesky/guard.cuh"
#include "lib/packed.cuh"

struct CholeskyPanel {
  Batch<real> from, to, tau;  // at the panel's corner
  Batch<real> v, t;           // plain V and T, if wanted
  PackedPanel packed;
  Scales scales;
  CrewMemory crew;
  int rows, width, first;  // `first` is the panel's first column in the matrix
  int reads_input, unscales;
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

// Stores entries (i, j) and (i, j+1) of V for the update.
__device__ __forceinline__ void store_v(const CholeskyPanel& p, long long matrix, int i, int j, real first, real second) {
  if constexpr (PACKS) store_packed<MODE>(p.packed.v(matrix), i, j, first * MODE::V_SCALE, second * MODE::V_SCALE);
  else if (FORMS_T && i < p.rows) store_pair(p.v.row(matrix, i), j, p.width, first, second);
}

// Writes tau, and the top squares of H and V.
__device__ __forceinline__ void store_top(const CholeskyPanel& p, const Crew& crew, const Shared& shared) {
  const long long matrix = crew.index;
  if (crew.rank == 0 && threadIdx.x < p.width) p.tau(matrix, 0, threadIdx.x) = shared.tau[threadIdx.x];
  each_pair(crew.rank, crew.blocks, [&](int i, int j) {
    if (i >= p.width) return;
    real h[2] = {}, v[2] = {};
#pragma unroll
    for (int e = 0; e < 2; e++) {
      if (j + e < p.width) h[e] = shared.factors.results.top[i][j + e];
      v[e] = i > j + e ? h[e] : real(i == j + e);
      if (p.unscales && i <= j + e) h[e] = p.scales.unscale(matrix, Power(-shared.exponents[j + e]), h[e]);
    }
    store_pair(p.to.row(matrix, i), j, p.width, h[0], h[1]);
    store_v(p, matrix, i, j, v[0], v[1]);
  });
}

__device__ __forceinline__ void store_t(const CholeskyPanel& p, const Crew& crew, const Row* t) {
  const long long matrix = crew.index;
  each_pair(crew.blocks - 1 - crew.rank, crew.blocks, [&](int i, int j) {
    const real first = i <= j && j < p.width ? t[i][j] : 0, second = i <= j + 1 && j + 1 < p.width ? t[i][j + 1] : 0;
    if constexpr (PACKS) store_packed<fp16x3>(p.packed.t(matrix), i, j, first * T_SCALE, second * T_SCALE);
    else if (i < p.width) store_pair(p.t.row(matrix, i), j, p.width, first, second);
  });
}

// V = P·U⁻¹ for the block's rows below the top square. Rows that pad the last packed chunk become zeros.
__device__ __forceinline__ void form_lower(const CholeskyPanel& p, PanelView from, PanelView to, const Crew& crew, Shared& shared) {
  const int warp = threadIdx.x / WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  const int end = crew.end_row + (PACKS ? -crew.end_row & (CHUNK_ROWS - 1) : 0);
  Row* rows = shared.factors.lower[warp];
  int first = max(crew.first_row, p.width) + warp * LOWER_ROWS;
  if (first < end) fetch_rows<LOWER_ROWS, WARP>(rows, from, first, crew.end_row);
  for (; first < end; first += WARPS * LOWER_ROWS) {
    commit_copies();
    await_copies<0>();
    __syncwarp();
    Piece pieces[BLOCKS_OF_8];
#pragma unroll
    for (int k = 0; k < WIDTH; k += 4) {
      const double upper = rows[g][k + t], lower = rows[g + 8][k + t];
#pragma unroll
      for (int block = k / 8; block < BLOCKS_OF_8; block++) mma_float64(pieces[block].at, upper, lower, shared.factors.inverse[8 * block + g][k + t]);
    }
    __syncwarp();
#pragma unroll
    for (int e = 0; e < 2 * BLOCKS_OF_8; e++) {
      const int i = g + e % 2 * 8, j = e / 2 * 8 + 2 * t;
      const real left = pieces[e / 2].at[e % 2 * 2], right = pieces[e / 2].at[e % 2 * 2 + 1];
      *reinterpret_cast<Vector<real, 2>*>(&rows[i][j]) = {left, right};
      if (first + i < end) store_v(p, crew.index, first + i, j, left, right);
    }
    __syncwarp();
    flush_rows<LOWER_ROWS, WARP>(rows, to, first, crew.end_row);
    if (first + WARPS * LOWER_ROWS < end) fetch_rows<LOWER_ROWS, WARP>(rows, from, first + WARPS * LOWER_ROWS, crew.end_row);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2) cholesky_panel(const CholeskyPanel p) {
  Shared& shared = *shared_memory<Shared>();
  Crew crew(p.crew, p.rows);
  const long long matrix = crew.index;
  const PanelView from{p.from.row(matrix, 0), p.from.row_stride, p.width}, to{p.to.row(matrix, 0), p.to.row_stride, p.width};
  if (threadIdx.x < SIDE * CELLS) {
    const int exponent = threadIdx.x < p.width ? p.scales.exponent(matrix, p.first + threadIdx.x) : 0;
    shared.exponents[threadIdx.x] = exponent, shared.input_scales[threadIdx.x] = ldexp(1.0, p.reads_input ? exponent : 0);
  }

  double g[UPPER_CELLS];
  gram(g, from, crew, shared.gram, [](Row*, int) {}, [](Row*, int) {});
  real top[CELLS * CELLS];
#pragma unroll
  for (int e = 0; e < CELLS * CELLS; e++) {
    const int i = e / CELLS * SIDE + grid_y(), j = e % CELLS * SIDE + grid_x();
    top[e] = i < p.width && j < p.width ? from(i, j) : real(0);
  }
  crew.sum(g);
  each_upper([&](int i, int j, int cell) {
    const double x = g[cell] * shared.input_scales[i] * shared.input_scales[j];
    if (i <= j && j < WIDTH) shared.factors.r(i, j) = x;
    if (i == j) shared.column_squares[j] = x;
  });
#pragma unroll
  for (int e = 0; e < CELLS * CELLS; e++) {
    const int i = e / CELLS * SIDE + grid_y(), j = e % CELLS * SIDE + grid_x();
    const double x = top[e] * shared.input_scales[j];
    if (i >= WIDTH || j >= WIDTH) continue;
    if (FORMS_T || i < j) shared.factors.u(i, j) = i < j ? x : 0;
    shared.factors.v(j, i) = i < j ? 0 : x;
  }
  __syncthreads();

  eliminate(shared, p.rows, p.width);
  const bool sound = accept_factors(shared, p.width);
  if (!sound) fall_back(from, to, p.reads_input, crew, shared);
  store_top(p, crew, shared);
  if (FORMS_T) store_t(p, crew, shared.factors.results.t);
  __syncthreads();
  if (sound || FORMS_T) form_lower(p, sound ? from : to, to, crew, shared);
}
