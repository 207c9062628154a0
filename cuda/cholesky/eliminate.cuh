// Householder's method on a panel, from its Gram matrix G and its top square A alone.
//
// Reflectors keep inner products, so step j needs no sum over the rows: the column's norm is √G_jj, and
// row j of R is row j of G over beta. G loses that row's outer product, which is Cholesky's method, and
// A takes a step of Gaussian elimination with the pivot row A_j − R_j, which is row j of U.
//
// The row and the column that step j finishes are put to work again, as in Gauss-Jordan elimination.
// The row becomes a new row e_jᵀ of the panel, which the steps turn into row j of U⁻¹, as they turn any
// row into one of V. The column becomes a new column e_j, whose entries in U are row j of T.
//
// G and A lie in registers (square.cuh). Each step publishes a row of G and a row and a column of A,
// each in a place of its own, so one barrier a step is enough.
#pragma once
#include "cholesky/factors.cuh"

// The guard. Rounding errors in G reach V multiplied by the amplification, the largest squared norm of a
// column of diag(‖p_i‖)·U⁻¹. Up to this bound they stay under the rounding of `real` itself.
constexpr double MAX_AMPLIFICATION = sizeof(real) == 4 ? 0x1p28 : 0x1p4;
// A tail whose share of its column's square is under this times the amplification may really be zero.
// LAPACK's signs depend on that, so such a panel is left to the fallback.
constexpr double DOUBTFUL_TAIL = 0x1p-44;

using Cells = double[CELLS][CELLS];

__device__ __forceinline__ bool is_identity(const Shared& shared, int j, int rows) { return shared.column_squares[j] == 0 || j == rows - 1; }

// Steps 16·S to 16·S + 15, and then the later stages. Each touches only the cells that still matter.
template <int S> __device__ __forceinline__ void eliminate_from(Cells& g, Cells& a, Shared& shared, int rows, int width) {
  constexpr int FIRST = FORMS_T ? 0 : S;
  const int y = grid_y(), x = grid_x();
  const bool identity = is_identity(shared, SIDE * S + y, rows);
#pragma unroll 1
  for (int step = 0; step < min(SIDE, width - SIDE * S); step++) {
    const int j = SIDE * S + step;
    double *g_row = shared.factors.g_rows[j], *a_row = shared.factors.a_row(j), *a_column = shared.factors.inverse[j];
    if (y == step) {  // for a reflector that is the identity, R's row is A's: it stands in for G's, with a beta of 1
      if (x == step) {
        shared.pivots[j] = identity ? Pivot{1, -1, a[S][S]} : Pivot{g[S][S], a[S][S], g[S][S]};
        g[S][S] = a[S][S], a[S][S] = 1;
      }
#pragma unroll
      for (int k = FIRST; k < CELLS; k++) (g_row + x)[SIDE * k] = identity ? a[S][k] : g[S][k], (a_row + x)[SIDE * k] = a[S][k];
#pragma unroll
      for (int k = S; k < CELLS; k++) a[S][k] = k == S && x == step ? 1 : 0;
    }
#pragma unroll
    for (int i = 0; i < CELLS; i++)
      if (x == step) (a_column + y)[SIDE * i] = a[i][S];
    __syncthreads();

    const double over_beta = shared.pivots[j].over_beta(), over_pivot = shared.pivots[j].over_pivot();
#pragma unroll
    for (int i = S; i < CELLS; i++)  // the column e_j, whose inner products with the others are A's row
      if (FORMS_T && x == step) g[i][S] = (a_row + y)[SIDE * i], a[i][S] = 0;
#pragma unroll
    for (int k = FIRST; k < CELLS; k++) {
      const double g_k = (g_row + x)[SIDE * k];
      const double for_g = g_k * (over_beta * over_beta), for_a = fma(-g_k, over_beta, (a_row + x)[SIDE * k]) * over_pivot;
#pragma unroll
      for (int i = 0; i < CELLS; i++) {
        if (i >= S && (k >= i || (FORMS_T && k <= S))) g[i][k] = fma(-(g_row + y)[SIDE * i], for_g, g[i][k]);
        if (i >= S || k >= S) a[i][k] = fma(-(a_column + y)[SIDE * i], for_a, a[i][k]);
      }
    }
  }
  if constexpr (S + 1 < CELLS) eliminate_from<S + 1>(g, a, shared, rows, width);
}

// Turns the published lines into the factors, a few threads to a step, and applies the guard.
// Adding zero turns −0 into 0.
__device__ __forceinline__ bool finish_factors(Shared& shared, int rows, int width) {
  constexpr int SHARERS = 4 * WIDTH <= THREADS ? 4 : 2, EACH = WIDTH / SHARERS;
  Factors& out = shared.factors;
  const bool active = threadIdx.x < SHARERS * width;
  const int j = active ? threadIdx.x / SHARERS : width - 1, first = threadIdx.x % SHARERS;
  const Pivot pivot = shared.pivots[j];
  const double over_beta = pivot.over_beta(), over_pivot = pivot.over_pivot();
  real from_row[EACH], from_column[EACH];
  double amplification = 0;
#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    from_row[e] = FORMS_T && k <= j ? fma(-out.g_rows[j][k], over_beta, out.a_row(j)[k]) : fma(out.g_rows[j][k], over_beta, 0.0);
    const double v = fma(out.inverse[j][k], over_pivot, 0.0), inverse = k <= j ? v : 0;
    from_column[e] = v, out.inverse[j][k] = inverse;
    amplification = fma(inverse * inverse, shared.column_squares[k], amplification);
  }
  amplification = warp_sum<SHARERS>(amplification);
  // tau = 1 + |pivot|/norm, so the tail's share of the column's square is tau·(2 − tau).
  const double tau = is_identity(shared, j, rows) ? 0 : fma(-pivot.entry, over_beta, 1.0);
  const bool sound = amplification <= MAX_AMPLIFICATION && tau * (2 - tau) > DOUBTFUL_TAIL * (1 + amplification);
  if (!__syncthreads_and(sound || tau == 0 || !active)) return false;

#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    if (k > j) out.top[j][k] = from_row[e], out.top[k][j] = from_column[e];
    else if (FORMS_T) out.t[k][j] = from_row[e];
  }
  if (active && first == 0) out.top[j][j] = pivot.diagonal * over_beta, shared.tau[j] = tau;
  __syncthreads();
  return true;
}

// Leaves the factors and tau in shared memory, if they can be trusted.
__device__ __forceinline__ bool eliminate(const double (&upper)[UPPER_CELLS], Cells& a, Shared& shared, int rows, int width) {
  Cells g = {};
#pragma unroll
  for (int k = 0; k < CELLS; k++) {
#pragma unroll
    for (int i = 0; i <= k; i++) g[i][k] = upper[upper_cell(i, k)];
    if (grid_y() == grid_x()) shared.column_squares[SIDE * k + grid_x()] = g[k][k];
  }
  for (int j = width; j < WIDTH && threadIdx.x < WIDTH; j++) shared.factors.inverse[j][threadIdx.x] = 0;
  __syncthreads();
  eliminate_from<0>(g, a, shared, rows, width);
  __syncthreads();
  return finish_factors(shared, rows, width);
}
