// Finishes a least-squares problem R·X ≈ C of any shape and rank: the rank, a condition estimate, the solution
// of minimum norm, and its residual. Usually R is the factor of A, and C is QᵀB. A wide system starts in
// solve_rows, from the factor of Aᵀ, and if that does not settle it, R and C are A and B themselves.
//
// A group (solve/group.cuh) works on a system in float64, then takes another.
// Parameters: REAL. Limits: any shape.
#include "solve/rank.cuh"
#include "solve/shortest.cuh"

struct System {
  ScaledBatch r, c;
  Batch<real> x;
  int *statuses, *kept;
  double* records;
  int matrices, m, n, rhs;  // C is m×rhs and X is n×rhs
  int wide;                 // R and C are A and B

  __device__ __forceinline__ double* record(long long matrix) const { return record_of(records, matrix, rhs); }
};

__device__ __noinline__ bool load_system(Group group, Columns& c, const System& s, long long matrix) {
  const auto entry = [&](int i, int j) -> double {
    if (j >= s.n) return s.c.entries(matrix, i, j - s.n);
    return i <= j || s.wide ? s.r.entries(matrix, i, j) : 0;
  };
  return c.load(group, c.total, entry, [&](int j) { return j < s.n ? s.r.exponent(matrix, j) : s.c.exponent(matrix, j - s.n); });
}

// By one block.
__device__ __forceinline__ void describe(const Columns& c, int rank, double condition, Tolerances tolerances, double* record) {
  constexpr double FRAGILE_ERROR = 1e-2;
  const double heaviest = c.heaviest();
  double reciprocal;  // of the least weight that was kept, or −1 if none was
  const int lightest = first_largest(0, rank, 0, reciprocal, [&](int place) { return 1 / c.weight(place); });
  const double spread = heaviest * reciprocal;
  int extremes = 0;
  for (int j = threadIdx.x; j < c.total; j += blockDim.x) extremes |= abs(c.exponents[j]) > LARGEST_REFINED_EXPONENT;
  extremes = block_sum(extremes);

  int route = BY_COLUMNS;
  if (rank < c.n && !(condition * tolerances.noise * spread < FRAGILE_ERROR)) route = FRAGILE;
  if (rank == c.n && condition <= LARGEST_REFINED_CONDITION && extremes == 0) route = REFINABLE;
  if (threadIdx.x == 0) write_head(record, rank, condition, spread * tolerances.noise * TINY_NOISES > 1 ? c.order[lightest] : -1, route);
}

// Writes X in the original units, from the solutions by place: for unit columns, or at a lower rank in the weights' unit.
__device__ __forceinline__ void write_solutions(Group group, const Columns& c, const System& s, long long matrix, Strided by_place, bool full_rank) {
  for (long long e = group.thread(); e < static_cast<long long>(s.n) * s.rhs; e += group.threads()) {
    const int place = e / s.rhs, p = e % s.rhs, j = c.order[place];
    const double x = by_place(place, p) * c.lengths[s.n + p];
    const int exponent = c.exponents[s.n + p];
    s.x(matrix, j, p) = full_rank ? ldexp(x / c.lengths[j], exponent - c.exponents[j]) : ldexp(x, exponent - c.unit);
  }
  group.sync();
}

// Sets the top rows of C − R·X, in the places of the right-hand sides. It puts X, in R's units, in `scaled`.
__device__ __noinline__ void subtract_fit(Group group, const Columns c, const System& s, long long matrix, Strided scaled) {
  for (long long e = group.thread(); e < static_cast<long long>(s.n) * s.rhs; e += group.threads()) {
    const int j = e % s.n, p = e / s.n;
    scaled(j, p) = ldexp(double(s.x(matrix, j, p)), s.c.exponent(matrix, p) - s.r.exponent(matrix, j));
  }
  group.sync();
  for (long long e = group.warp(); e < static_cast<long long>(c.rows) * s.rhs; e += group.warps()) {
    const int i = e / s.rhs, p = e % s.rhs;
    double sum = 0;
#pragma unroll 4
    for (int j = (s.wide ? 0 : i) + threadIdx.x % WARP; j < s.n; j += WARP) sum = fma(double(s.r.entries(matrix, i, j)), scaled(j, p), sum);
    sum = warp_sum(sum);
    if (threadIdx.x % WARP == 0) c.at(s.n + p)[i] = s.c.entries(matrix, i, p) - sum;
  }
  group.sync();
}

// A block, or else a warp, records the residual and the size of one solution at a time. At full rank the top rows cancel.
template <bool BY_BLOCK>
__device__ __forceinline__ void record_fits(Group group, const Columns& c, const System& s, long long matrix, bool full_rank) {
  const int sharers = BY_BLOCK ? blockDim.x : WARP, mine = threadIdx.x % sharers;
  for (int p = BY_BLOCK ? group.rank : group.warp(); p < s.rhs; p += BY_BLOCK ? group.blocks : group.warps()) {
    Length residual;
    for (long long i = (full_rank ? c.rows : 0) + mine; i < s.m; i += sharers)
      residual.add(i < c.rows ? c.at(s.n + p)[i] : s.c.entries(matrix, i, p));
    if constexpr (BY_BLOCK) residual.join_block();
    else residual.join_warp();
    double size = 0;
#pragma unroll 4
    for (int j = mine; j < s.n; j += sharers) size = fmax(size, ldexp(fabs(double(s.x(matrix, j, p))), c.exponents[j]) * c.lengths[j]);
    size = BY_BLOCK ? block_max(size) : warp_max(size);
    if (mine > 0) continue;
    s.record(matrix)[RECORD_HEAD + 2 * p] = ldexp(residual.value(), -s.c.exponent(matrix, p));
    s.record(matrix)[RECORD_HEAD + 2 * p + 1] = size;
  }
}

