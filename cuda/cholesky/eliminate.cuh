// Householder's method on a panel, from its Gram matrix G and its top square A alone.
//
// THE RECURRENCE. Reflectors keep inner products, so no step needs a sum over the rows. Step j is:
//
//   beta = −sign(A[j][j])·√G[j][j]
//   for each p > j:
//     R[j][p] = G[j][p] / beta                  a step of Cholesky's method
//     U[j][p] = A[j][p] − R[j][p]               what the reflector takes from row j
//     V[p][j] = A[p][j] / (A[j][j] − beta)
//   for each k > j and p > j:
//     G[k][p] −= R[j][k]·R[j][p]                the Schur complement
//     A[k][p] −= V[k][j]·U[j][p]                a step of Gaussian elimination, with U's row as the pivot row
//
// So step j turns three vectors, G's row, A's row and A's column, into R's row, U's row and V's column. Those are its
// three lines, r(j, ·), u(j, ·) and v(j, ·) in factors.cuh. By the symmetry of G, each later line k is updated alike:
//
//   r(k, p) −= r(j, k)·r(j, p)        u(k, p) −= v(j, k)·u(j, p)        v(k, p) −= u(j, k)·v(j, p)             (∗)
//
// U⁻¹ AND T. After step p, position p of the lines is free. It is reused, as in Gauss-Jordan elimination: just before
// step p, the panel gains a new row e_pᵀ and a new column e_p there, and the same recurrence carries them along.
//
//   The steps turn any row x into x·U⁻¹, so for j ≥ p                     v(j, p) = U⁻¹[p][j].
//   They take Tᵀ·Vᵀ·c from any column c, so for j ≥ p, with FORMS_T,      u(j, p) = T[p][j], and u(p, p) = tau.
//   The new column's inner products, which G needs, are row p of A:       G[k][p] = A[p][k] = r(p, k) + u(p, k).
//
// THE SCHEDULE. The steps are a chain of square roots and divisions, so they go in rounds of STEPS = 8, in registers,
// without a barrier. A lane holds one position of the round's lines (Position). All that (∗) needs from other lanes is
// the entries at the round's own eight positions, so every warp holds those too, in its first eight lanes, the leaders.
// Lines of later rounds are left alone until they are next. Then they take (∗) from all earlier steps at once, as
// products on the tensor cores (Correction); other warps work on that while the steps run.
//
// -D parameters (see cholesky_panel.cu): WIDTH, FORMS_T, PACKS.
#pragma once
#include "cholesky/factors.cuh"
#include "lib/packed.cuh"

constexpr bool PACKS_ALL = PACKS && WIDTH == PACKED_WIDTH;  // even the zero columns past the panel's width

constexpr int POSITIONS_PER_WARP = WARP - STEPS;  // besides the leaders'
static_assert(STEP_WARPS * POSITIONS_PER_WARP >= WIDTH, "a lane for each position");
static_assert(STEP_WARPS + CELLS <= WARPS, "a correcting warp for each 16 positions");

// Position p of the lines of one round, which has the steps from `first` on.
struct Position {
  int p;
  bool leads;   // p is one of the round's own positions, and this lane holds the old entries there
  bool is_new;  // p is one of them too, but this lane holds the new row and column
  // With j = first + s, entry s of these is G[j][p], A[j][p] and A[p][j].
  double g[STEPS], column[STEPS], row[STEPS];
  // In a leader, second copies of G[p][p] and A[p][p], which it can update without hearing from other lanes.
  double g_diagonal, a_diagonal;

