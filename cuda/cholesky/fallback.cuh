// Plain Householder on a panel in global memory, for the panels that the guard turns away.
//
// A warp takes whole rows, a lane every 32nd column. One pass over the rows applies reflector j−1 and
// multiplies column j by every column, which gives reflector j, its update and a column of VᵀV. The crew
// then sums those products: one barrier a column and round.
#pragma once
#include "cholesky/factors.cuh"

constexpr int LANE_COLUMNS = WIDTH / WARP, FALLBACK_ROWS = 8;  // the rows that a warp has in flight

// Entry j of a row that the warp holds.
__device__ __forceinline__ real row_entry(const real (&row)[LANE_COLUMNS], int j) {
  return __shfl_sync(ALL_LANES, j < WARP ? row[0] : row[LANE_COLUMNS - 1], j);
}

// Leaves V below the top square of `to`; R and V₁ᵀ in shared memory; and T⁻¹ in place of U.
__device__ __noinline__ void fall_back(PanelView from, PanelView to, bool scales, Crew crew, Shared& shared) {
  Triangles& out = shared.triangles;
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  each_upper([&](int i, int j, int) { out.u[i][j] = out.v1t[i][j] = i == j, out.r[i][j] = 0; });
  if (threadIdx.x < WIDTH) shared.identity[threadIdx.x] = true;

  real w[LANE_COLUMNS] = {}, scale = 0;
  for (int j = 0; j <= to.width; j++) {
    double products[LANE_COLUMNS] = {};
    shared.sums[threadIdx.x] = 0;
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
          if (j == 0 && scales) rows[r][c] = Power(shared.exponents[k])(rows[r][c]);
          rows[r][c] = k == j - 1 ? v : fma(-v, w[c], rows[r][c]);
          if (i >= j && i < crew.end_row && k >= j - 1 && k < to.width) to(i, k) = rows[r][c];
          if (i == j) shared.sums[WIDTH + k] = rows[r][c];
        }
        const double x = row_entry(rows[r], j);
#pragma unroll
        for (int c = 0; c < LANE_COLUMNS; c++)
          if (i > j) products[c] = fma(x, double(rows[r][c]), products[c]);
      }
    }
    if (j == to.width) break;

#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) shared.warp_sums[warp][lane + c * WARP] = products[c];
    __syncthreads();
    double total[1] = {shared.sums[threadIdx.x]};  // the products, and then row j
    for (int other = 0; other < WARPS && threadIdx.x < WIDTH; other++) total[0] += shared.warp_sums[other][threadIdx.x];
    crew.sum(total);
    shared.sums[threadIdx.x] = total[0];
    __syncthreads();

    const double *product = shared.sums, *top = shared.sums + WIDTH;
    const Reflector<double> h = make_reflector(top[j], product[j] <= NEGLIGIBLE_SQUARE<real> ? 0 : product[j]);
    scale = h.scale;
#pragma unroll
    for (int c = 0; c < LANE_COLUMNS; c++) {
      const int k = lane + c * WARP;
      const double with_v = fma(h.scale, product[k], top[k]);
      w[c] = k > j ? h.tau * with_v : 0;
      if (warp != 0) continue;
      if (k < j) out.u[k][j] = with_v, out.v1t[k][j] = top[k];
      if (k > j) out.r[j][k] = top[k] - w[c];
      if (k == j) out.r[j][j] = h.beta, out.u[j][j] = 1 / h.tau, shared.identity[j] = h.tau == 0;
    }
    __syncthreads();
  }
  __syncthreads();
}
