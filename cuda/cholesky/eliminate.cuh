// Householder's method on a panel, from its Gram matrix G and its top square A alone.
//
// Reflectors keep inner products, so step j needs no sum over the rows: the column's norm is √G_jj, and
// row j of R is row j of G over beta. G loses that row's outer product, which is Cholesky's method, and
// A takes a step of Gaussian elimination with the pivot row A_j − R_j, which is row j of U. So step j
// makes three lines (factors.cuh): row j of R, row j of U and column j of V.
//
// The row and the column that it finishes are put to work again, as in Gauss-Jordan elimination, and
// fill the first half of the later lines. The row becomes a new row e_jᵀ of the panel, which the steps
// turn into row j of U⁻¹, as they turn any row into one of V. The column becomes a new column e_j, whose
// entries in U are row j of T.
//
// The steps are a chain of square roots and divisions, so they go eight at a time, in registers, without
// a barrier. Meanwhile other warps bring the next eight lines up to date on the tensor cores.
#pragma once
#include "cholesky/factors.cuh"

constexpr int PLACES_PER_WARP = WARP - STEPS;
static_assert(STEP_WARPS * PLACES_PER_WARP >= WIDTH && STEP_WARPS + CELLS <= WARPS, "a lane for each place, and a warp for each 16");

// One place of STEPS lines: entries of a column of G and of A, and of a row of A. Each warp's first STEPS
// lanes lead: they have the places of the pivots, and post their results for the others. The lanes that
// would otherwise have those places start on the new rows and columns.
struct Place {
  int p;
  bool leads, is_new;
  double g[STEPS], column[STEPS], row[STEPS], g_diagonal, a_diagonal;

  __device__ __forceinline__ void load(Factors& lines, int first) {
    const int lane = threadIdx.x % WARP;
    leads = lane < STEPS;
    p = leads ? first + lane : threadIdx.x / WARP * PLACES_PER_WARP + lane - STEPS;
    is_new = !leads && p / STEPS == first / STEPS;
    const int at = min(p, WIDTH - 1);
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
      g[s] = 0, column[s] = row[s] = p == first + s;
      if (!is_new) g[s] = lines.r(first + s, at), column[s] = lines.u(first + s, at), row[s] = lines.v(first + s, at);
    }
    g_diagonal = lines.r(first + lane % STEPS, at), a_diagonal = lines.v(first + lane % STEPS, at);
  }

  // Bit s of `identities` says that reflector first + s is the identity, so that R's row is A's.
  __device__ __forceinline__ void take_steps(Shared& shared, int first, unsigned identities) {
    const unsigned own_step = is_new ? 1u << p % STEPS : 0, earlier_steps = (1u << p % STEPS) - 1;
    const unsigned writes = leads ? (threadIdx.x < WARP ? earlier_steps : 0) : is_new ? ~earlier_steps : p < WIDTH ? ~0u : 0;
    const unsigned writes_rows = FORMS_T || (p >= first && !is_new) ? writes : 0;
    double square = __shfl_sync(ALL_LANES, g_diagonal, 0), pivot = __shfl_sync(ALL_LANES, a_diagonal, 0);
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
      const bool identity = identities >> s & 1, starts = own_step >> s & 1;
      const double over_norm = refined_rsqrt(square), beta = -copysign(square * over_norm, pivot);
      const double unsigned_r = identity ? column[s] : (starts ? pivot : g[s]) * over_norm;
      const double r = identity ? unsigned_r : unsigned_r * copysign(1.0, beta), u = column[s] - r;
      const double v = identity ? 0 : row[s] * refined_reciprocal(pivot - beta);
      if (starts) shared.elimination.pivots[first + s] = {identity ? pivot : beta, u};
      // The next pivot need not wait for the board, nor its square for this one's sign.
      g_diagonal = fma(-unsigned_r, unsigned_r, g_diagonal), a_diagonal = fma(-v, u, a_diagonal);
      square = __shfl_sync(ALL_LANES, g_diagonal, s + 1), pivot = __shfl_sync(ALL_LANES, a_diagonal, s + 1);

      Board& board = shared.elimination.boards[threadIdx.x / WARP][s % 2];
      if (leads) board.r[p - first] = r, board.u[p - first] = u, board.v[p - first] = v;
      if (writes_rows >> s & 1) shared.factors.r(first + s, p) = r, shared.factors.u(first + s, p) = u;
      if (writes >> s & 1) shared.factors.v(first + s, p) = v;
      __syncwarp();
#pragma unroll
      for (int k = s + 1; k < STEPS; k++) {
        // The inner products of e_j are A's row, r + u.
        if constexpr (FORMS_T) g[k] = fma(board.u[k], double(starts), fma(board.r[k], starts ? u : -r, g[k]));
        else g[k] = fma(board.r[k], -r, g[k]);
        column[k] = fma(-board.v[k], u, column[k]), row[k] = fma(-board.u[k], v, row[k]);
      }
    }
  }
};