  __device__ __forceinline__ void load(Factors& lines, int first) {
    const int lane = threadIdx.x % WARP;
    leads = lane < STEPS;
    p = leads ? first + lane : threadIdx.x / WARP * POSITIONS_PER_WARP + lane - STEPS;
    is_new = !leads && p / STEPS == first / STEPS;
    const int at = min(p, WIDTH - 1);  // a lane past the end repeats the last, and stores nothing
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
      const double unit = p == first + s;  // an entry of e_p
      g[s] = 0;
      row[s] = unit;
      column[s] = unit;
      if (!is_new) {
        g[s] = lines.r(first + s, at);
        column[s] = lines.u(first + s, at);
        row[s] = lines.v(first + s, at);
      }
    }
    g_diagonal = lines.r(first + lane % STEPS, at);
    a_diagonal = lines.v(first + lane % STEPS, at);
  }

  // The steps whose results this lane stores in the lines, with bit s for step first + s. One of the round's own
  // positions belongs to the first warp's leader before its step, and to the new row and column from then on.
  __device__ __forceinline__ unsigned stored_steps() const {
    const unsigned before_own = (1u << p % STEPS) - 1;
    if (leads) return threadIdx.x < WARP ? before_own : 0;
    if (is_new) return ~before_own;
    return p < WIDTH ? ~0u : 0;
  }

  // Applies (∗) of step s to the round's later lines. r, u and v are the step's results at this position, and `posted`
  // has them at the leaders'. A column that `starts` with this step has yet to get its inner products, r(j, k) + u(j, k):
  // with them, its (∗) is u(j, k) + r(j, k)·(1 − r), and 1 − r is u.
  __device__ __forceinline__ void update(int s, const LeaderResults& posted, double r, double u, double v, bool starts) {
#pragma unroll
    for (int k = s + 1; k < STEPS; k++) {
      if constexpr (FORMS_T) g[k] = fma(posted.u[k], double(starts), fma(posted.r[k], starts ? u : -r, g[k]));
      else g[k] = fma(posted.r[k], -r, g[k]);
      column[k] = fma(-posted.v[k], u, column[k]);
      row[k] = fma(-posted.u[k], v, row[k]);
    }
  }

  // Takes the round's steps. Bit s of `identities` says that reflector first + s is the identity. R's row is then A's,
  // and the other two lines are zero. A short last round stops halfway, unless its columns are packed.
  __device__ __forceinline__ void take_steps(Shared& shared, int first, int width, unsigned identities) {
    const unsigned starting_step = is_new ? 1u << p % STEPS : 0;
    const unsigned stores_v = stored_steps();
    const bool is_old_column = p >= first && !is_new;
    const unsigned stores_r_and_u = FORMS_T || is_old_column ? stores_v : 0;  // only T needs the new columns
    double square = __shfl_sync(ALL_LANES, g_diagonal, 0);                    // G[j][j], for the step j at hand
    double pivot = __shfl_sync(ALL_LANES, a_diagonal, 0);                     // A[j][j]
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
      if (!PACKS_ALL && s == STEPS / 2 && first + s >= width) break;
      const bool identity = identities >> s & 1;
      const bool starts = starting_step >> s & 1;  // this is step p, and the lane has the new row and column

      // This position of the three lines. R's entry gets its sign last, since the next square does not need it.
      const double inverse_norm = refined_rsqrt(square);
      const double beta = -copysign(square * inverse_norm, pivot);
      const double inner_product = starts ? pivot : g[s];
      const double unsigned_r = identity ? column[s] : inner_product * inverse_norm;
      const double r = identity ? unsigned_r : unsigned_r * copysign(1.0, beta);
      const double u = column[s] - r;
      const double v = identity ? 0 : row[s] * refined_reciprocal(pivot - beta);
      if (starts) shared.elimination.pivots[first + s] = {identity ? pivot : beta, u};

      // The next step's square and pivot go ahead by a shuffle, so the chain does not wait for shared memory.
      g_diagonal = fma(-unsigned_r, unsigned_r, g_diagonal);
      a_diagonal = fma(-v, u, a_diagonal);
      square = __shfl_sync(ALL_LANES, g_diagonal, s + 1);
      pivot = __shfl_sync(ALL_LANES, a_diagonal, s + 1);

      // The leaders post their results for the warp, and the lines get theirs.
      LeaderResults& posted = shared.elimination.posted[threadIdx.x / WARP][s % 2];
      if (leads) {
        posted.r[p - first] = r;
        posted.u[p - first] = u;
        posted.v[p - first] = v;
      }
      if (stores_r_and_u >> s & 1) {
        shared.factors.r(first + s, p) = r;
        shared.factors.u(first + s, p) = u;
      }
      if (stores_v >> s & 1) shared.factors.v(first + s, p) = v;
      __syncwarp();
      update(s, posted, r, u, v, starts);
    }
  }
};

// What (∗) takes from the next round's lines k = next, …, next + 7, at one warp's 16 positions p:
//
//   r = Σ_j r(j, p)·r(j, k)        u = Σ_j u(j, p)·v(j, k)        v = Σ_j v(j, p)·u(j, k)
//
// Each is a 16×8 product, in the layout of ptx/mma.cuh.
struct Correction {
  unsigned thread;
  Piece r, u, v;

  // The lane's position in the first or the second half of the warp's.
  __device__ __forceinline__ int position(int half) const { return (thread / WARP - STEP_WARPS) * SIDE + thread % WARP / 4 + 8 * half; }