// Returns whether R and C were finite.
__device__ __forceinline__ bool solve_by_columns(const Groups& groups, const System& s, long long matrix, Tolerances tolerances) {
  const Group group = groups.mine();
  Arena arena = groups.arena();
  Columns c(arena, min(s.m, s.n), s.n, s.rhs);
  const Strided vectors{arena.take<double>(static_cast<long long>(s.n) * s.rhs), nullptr, 1, s.n};
  if (!load_system(group, c, s, matrix)) return false;

  // The right-hand sides are solved beside the probes, in the hope that the rank is full.
  int rank = s.n;
  Inverse inverse{};
  bool surely = false;
  if (c.rows == s.n) {
    inverse = estimate_inverse(group, c, rank, tolerances.relative, rank, c.total);
    surely = inverse.surely_independent(tolerances);
    if (!surely) load_system(group, c, s, matrix);
  }
  if (!surely) {  // the dependent columns, like the right-hand sides, become combinations of the kept ones
    rank = reveal_rank(groups, c, arena, !s.wide, tolerances);
    inverse = estimate_inverse(group, c, rank, false, rank, c.total);
    write_order(group, c, s.kept + matrix * s.n);
  }
  const double condition = estimate_condition(group, c, rank, inverse);
  if (group.rank == 0) describe(c, rank, condition, tolerances, s.record(matrix));

  const bool full_rank = rank == s.n;
  if (!full_rank) find_shortest(group, {c, rank, tolerances.noise}, arena, vectors);
  write_solutions(group, c, s, matrix, full_rank ? c.from(s.n) : vectors, full_rank);
  if (!full_rank) subtract_fit(group, c, s, matrix, vectors);
  if (s.rhs < group.warps()) record_fits<true>(group, c, s, matrix, full_rank);
  else record_fits<false>(group, c, s, matrix, full_rank);
  return true;
}

// Sets a flag in a system's status if one of its matrices holds NaN or Inf, and returns the status.
__device__ __forceinline__ int flag_not_finite(Group group, const System& s, long long matrix, Batch<real> entries, int rows, int flag) {
  group.sync();
  for (long long e = group.thread(); e < static_cast<long long>(rows) * s.rhs; e += group.threads())
    if (!is_number(entries(matrix, e / s.rhs, e % s.rhs))) atomicOr(s.statuses + matrix, flag);
  group.sync();
  return *static_cast<volatile int*>(s.statuses + matrix);
}

// A system that fails, or has failed already, gets NaN.
extern "C" __global__ void __launch_bounds__(MOST_WARPS* WARP) solve_systems(const System s, const Groups groups, Tolerances tolerances) {
  const Group group = groups.mine();
  for (long long matrix = groups.index(); matrix < s.matrices; matrix += groups.count()) {
    int status = s.statuses[matrix];
    if (status == STATUS_SOLVED) continue;
    const bool solved = s.wide && s.record(matrix)[RECORD_ROUTE] == BY_ROWS;
    if (status == 0 && !solved && !solve_by_columns(groups, s, matrix, tolerances)) status = STATUS_OVERFLOW;
    if (status == 0) status = flag_not_finite(group, s, matrix, s.x, s.n, STATUS_OVERFLOW);
    if (group.thread() == 0) s.record(matrix)[RECORD_STATUS] = status;
    if (status == 0) continue;
    for (long long e = group.thread(); e < static_cast<long long>(s.n) * s.rhs; e += group.threads())
      s.x(matrix, e / s.rhs, e % s.rhs) = __int_as_float(0x7fc00000);
  }
}

// Starts on a wide system from the R of Aᵀ. If the rows are surely independent it sets X = (R⁻ᵀ·B, 0), which Q
// turns into the solution, and the route is BY_ROWS. Otherwise X is zero.
extern "C" __global__ void __launch_bounds__(MOST_WARPS* WARP)
    solve_rows(const System s, const ScaledBatch of_transpose, const Groups groups, Tolerances tolerances) {
  constexpr int ROW_MARGIN = 2;  // between the rows' condition and the rank tolerance
  const Group group = groups.mine();
  for (long long matrix = groups.index(); matrix < s.matrices; matrix += groups.count()) {
    Arena arena = groups.arena();
    Columns c(arena, s.m, s.m, s.rhs);
    double condition = 0;
    bool surely = false;
    if (flag_not_finite(group, s, matrix, s.c.entries, s.m, STATUS_NOT_FINITE) == 0) {
      load_triangle(group, c, of_transpose, matrix);
      for (long long e = group.thread(); e < static_cast<long long>(s.m) * s.rhs; e += group.threads()) {
        const int i = e / s.rhs, p = e % s.rhs;
        c.column(s.m + p)[i] = ldexp(double(s.c.entries(matrix, i, p)), -c.exponents[i]) / c.lengths[i];
      }
      const Inverse inverse = estimate_inverse(group, c, s.m, tolerances.relative, c.total, s.m);
      condition = estimate_condition(group, c, s.m, inverse);
      surely = inverse.surely_independent(tolerances) && condition * tolerances.rank * ROW_MARGIN < 1;
    }
    for (long long e = group.thread(); e < static_cast<long long>(s.n) * s.rhs; e += group.threads()) {
      const int i = e / s.rhs, p = e % s.rhs;
      s.x(matrix, i, p) = surely && i < s.m ? c.column(s.m + p)[i] : 0;
    }
    for (int e = group.thread(); e < 2 * s.rhs; e += group.threads()) s.record(matrix)[RECORD_HEAD + e] = 0;
    if (group.thread() == 0) write_head(s.record(matrix), s.m, condition, -1, surely ? BY_ROWS : BY_COLUMNS);
  }
}
