// Solves small least-squares problems from start to finish, one warp each: A and B are read once,
// and only X and the record are written. A system that is not surely of full rank leaves its R and
// QᵀB for solve.cu instead.
//
// Data: lane l holds rows l, l + 32, … of [A B] in registers. Each step shifts the columns left by
// one, so the pivot column is always register 0 and the loop need not be unrolled. Finished rows of
// [R QᵀB] go to shared memory.
// Barriers: the block is one warp; its one barrier only orders its shared memory.
// Limits: n ≤ m ≤ 32·ROWS, n ≤ 32 and n + rhs ≤ COLUMNS. RUN adjacent entries of A move at once.
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"
#include "lib/team.cuh"
#include "solve/record.cuh"
#include "solve/warp_triangle.cuh"

constexpr int GROUP = 4;  // columns reflected together, so that their sums share shuffles
static_assert(COLUMNS % GROUP == 1, "a pivot column and whole groups; the odd stride also avoids bank conflicts");

struct Shared {
  real r[WARP < COLUMNS ? WARP : COLUMNS][COLUMNS];
  real residual[COLUMNS];  // for the columns of B
  int peak[COLUMNS];
};

// Loads [A B] with each column scaled by a power of two. Returns whether it is finite.
__device__ __forceinline__ bool load_scaled(real (&w)[ROWS][COLUMNS], Shared& shared, Batch<real> a, Batch<real> b, int m, int n, int rhs, int target) {
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const int i = r * WARP + threadIdx.x;
    const real *left = a.row(blockIdx.x, i), *right = b.row(blockIdx.x, i) - n;
#pragma unroll
    for (int first = 0; first < COLUMNS; first += RUN) {
      Vector<real, RUN> run{};
      if (i < m && first < n) run = *reinterpret_cast<const Vector<real, RUN>*>(left + first);
#pragma unroll
      for (int j = first; j < first + RUN && j < COLUMNS; j++) w[r][j] = i < m && first >= n && j < n + rhs ? right[j] : run.at[j - first];
    }
  }
  bool finite = true;
#pragma unroll
  for (int first = 0; first < COLUMNS; first += WARP) {  // each lane works out one column's scale
    int mine = 0;
#pragma unroll
    for (int j = first; j < first + WARP && j < COLUMNS; j++) {
      int peak = 0;
#pragma unroll
      for (int r = 0; r < ROWS; r++) peak = max(peak, magnitude_key(w[r][j]));
      peak = whole_warp_max(peak);
      if (threadIdx.x == j - first) mine = peak;
    }
    finite &= is_finite_key(mine);
    const int exponent = scale_exponent(mine, target);
    if (first + threadIdx.x < COLUMNS) shared.peak[first + threadIdx.x] = mine;
    const Power up(exponent);
#pragma unroll
    for (int j = first; j < first + WARP && j < COLUMNS; j++) {
      const real half = __shfl_sync(ALL_LANES, up.first, j), other_half = __shfl_sync(ALL_LANES, up.second, j);
#pragma unroll
      for (int r = 0; r < ROWS; r++) w[r][j] = w[r][j] * half * other_half;
    }
  }
  return __all_sync(ALL_LANES, finite);
}

// The squared norm of a column below row k.
__device__ __forceinline__ real square_below(const real (&w)[ROWS][COLUMNS], int j, int k) {
  real square = int(threadIdx.x) > k ? w[0][j] * w[0][j] : 0;
#pragma unroll
  for (int r = 1; r < ROWS; r++) square = fma(w[r][j], w[r][j], square);
  return warp_sum(square);
}

// Makes reflector k and applies it to the `rest` columns after it.
__device__ __forceinline__ void eliminate(real (&w)[ROWS][COLUMNS], real* row, int k, int rest) {
  const int lane = threadIdx.x;
  const Reflector<real> reflector = make_reflector(__shfl_sync(ALL_LANES, w[0][0], k), square_below(w, 0, k));
  real v[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) v[r] = r > 0 || lane > k ? w[r][0] * reflector.scale : real(lane == k);
  if (lane == k) row[0] = reflector.beta;
#pragma unroll
  for (int first = 0; first + 1 < COLUMNS; first += GROUP) {
    if (first >= rest) break;
    real sums[GROUP] = {};
#pragma unroll
    for (int e = 0; e < GROUP * ROWS; e++) sums[e % GROUP] = fma(v[e / GROUP], w[e / GROUP][first + 1 + e % GROUP], sums[e % GROUP]);
    gather_lanes(sums, reflector.tau * scattered_sums(sums));
#pragma unroll
    for (int j = first + 1; j <= first + GROUP; j++) {
#pragma unroll
      for (int r = 0; r < ROWS; r++) w[r][j - 1] = fma(-sums[j - first - 1], v[r], w[r][j]);
      if (lane == k && j <= rest) row[j] = w[0][j - 1];
    }
  }
}

