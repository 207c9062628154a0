// Decides whether the elimination (eliminate.cuh) can be trusted, and if so rounds its lines into the results.
//
// Rounding errors in G reach column j of V multiplied by its amplification,
//
//   Σ_{k ≤ j} G[k][k]·U⁻¹[k][j]²
//
// which is large when column j is nearly a combination of the earlier ones.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/factors.cuh"

// Up to this amplification, the errors stay under the rounding of `real` itself.
constexpr double MAX_AMPLIFICATION = sizeof(real) == 4 ? 0x1p28 : 0x1p4;
// A tail, the part of a column below its pivot, may really be zero if its share of the column's square is under
// this times the amplification. LAPACK's signs depend on that, so such a panel gets a closer look (two_passes.cuh).
constexpr double DOUBTFUL_TAIL = 0x1p-44;

// Whether a reflector that is not the identity can be trusted. It cannot if either argument is NaN.
__device__ __forceinline__ bool is_sound(double amplification, double tau) {
  // tau = 1 + |pivot|/norm, so the tail's share of the column's square is tau·(2 − tau).
  return amplification <= MAX_AMPLIFICATION && tau * (2 - tau) > DOUBTFUL_TAIL * (1 + amplification);
}

// Asks trusts(amplification, tau) of each reflector that is not the identity.
// Returns the same verdict in every thread. If it is true, shared.factors has the results and U⁻¹, and shared.tau is set.
// The results overwrite the lines, so they wait in registers for the barrier of the verdict.
template <class Trusts> __device__ __forceinline__ bool accept_factors(Shared& shared, int width, Trusts trusts) {
  constexpr int SHARERS = 4 * WIDTH <= THREADS ? 4 : 2;  // the threads that share the lines of step j
  constexpr int EACH = WIDTH / SHARERS;
  Factors& factors = shared.factors;
  const unsigned thread = fresh_thread_index();
  const bool active = thread < SHARERS * width;
  const int j = active ? thread / SHARERS : width - 1;
  const int first = thread % SHARERS;

  // Read the lines, and leave U⁻¹ in place of V's, ready for unscaled rows. Adding zero turns −0 into 0.
  real r_or_t[EACH] = {};  // R[j][k] for k > j, or else T[k][j]
  real v[EACH] = {};       // V[k][j] for k > j
  double amplification = 0;
#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    r_or_t[e] = (FORMS_T && k <= j ? factors.u(j, k) : factors.r(j, k)) + 0.0;
    const double v_or_inverse = factors.v(j, k) + 0.0;
    const double inverse = k <= j ? v_or_inverse : 0;
    v[e] = v_or_inverse;
    factors.inverse[j][k] = inverse * shared.input_scales[k];
    amplification = fma(inverse * inverse, shared.column_squares[k], amplification);
  }
  amplification = warp_sum<SHARERS>(amplification);

  const auto [diagonal, tau] = shared.elimination.pivots[j];
  if (!__syncthreads_and(!active || tau == 0 || trusts(amplification, tau))) return false;

  Results& results = factors.results;
#pragma unroll
  for (int e = 0; e < EACH && active; e++) {
    const int k = first + SHARERS * e;
    if (k > j) {
      results.top[j][k] = r_or_t[e];
      results.top[k][j] = v[e];
    } else if (FORMS_T) {
      results.t[k][j] = r_or_t[e];
    }
  }
  if (active && first == 0) {
    results.top[j][j] = diagonal;
    shared.tau[j] = tau;
  }
  __syncthreads();
  return true;
}
