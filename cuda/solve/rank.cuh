// The rank and condition of a matrix, from its R with unit columns. U is the triangle in the first places.
#pragma once
#include "lib/scaling.cuh"
#include "solve/pivoted_gram.cuh"
#include "solve/record.cuh"
#include "solve/triangle.cuh"

// A batch whose columns may have been multiplied by powers of two.
struct ScaledBatch {
  Batch<real> entries;
  Scales scales;  // with null peaks if they have not

  __device__ __forceinline__ int exponent(long long matrix, int j) const { return scales.peaks ? scales.exponent(matrix, j) : 0; }
};

// Loads the upper trapezoid of R alone.
__device__ __noinline__ void load_triangle(Group group, Columns& c, const ScaledBatch r, long long matrix) {
  const auto entry = [&](int i, int j) { return i <= j ? double(r.entries(matrix, i, j)) : 0.0; };
  c.load(group, c.n, entry, [&](int j) { return r.exponent(matrix, j); });
}

// Entry i of a probe: a hash, uniform with mean 0 and variance 1.
__device__ __forceinline__ double probe_entry(int probe, int i) {
  unsigned h = (i * unsigned(PROBES) + probe + 1) * 0x9e3779b9u;
  h = (h ^ h >> 15) * 0x85ebca6bu;
  h = (h ^ h >> 13) * 0xc2b2ae35u;
  return (h * 0x1p-31 - 1) * 1.7320508075688772;
}

__device__ __forceinline__ double block_square(int n, const double* x) {
  double sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum = fma(x[i], x[i], sum);
  return block_sum(sum);
}

// An overflow on the way leaves NaN, which fmax would drop. It must never pass for a small number.
__device__ __forceinline__ double infinite_if_nan(double x) { return x == x ? x : __longlong_as_double(0x7ffll << 52); }

// What is estimated of U⁻¹. For a singular U both are infinite.
struct Inverse {
  double norm;         // ‖U⁻¹‖₂, from below
  double longest_row;  // its reciprocal is the least distance of a column from the others' span; no pivot is smaller

  // Whether the pivoted pass can be skipped. The margin allows for a low estimate.
  __device__ __forceinline__ bool surely_independent(Tolerances tolerances) const {
    constexpr int TRUST_MARGIN = 4;
    return is_number(norm) && longest_row * tolerances.rank * TRUST_MARGIN < 1;
  }
};

// Applies U⁻¹ to the probes, which makes each entry's mean square that of its row, and then U⁻ᵀ, which completes
// a round of the power method. Other vectors ride along: those in the places from `solved` on get U⁻¹, and those
// from `solved_transposed` on get U⁻ᵀ. With `relative`, rows are measured in the columns' own units.
__device__ __noinline__ Inverse estimate_inverse(Group group, const Columns c, int order, bool relative, int solved, int solved_transposed) {
  const int end = c.total + PROBES;
  group.sync();
  for (int e = group.thread(); e < order * PROBES; e += group.threads()) c.column(c.total + e / order)[e % order] = probe_entry(e / order, e % order);
  substitute<false>(group, c.from(0), order, c.from(solved), end - solved);

  const double heaviest = relative ? c.heaviest() : 0;
  double longest_row = 0, squares[PROBES] = {};
  for (int i = threadIdx.x; i < order; i += blockDim.x) {
    double row = 0;
#pragma unroll
    for (int probe = 0; probe < PROBES; probe++) {
      const double entry = c.column(c.total + probe)[i];
      row = fma(entry, entry, row);
      squares[probe] = fma(entry, entry, squares[probe]);
    }
    longest_row = fmax(longest_row, infinite_if_nan(sqrt(row / PROBES) * (relative ? heaviest / c.weight(i) : 1)));
  }
  Inverse inverse{0, block_max(longest_row)};

  substitute<true>(group, c.from(0), order, c.from(solved_transposed), end - solved_transposed);
#pragma unroll
  for (int probe = 0; probe < PROBES; probe++) {
    const double growth = block_square(order, c.column(c.total + probe)) / block_sum(squares[probe]);
    if (order > 0) inverse.norm = fmax(inverse.norm, infinite_if_nan(sqrt(growth)));
  }
  return inverse;
}

// ‖U‖₂·‖U⁻¹‖₂, with the first from two rounds of the power method. The columns have unit length, so that cannot overflow.
__device__ __noinline__ double estimate_condition(Group group, const Columns c, int order, Inverse inverse) {
  double *x = c.column(c.total), *y = c.column(c.total + 1);
  group.sync();
  for (int i = group.thread(); i < order; i += group.threads()) x[i] = probe_entry(0, i) + 1;  // real data's columns often share a direction
#pragma unroll 1
  for (int round = 0; round < 2; round++) {
    multiply(group, c.from(0), order, x, y);
    multiply_transposed(group, c.from(0), order, y, x);
  }
  const double before = block_square(order, y), after = block_square(order, x);
  const double norm = before > 0 ? fmax(1.0, sqrt(after / before)) : 1;
  return fmax(1.0, norm * inverse.norm);
}

// Pivots columns that have just been loaded. The arena holds the Gram matrix, if that is the way.
__device__ __forceinline__ int factor_pivoted(const Groups& groups, const Columns& c, Arena arena, bool upper, Pivoting p) {
  if constexpr (sizeof(real) == 4)
    if (groups.uses_gram) return factor_by_gram(groups.mine(), c, arena, upper, p);
  return factor_by_reflectors(groups.mine(), c, p);
}

// Pivots until the remaining columns are negligible, and returns how many it kept. They are then U.
__device__ __forceinline__ int reveal_rank(const Groups& groups, const Columns& c, Arena arena, bool upper, Tolerances tolerances) {
  const double least = tolerances.rank * (tolerances.relative ? c.heaviest() : 1);
  return factor_pivoted(groups, c, arena, upper, {least, tolerances.noise, tolerances.relative, false});
}

__device__ __forceinline__ void write_order(Group group, const Columns& c, int* to) {
  for (int j = group.thread(); j < c.n; j += group.threads()) to[j] = c.order[j];
}