  // Adds the round of steps j that starts at `first`.
  __device__ __forceinline__ void add_steps(Factors& lines, int first, int next) {
    const int k = next + threadIdx.x % WARP / 4;
    const int p0 = min(position(0), WIDTH - 1), p1 = min(position(1), WIDTH - 1);
#pragma unroll
    for (int four = 0; four < STEPS; four += 4) {
      const int j = first + four + threadIdx.x % 4;
      // A position before `next` has been reused, and its entries from before step p are the old row's and column's.
      const auto current = [&](int p, double entry) { return p >= next || p <= j ? entry : 0; };
      mma_float64(r.at, current(p0, lines.r(j, p0)), current(p1, lines.r(j, p1)), lines.r(j, k));
      mma_float64(u.at, current(p0, lines.u(j, p0)), current(p1, lines.u(j, p1)), lines.v(j, k));
      mma_float64(v.at, current(p0, lines.v(j, p0)), current(p1, lines.v(j, p1)), lines.u(j, k));
    }
  }

  // Calls f(e, k, p) for each entry e of the lane's pieces, which is position p of line k.
  template <class F> __device__ __forceinline__ void each_entry(int next, F f) const {
#pragma unroll
    for (int e = 0; e < 4; e++)
      if (WIDTH % SIDE == 0 || position(e / 2) < WIDTH) f(e, next + int(threadIdx.x % 4) * 2 + e % 2, position(e / 2));
  }

  // G[k][p] before any step. For a new column it is row p of A.
  static __device__ __forceinline__ double first_inner_product(Factors& lines, int k, int p, bool is_new) {
    const double from_r = lines.r(is_new ? p : k, is_new ? k : p);
    return from_r + (is_new ? lines.u(p, k) : 0);
  }

  // Brings the next round's lines up to date. Without FORMS_T, r and u have only the positions from k on.
  // All the loads come before the stores, so that they overlap.
  __device__ __forceinline__ void subtract(Factors& lines, int next) {
    each_entry(next, [&](int e, int k, int p) {
      if constexpr (FORMS_T) r.at[e] = first_inner_product(lines, k, p, p < next) - r.at[e];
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

// Whether reflector j is the identity, as far as can be known beforehand: its column is zero, or it has no tail.
__device__ __forceinline__ bool is_identity(const Shared& shared, int j, int rows) { return shared.column_squares[j] == 0 || j == rows - 1; }

// Whether any is. Every warp finds that out for itself. The zero columns that fill up the last round would get NaN
// without their identities, which matters only if they are packed.
__device__ __forceinline__ bool has_identities(const Shared& shared, int rows, int width) {
  const int end = PACKS_ALL ? (width + STEPS - 1) / STEPS * STEPS : width;
  bool found = false;
#pragma unroll
  for (int c = 0; c < LANE_COLUMNS; c++) {
    const int j = fresh_thread_index() % WARP + c * WARP;
    found |= j < end && is_identity(shared, j, rows);
  }
  return __any_sync(ALL_LANES, found);
}

// Turns the lines of G and A into those of R, U and V. The first STEP_WARPS warps take the steps, and the next correct.
template <bool HAS_IDENTITIES> __device__ __forceinline__ void eliminate(Shared& shared, int rows, int width) {
  const unsigned thread = fresh_thread_index();
  const int warp = __shfl_sync(ALL_LANES, thread / WARP, 0);  // tells the compiler that a warp branches as one
  const bool steps = warp < STEP_WARPS && warp * POSITIONS_PER_WARP < WIDTH;
#pragma unroll 1
  for (int first = 0; first < width; first += STEPS) {
    const int next = first + STEPS;
    const bool corrects = warp >= STEP_WARPS && warp < STEP_WARPS + CELLS && next < width;
    Position position{};  // left unset, it would keep its registers through every other phase
    if (steps) position.load(shared.factors, first);
    __syncthreads();

    // This round's steps run beside the sum of the earlier rounds' corrections.
    const unsigned identities = HAS_IDENTITIES ? __ballot_sync(ALL_LANES, is_identity(shared, first + threadIdx.x % STEPS, rows)) : 0;
    if (steps) position.take_steps(shared, first, width, identities);
    Correction correction{thread};
#pragma unroll 1
    for (int earlier = 0; earlier < first && corrects; earlier += STEPS) correction.add_steps(shared.factors, earlier, next);
    __syncthreads();

    // Only this round's correction has to wait for them.
    if (corrects) {
      correction.add_steps(shared.factors, first, next);
      correction.subtract(shared.factors, next);
    }
    __syncthreads();
  }
}