// Writes R, and QᵀB with the residual as one more row, as they are scaled.
__device__ __forceinline__ void write_triangle(const Shared& shared, Batch<real> unsolved, Scales of_a, Scales of_b, int n, int rhs) {
  for (int j = threadIdx.x; j < n + rhs; j += WARP) {
    (j < n ? of_a.peak(blockIdx.x, j) : of_b.peak(blockIdx.x, j - n)) = shared.peak[j];
    for (int i = 0; i <= min(j, n); i++) unsolved(blockIdx.x, i, j) = i < n ? shared.r[i][j] : shared.residual[j];
  }
}

// The lane's column is `length` long after being multiplied by 2^exponent.
__device__ __forceinline__ int tiny_column(real length, int exponent, bool active, Tolerances tolerances) {
  constexpr int FAR = 1 << 20;
  const double weight = ldexp(double(length), -warp_max(active ? -exponent : -FAR) - exponent);
  const double heaviest = warp_max(active ? weight : 0);
  const double lightest = -warp_max(active ? -weight : -heaviest);
  const int column = __ffs(__ballot_sync(ALL_LANES, active && weight == lightest)) - 1;
  return lightest < heaviest * tolerances.noise * TINY_NOISES ? column : -1;
}

extern "C" __global__ void __launch_bounds__(WARP) solve_small(Batch<real> a, Batch<real> b, Batch<real> x, Batch<real> unsolved, Scales of_a, Scales of_b,
                                                              double* records, Tolerances tolerances, int m, int n, int rhs) {
  constexpr int TRUST_MARGIN = 8;  // allows for a low estimate
  Shared& shared = *shared_memory<Shared>();
  const int lane = threadIdx.x, target = of_a.target;
  int* status = of_a.status;
  real w[ROWS][COLUMNS];
  if (!load_scaled(w, shared, a, b, m, n, rhs, target)) {
    if (lane == 0) status[blockIdx.x] = STATUS_NOT_FINITE;
    return;
  }
#pragma unroll 1
  for (int k = 0; k < n; k++) eliminate(w, &shared.r[k][k], k, n + rhs - k - 1);
#pragma unroll
  for (int p = 0; p + 1 < COLUMNS; p++) {
    if (p >= rhs) break;
    const real square = square_below(w, p, n - 1);
    if (lane == 0) shared.residual[n + p] = sqrt(square);
  }
  __syncthreads();

  real square = 0;
  for (int i = 0; i <= lane && lane < n; i++) square = fma(shared.r[i][lane], shared.r[i][lane], square);
  const real length = sqrt(square);
  const WarpTriangle<COLUMNS> triangle{shared.r, n};
  const real inverse_norm = triangle.estimate_norm<true>(length);
  const bool full_rank = inverse_norm * tolerances.rank * TRUST_MARGIN < 1;  // no pivot is under the least singular value
  if (!full_rank || sizeof(real) == 8) write_triangle(shared, unsolved, of_a, of_b, n, rhs);  // refine.cu wants R too
  if (!full_rank) {
    if (lane == 0) status[blockIdx.x] = 0;
    return;
  }
  const real norm = triangle.estimate_norm<false>(length), diagonal = lane < n ? shared.r[lane][lane] : 1;

  double* record = record_of(records, blockIdx.x, rhs);
  const int exponent = lane < n ? scale_exponent(shared.peak[lane], target) : 0;
  int overflows = 0, farthest = warp_max(abs(exponent));
  for (int p = 0; p < rhs; p++) {
    const int down = -scale_exponent(shared.peak[n + p], target);
    farthest = max(farthest, abs(down));
    // A lane with nothing to divide passes 1, since a zero would send the whole warp down the division's slow path.
    const real scaled = triangle.solve<false>(lane < n ? shared.r[lane][n + p] : 1, [&](real y) { return y / diagonal; });
    if (lane < n) overflows |= !is_number(x(blockIdx.x, lane, p) = ldexp(scaled, exponent + down));
    const real size = warp_max(fabs(scaled) * length);
    if (lane < 2) record[RECORD_HEAD + 2 * p + lane] = ldexp(double(lane == 0 ? shared.residual[n + p] : size), down);
  }
  overflows = warp_max(overflows);
  const int tiny = tiny_column(length, exponent, lane < n, tolerances);
  if (lane > 0) return;
  const double condition = fmax(1.0, double(norm * inverse_norm));
  const bool refinable = condition <= LARGEST_REFINED_CONDITION && farthest <= LARGEST_REFINED_EXPONENT;
  status[blockIdx.x] = overflows ? STATUS_OVERFLOW : STATUS_SOLVED;
  record[RECORD_STATUS] = 0;
  write_head(record, n, condition, tiny, refinable ? REFINABLE : BY_COLUMNS);
}
