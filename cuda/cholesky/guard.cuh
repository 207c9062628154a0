// Decides whether the elimination (eliminate.cuh) can be trusted, and if so rounds its lines into the factors.
#pragma once
#include "cholesky/factors.cuh"

// Rounding errors in G reach V multiplied by the amplification, the largest squared norm of a
// column of diag(‖p_i‖)·U⁻¹. Up to this bound they stay under the rounding of `real` itself.
constexpr double MAX_AMPLIFICATION = sizeof(real) == 4 ? 0x1p28 : 0x1p4;
// A tail whose share of its column's square is under this times the amplification may really be zero.
// LAPACK's signs depend on that, so such a panel is left to the fallback.
constexpr double DOUBTFUL_TAIL = 0x1p-44;

// A few threads share each step's lines. Adding zero turns −0 into 0.
__device__ __forceinline__ bool accept_factors(Shared& shared, int width) {
  constexpr int SHARERS = 4 * WIDTH <= THREADS ? 4 : 2, EACH = WIDTH / SHARERS;
  Factors& out = shared.factors;
  const bool active = threadIdx.x < SHARERS * width;
  const int j = active ? threadIdx.x / SHARERS : width - 1, first = threadIdx.x % SHARERS;
  real from_row[EACH], from_column[EACH];
  double amplification = 0;
#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    from_row[e] = (FORMS_T && k <= j ? out.u(j, k) : out.r(j, k)) + 0.0;
    const double v = out.v(j, k) + 0.0, inverse = k <= j ? v : 0;
    from_column[e] = v, out.inverse[j][k] = inverse * shared.input_scales[k];
    amplification = fma(inverse * inverse, shared.column_squares[k], amplification);
  }
  amplification = warp_sum<SHARERS>(amplification);
  // tau = 1 + |pivot|/norm, so the tail's share of the column's square is tau·(2 − tau).
  const auto [diagonal, tau] = shared.elimination.pivots[j];
  const bool sound = amplification <= MAX_AMPLIFICATION && tau * (2 - tau) > DOUBTFUL_TAIL * (1 + amplification);
  if (!__syncthreads_and(sound || tau == 0 || !active)) return false;

#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    if (k > j) out.results.top[j][k] = from_row[e], out.results.top[k][j] = from_column[e];
    else if (FORMS_T) out.results.t[k][j] = from_row[e];
  }
  if (active && first == 0) out.results.top[j][j] = diagonal, shared.tau[j] = tau;
  __syncthreads();
  return true;
}
