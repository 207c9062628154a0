// From a panel's Gram matrix and top square, in registers, to the lines on which the elimination works.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/factors.cuh"

// Reads this thread's cells of the top square.
__device__ __forceinline__ void load_top(real (&top)[CELLS * CELLS], PanelView panel) {
  each_cell([&](int i, int j, int cell) { top[cell] = i < panel.width && j < panel.width ? panel(i, j) : real(0); });
}

// Scales G and the top square, and lays them out as the lines from which the elimination starts (factors.cuh).
// G's diagonal grows by the fraction `shift`.
__device__ __forceinline__ void start_lines(Shared& shared, const double (&g)[UPPER_CELLS], const real (&top)[CELLS * CELLS], double shift) {
  // All the loads come before the stores, so that they overlap.
  double scaled_g[UPPER_CELLS], scaled_top[CELLS * CELLS];
  each_upper([&](int i, int j, int cell) { scaled_g[cell] = g[cell] * shared.input_scales[i] * shared.input_scales[j]; });
  each_cell([&](int, int j, int cell) { scaled_top[cell] = top[cell] * shared.input_scales[j]; });

  each_upper([&](int i, int j, int cell) {
    const double x = scaled_g[cell];
    if (i <= j && j < WIDTH) shared.factors.r(i, j) = i == j ? fma(x, shift, x) : x;
    if (i == j) shared.column_squares[j] = x;
  });
  each_cell([&](int i, int j, int cell) {
    const double x = scaled_top[cell];
    if (i >= WIDTH || j >= WIDTH) return;
    const bool above_diagonal = i < j;
    if (FORMS_T || above_diagonal) shared.factors.u(i, j) = above_diagonal ? x : 0;
    shared.factors.v(j, i) = above_diagonal ? 0 : x;
  });
}
