// Plain Householder QR of a panel in global memory, for the panels that neither one pass nor two can factor.
//
// It takes one pass over the rows for each column. Pass j applies reflector j − 1, and sums what reflector j needs:
//
//   for each row i ≥ j:
//     v = scale·a[i][j−1];  a[i][j−1] = v;  a[i][k] −= v·w[k] for k ≥ j
//     if i = j:  top[k] = a[i][k]  else:  product[k] += a[i][j]·a[i][k]         for every k
//   (beta, tau, scale) = make_reflector(top[j], product[j])
//   w[k] = tau·(top[k] + scale·product[k]) for k > j
//
// For k < j, column k is already V's, and top[k] + scale·product[k] is an entry of VᵀV. Those give column j of T.
// A warp takes whole rows, and a lane every 32nd column. The group of blocks sums top and product once for each pass.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/factors.cuh"

constexpr int FALLBACK_ROWS = 8;     // the rows that a warp has in flight
constexpr int TOP_AT = THREADS / 2;  // shared.sums.of_group has `product` from 0 on, and `top` from here on

// Entry j of a row that the warp holds.
__device__ __forceinline__ real row_entry(const real (&row)[LANE_COLUMNS], int j) {
  static_assert(LANE_COLUMNS <= 3, "the first, the middle or the last");
  const real past_first = j < 2 * WARP ? row[LANE_COLUMNS / 2] : row[LANE_COLUMNS - 1];
  return __shfl_sync(ALL_LANES, j < WARP ? row[0] : past_first, j);
}

// Reads the warp's rows from `first` on, for pass j. Finished rows, and anything outside the block's share, are zeros.
// The first pass reads the input, and the others what the one before them wrote.
__device__ __forceinline__ void load_rows(real (&rows)[FALLBACK_ROWS][LANE_COLUMNS], PanelView from, PanelView to, int j, int first, int end) {
  const int lane = threadIdx.x % WARP;
#pragma unroll
  for (int e = 0; e < FALLBACK_ROWS * LANE_COLUMNS; e++) {
    const int r = e / LANE_COLUMNS, c = e % LANE_COLUMNS;
    const int i = first + r, k = lane + c * WARP;
    if (i >= j && i < end && k < to.width) rows[r][c] = (j == 0 ? from : to)(i, k);
    else rows[r][c] = 0;
  }
}

// Adds the lanes' products over the block's warps, and then those and `top` over the group, into shared.sums.of_group.
__device__ __forceinline__ void sum_products(const double (&products)[LANE_COLUMNS], BlockGroup& group, FallbackSums& sums) {
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
#pragma unroll
  for (int c = 0; c < LANE_COLUMNS; c++) sums.of_warps[warp][lane + c * WARP] = products[c];
  __syncthreads();
  double total[1] = {sums.of_group[threadIdx.x]};
  for (int other = 0; other < WARPS && threadIdx.x < WARP * LANE_COLUMNS; other++) total[0] += sums.of_warps[other][threadIdx.x];
  group.sum(total);
  sums.of_group[threadIdx.x] = total[0];
  __syncthreads();
}

// Thread i finds T[i][j] = tau·(δ_ij − Σ_{i ≤ k < j} T[i][k]·(VᵀV)[k][j]). T's columns wait in float64 in place of U⁻¹'s.
__device__ __forceinline__ void extend_t(Factors& factors, int j, Reflector<double> h, const double* product, const double* top) {
  const int i = threadIdx.x;
  if (i > j) return;
  double sum = i == j;
  for (int k = i; k < j; k++) sum -= factors.inverse[k][i] * fma(h.scale, product[k], top[k]);
  const double entry = h.tau * sum;
  factors.inverse[j][i] = entry;
  factors.results.t[i][j] = entry;
}

// Leaves V below the top square of `to`, and in shared memory the results, with the identity for U⁻¹.
__device__ __noinline__ void fall_back(PanelView from, PanelView to, bool reads_input, BlockGroup group) {
  Shared& shared = *shared_memory<Shared>();
  Factors& factors = shared.factors;
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  real w[LANE_COLUMNS] = {};  // of the reflector that the next pass applies
  real scale = 0;
  for (int j = 0; j <= to.width; j++) {
    double products[LANE_COLUMNS] = {};
    shared.sums.of_group[threadIdx.x] = 0;  // only one block has `top`; the others add zeros
    __syncthreads();

    // Pass over the rows.
    for (int first = group.first_row + warp * FALLBACK_ROWS; first < group.end_row; first += WARPS * FALLBACK_ROWS) {
      real rows[FALLBACK_ROWS][LANE_COLUMNS];
      load_rows(rows, from, to, j, first, group.end_row);
#pragma unroll
      for (int r = 0; r < FALLBACK_ROWS; r++) {
        const int i = first + r;
        real(&row)[LANE_COLUMNS] = rows[r];
        const real v = scale * row_entry(row, max(j - 1, 0));
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; c++) {
          const int k = lane + c * WARP;
          if (j == 0 && reads_input && k < WIDTH) row[c] = Power(shared.exponents[k])(row[c]);
          row[c] = k == j - 1 ? v : fma(-v, w[c], row[c]);
          if (i >= j && i < group.end_row && k >= j - 1 && k < to.width) to(i, k) = row[c];
          if (i == j) shared.sums.of_group[TOP_AT + k] = row[c];
        }
        const double in_column_j = row_entry(row, j);
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; c++)
          if (i > j) products[c] = fma(in_column_j, double(row[c]), products[c]);
      }
    }
    if (j == to.width) break;  // that pass only applied the last reflector
    sum_products(products, group, shared.sums);

    // Make reflector j, and finish row j.
    const double* product = shared.sums.of_group;
    const double* top = shared.sums.of_group + TOP_AT;
    const Reflector<double> h = make_reflector(top[j], product[j] <= NEGLIGIBLE_SQUARE<real> ? 0 : product[j]);
    scale = h.scale;
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) {
      const int k = lane + c * WARP;
      w[c] = k > j ? h.tau * fma(h.scale, product[k], top[k]) : 0;
      if (warp == 0 && k < WIDTH) factors.results.top[j][k] = k == j ? h.beta : top[k] - w[c];
    }
    if (threadIdx.x == 0) shared.tau[j] = h.tau;
    if (FORMS_T) extend_t(factors, j, h, product, top);
    __syncthreads();
  }
  each_pair(0, 1, [&](int i, int j) {
    factors.inverse[i][j] = i == j;
    factors.inverse[i][j + 1] = i == j + 1;
  });
  __syncthreads();
}
