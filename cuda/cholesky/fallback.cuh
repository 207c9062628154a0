// Plain Householder on a panel in global memory, for the panels that the guard turns away.
//
// A warp takes whole rows, a lane every 32nd column. One pass over the rows applies reflector j−1 and
// multiplies column j by every column, which gives reflector j, its update and a column of VᵀV. The crew
// then sums those products: one barrier a column and round.
#pragma once
#include "cholesky/factors.cuh"

constexpr int FALLBACK_ROWS = 8;          // the rows that a warp has in flight
constexpr int PIVOT_ROW_AT = THREADS / 2;  // in shared.sums.of_crew, after the products

// Entry j of a row that the warp holds.
__device__ __forceinline__ real row_entry(const real (&row)[LANE_COLUMNS], int j) {
  return __shfl_sync(ALL_LANES, j < WARP ? row[0] : j < 2 * WARP ? row[LANE_COLUMNS / 2] : row[LANE_COLUMNS - 1], j);
}

// Leaves V below the top square of `to`, and the factors in shared memory, with the identity for U.
__device__ __noinline__ void fall_back(PanelView from, PanelView to, bool scales, Crew crew, Shared& shared) {
  Factors& out = shared.factors;
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  real w[LANE_COLUMNS] = {}, scale = 0;
  for (int j = 0; j <= to.width; j++) {
    double products[LANE_COLUMNS] = {};
    shared.sums.of_crew[threadIdx.x] = 0;
    __syncthreads();
    for (int first = crew.first_row + warp * FALLBACK_ROWS; first < crew.end_row; first += WARPS * FALLBACK_ROWS) {
      real rows[FALLBACK_ROWS][LANE_COLUMNS];
#pragma unroll
      for (int e = 0; e < FALLBACK_ROWS * LANE_COLUMNS; e++) {
        const int i = first + e / LANE_COLUMNS, k = lane + e % LANE_COLUMNS * WARP;
        rows[e / LANE_COLUMNS][e % LANE_COLUMNS] = i >= j && i < crew.end_row && k < to.width ? (j == 0 ? from : to)(i, k) : real(0);
      }
#pragma unroll
      for (int r = 0; r < FALLBACK_ROWS; r++) {
        const int i = first + r;
        const real v = scale * row_entry(rows[r], max(j - 1, 0));
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; c++) {
          const int k = lane + c * WARP;
          if (j == 0 && scales && k < WIDTH) rows[r][c] = Power(shared.exponents[k])(rows[r][c]);
          rows[r][c] = k == j - 1 ? v : fma(-v, w[c], rows[r][c]);
          if (i >= j && i < crew.end_row && k >= j - 1 && k < to.width) to(i, k) = rows[r][c];
          if (i == j) shared.sums.of_crew[PIVOT_ROW_AT + k] = rows[r][c];
        }
        const double x = row_entry(rows[r], j);
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; c++)
          if (i > j) products[c] = fma(x, double(rows[r][c]), products[c]);
      }
    }
    if (j == to.width) break;

#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) shared.sums.of_warps[warp][lane + c * WARP] = products[c];
    __syncthreads();
    double total[1] = {shared.sums.of_crew[threadIdx.x]};
    for (int other = 0; other < WARPS && threadIdx.x < WARP * LANE_COLUMNS; other++) total[0] += shared.sums.of_warps[other][threadIdx.x];
    crew.sum(total);
    shared.sums.of_crew[threadIdx.x] = total[0];
    __syncthreads();

    const double *product = shared.sums.of_crew, *top = shared.sums.of_crew + PIVOT_ROW_AT;
    const Reflector<double> h = make_reflector(top[j], product[j] <= NEGLIGIBLE_SQUARE<real> ? 0 : product[j]);
    scale = h.scale;
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) {
      const int k = lane + c * WARP;
      w[c] = k > j ? h.tau * fma(h.scale, product[k], top[k]) : 0;
      if (warp == 0 && k < WIDTH) out.results.top[j][k] = k == j ? h.beta : top[k] - w[c];
    }
    if (threadIdx.x == 0) shared.tau[j] = h.tau;
    if (const int i = threadIdx.x; FORMS_T && i <= j) {  // column j of T, whose rows wait in float64 in place of U⁻¹
      double sum = i == j;
      for (int k = i; k < j; k++) sum -= out.inverse[k][i] * fma(h.scale, product[k], top[k]);
      out.results.t[i][j] = out.inverse[j][i] = h.tau * sum;
    }
    __syncthreads();
  }
  each_pair(0, 1, [&](int i, int j) { out.inverse[i][j] = i == j, out.inverse[i][j + 1] = i == j + 1; });
  __syncthreads();
}
