// Householder's method on a panel, from its Gram matrix G and its top square A alone.
//
// Reflectors keep inner products, so step j needs no sum over the rows: the column's norm is √G_jj, and
// row j of R is row j of G over beta. G loses that row's outer product, which is Cholesky's method, and
// A takes a step of Gaussian elimination with the pivot row A_j − R_j, which is row j of U.
//
// G and A lie in registers (crew.cuh). Each step publishes a row of G and a row and a column of A, each
// in a place of its own, so one barrier a step is enough.
#pragma once
#include "cholesky/factors.cuh"

// The guard. Rounding errors in G reach V multiplied by the amplification, the largest squared norm of a
// column of diag(‖p_i‖)·U⁻¹. Up to this bound they stay under the rounding of `real` itself.
constexpr double MAX_AMPLIFICATION = sizeof(real) == 4 ? 0x1p28 : 0x1p4;
// A tail whose share of its column's square is under this times the amplification may really be zero.
// LAPACK's signs depend on that, so such a panel is left to the fallback.
constexpr double DOUBTFUL_TAIL = 0x1p-44;

// Steps 16·S to 16·S + 15, and then the later stages, which touch fewer registers.
template <int S> __device__ __forceinline__ void eliminate_from(double (&g)[UPPER_CELLS], double (&a)[CELLS][CELLS], Shared& shared, unsigned long long zero_columns) {
  Triangles& out = shared.triangles;
  const int y = threadIdx.x / SIDE, x = threadIdx.x % SIDE;
#pragma unroll 1
  for (int step = 0; step < SIDE; step++) {
    const int j = SIDE * S + step;
    if (y == step) {
      if (zero_columns >> j & 1) {  // stand in for it with e_j, whose reflector only negates row j
        if (x == step) a[S][S] = 1;
#pragma unroll
        for (int k = S; k < CELLS; k++) g[upper_cell(S, k)] = a[S][k];
      }
#pragma unroll
      for (int k = S; k < CELLS; k++) out.r[j][SIDE * k + x] = g[upper_cell(S, k)], out.u[j][SIDE * k + x] = a[S][k];
    }
    if (x == step)
#pragma unroll
      for (int i = S; i < CELLS; i++) out.v1t[j][SIDE * i + y] = a[i][S];
    __syncthreads();

    const double square = out.r[j][j], pivot = out.u[j][j];
    const double over_beta = -copysign(refined_rsqrt(square), pivot);
    const double over_pivot = refined_reciprocal(fma(-square, over_beta, pivot));
    double r[CELLS], u[CELLS];
#pragma unroll
    for (int k = S; k < CELLS; k++) {
      r[k] = out.r[j][SIDE * k + x] * over_beta;
      u[k] = (out.u[j][SIDE * k + x] - r[k]) * over_pivot;
    }
#pragma unroll
    for (int i = S; i < CELLS; i++) {
      const double r_i = out.r[j][SIDE * i + y] * over_beta, a_i = out.v1t[j][SIDE * i + y];
#pragma unroll
      for (int k = S; k < CELLS; k++) {
        if (k >= i) g[upper_cell(i, k)] = fma(-r_i, r[k], g[upper_cell(i, k)]);
        a[i][k] = fma(-a_i, u[k], a[i][k]);
      }
    }
    if (threadIdx.x == 0) shared.beta_reciprocals[j] = over_beta, shared.pivot_reciprocals[j] = over_pivot;
  }
  if constexpr (S + 1 < CELLS) eliminate_from<S + 1>(g, a, shared, zero_columns);
}

// Leaves U⁻¹, R and V₁ᵀ in shared memory, and says whether they can be trusted.
__device__ __forceinline__ bool eliminate(double (&g)[UPPER_CELLS], double (&a)[CELLS][CELLS], Shared& shared, int rows) {
  Triangles& out = shared.triangles;
  each_upper([&](int i, int j, int cell) {
    if (i == j) shared.column_squares[j] = g[cell], shared.identity[j] = g[cell] == 0 || j == rows - 1;
  });
  __syncthreads();
  unsigned long long zero_columns = 0;
#pragma unroll
  for (int j = 0; j < WIDTH; j += WARP)
    zero_columns |= static_cast<unsigned long long>(__ballot_sync(ALL_LANES, shared.column_squares[j + threadIdx.x % WARP] == 0)) << j;

  eliminate_from<0>(g, a, shared, zero_columns);
  __syncthreads();

  // Turn what was published into the three triangles. A reflector that is the identity leaves its row
  // of A as it is, and has no part in U.
  each_upper([&](int i, int j, int) {
    const bool identity = shared.identity[i], zero = zero_columns >> j & 1;
    const double top = zero ? 0 : out.u[i][j];
    const double r = identity || zero ? top : out.r[i][j] * shared.beta_reciprocals[i];
    out.r[i][j] = i <= j ? r : 0;
    out.u[i][j] = i > j ? 0 : identity ? i == j : top - r;
    out.v1t[i][j] = i < j && !identity ? out.v1t[i][j] * shared.pivot_reciprocals[i] : i == j;
  });
  __syncthreads();
  invert(out.u);

  constexpr int SHARERS = THREADS / WIDTH;
  const int j = threadIdx.x / SHARERS;
  double amplification = 0;
#pragma unroll
  for (int first = 0; first < WIDTH; first += SHARERS) {
    const int i = first + threadIdx.x % SHARERS;
    if (i <= j) amplification = fma(out.u[i][j] * out.u[i][j], shared.column_squares[i], amplification);
  }
  amplification = warp_sum<SHARERS>(amplification);
  // tau = 1 + |pivot|/norm, so the tail's share of the column's square is tau·(2 − tau).
  const double tau = -shared.beta_reciprocals[j] * refined_reciprocal(shared.pivot_reciprocals[j]);
  const bool sound = amplification <= MAX_AMPLIFICATION && tau * (2 - tau) > DOUBTFUL_TAIL * (1 + amplification);
  return __syncthreads_and(sound || shared.identity[j]);
}

// T⁻¹ = −V₁ᵀ·R·U⁻¹, in place of R.
__device__ __forceinline__ void form_t_inverse(Triangles& t) {
  multiply(t.r, t.r, t.u, 1);
  multiply(t.r, t.v1t, t.r, -1);
}