// What the earlier steps take from 16 places of the STEPS lines from `next` on.
struct Correction {
  Piece r, u, v;

  // The warp's places and lines, as mma_float64 deals them.
  static __device__ __forceinline__ int place(int half) { return (threadIdx.x / WARP - STEP_WARPS) * SIDE + threadIdx.x % WARP / 4 + 8 * half; }

  __device__ __forceinline__ void add_steps(Factors& lines, int first, int next) {
    const int k = next + threadIdx.x % WARP / 4, upper = min(place(0), WIDTH - 1), lower = min(place(1), WIDTH - 1);
#pragma unroll
    for (int four = 0; four < STEPS; four += 4) {
      const int j = first + four + threadIdx.x % 4;
      // A place that has been put to work again takes only the steps from its own on.
      const auto from = [&](int p, double entry) { return p >= next || p <= j ? entry : 0; };
      mma_float64(r.at, from(upper, lines.r(j, upper)), from(lower, lines.r(j, lower)), lines.r(j, k));
      mma_float64(u.at, from(upper, lines.u(j, upper)), from(lower, lines.u(j, lower)), lines.v(j, k));
      mma_float64(v.at, from(upper, lines.v(j, upper)), from(lower, lines.v(j, lower)), lines.u(j, k));
    }
  }

  // Calls f(e, line, place) on the lane's entries.
  template <class F> static __device__ __forceinline__ void each_entry(int next, F f) {
#pragma unroll
    for (int e = 0; e < 4; e++)
      if (WIDTH % SIDE == 0 || place(e / 2) < WIDTH) f(e, next + int(threadIdx.x % 4) * 2 + e % 2, place(e / 2));
  }

  // All the loads come before the stores, so that they overlap.
  __device__ __forceinline__ void subtract(Factors& lines, int next) {
    each_entry(next, [&](int e, int k, int p) {
      if constexpr (FORMS_T) r.at[e] = lines.r(p < next ? p : k, p < next ? k : p) + (p < next ? lines.u(p, k) : 0) - r.at[e];
      else if (p >= k) r.at[e] = lines.r(k, p) - r.at[e];
      if (FORMS_T || p > k) u.at[e] = lines.u(k, p) - u.at[e];
      v.at[e] = lines.v(k, p) - v.at[e];
    });
    each_entry(next, [&](int e, int k, int p) {
      if (FORMS_T || p >= k) lines.r(k, p) = r.at[e];
      if (FORMS_T || p > k) lines.u(k, p) = u.at[e];
      lines.v(k, p) = v.at[e];
    });
  }
};

// Turns the lines of G and A into those of R, U and V.
__device__ __forceinline__ void eliminate(Shared& shared, int rows, int width) {
  const int warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);  // tells the compiler that a warp branches as one
  const bool steps = warp < STEP_WARPS && warp * PLACES_PER_WARP < WIDTH;
#pragma unroll 1
  for (int first = 0; first < width; first += STEPS) {
    const int next = first + STEPS;
    const bool corrects = warp >= STEP_WARPS && warp < STEP_WARPS + CELLS && next < width;
    Place place;
    if (steps) place.load(shared.factors, first);
    __syncthreads();
    const unsigned identities = __ballot_sync(ALL_LANES, is_identity(shared, first + threadIdx.x % STEPS, rows));
    if (steps && identities == 0) place.take_steps(shared, first, 0);  // the usual case, compiled by itself
    else if (steps) place.take_steps(shared, first, identities);
    Correction correction;
#pragma unroll 1
    for (int earlier = 0; earlier < first && corrects; earlier += STEPS) correction.add_steps(shared.factors, earlier, next);
    __syncthreads();
    if (corrects) correction.add_steps(shared.factors, first, next), correction.subtract(shared.factors, next);
    __syncthreads();
  }
}
