// The solution of minimum norm of a system whose rank is under n.
//
// With the dependent unit columns written as combinations Z of the kept ones, and D the weights, the solutions
// are the x for which [I Z]·D·x = y. The shortest lies in the span of those constraints' rows, and is orthogonal
// to their null space. A basis of whichever has fewer dimensions is factored. Its rows can differ in size without
// limit, so they are pivoted too. Then a block takes one right-hand side at a time.
#pragma once
#include "solve/pivoted.cuh"
#include "solve/triangle.cuh"

// [I Z] and y, as they stand in the places of R.
struct Constraints {
  Columns r;
  int rank;
  double noise;

  // Left in, the noise of a long column would stand in for a short one.
  __device__ __forceinline__ double z(int i, int place) const {
    const double entry = r.at(place)[i];
    return fabs(entry) > noise ? entry : 0;
  }
  __device__ __forceinline__ double y(int i, int p) const { return r.at(r.n + p)[i]; }

  // Entry `place` of constraint i.
  __device__ __forceinline__ double row_entry(int place, int i) const { return (place < rank ? double(place == i) : z(i, place)) * r.weight(place); }

  // Entry `place` of the null vector that has a 1 for the dependent column in place j.
  __device__ __forceinline__ double null_entry(int place, int j) const {
    if (place >= rank) return place == j;
    return z(place, j) == 0 ? 0 : -z(place, j) * r.weight(j) / r.weight(place);
  }

  // Entry i of y − [I Z]·D·x.
  __device__ __forceinline__ double unmet(int i, int p, const double* x) const {
    double rest = y(i, p) - r.weight(i) * x[i];
    for (int j = rank; j < r.n; j++) rest -= z(i, j) * r.weight(j) * x[j];
    return rest;
  }
};

// x += Q·step, with the rows put back in their first order.
__device__ __forceinline__ void add_product_with_q(const Columns& basis, double* x, double* step) {
  for (int k = basis.n - 1; k >= 0; k--) reflect_by_block(basis, k, step);
  for (int i = threadIdx.x; i < basis.rows; i += blockDim.x) x[basis.row_order[i]] += step[i];
  __syncthreads();
}

// Solves with the kept columns alone, and takes out the part in the null space. That can cancel most of the
// digits, so a second round solves for what the first has missed.
__device__ __forceinline__ void project_off_null_space(const Constraints& c, const Columns& basis, int p, double* x, double* step) {
#pragma unroll 1
  for (int round = 0; round < 2; round++) {
    for (int i = threadIdx.x; i < basis.rows; i += blockDim.x) {
      const int place = basis.row_order[i];
      step[i] = place < c.rank ? c.unmet(place, p, x) / c.r.weight(place) : 0;
    }
    __syncthreads();
    for (int k = 0; k < basis.n; k++) reflect_by_block(basis, k, step);
    for (int i = threadIdx.x; i < basis.n; i += blockDim.x) step[i] = 0;
    __syncthreads();
    add_product_with_q(basis, x, step);
  }
}

// Sets column p of x, by place, for each right-hand side.
__device__ __noinline__ void find_shortest(Group group, const Constraints c, Arena arena, Strided x) {
  const int n = c.r.n, rhs = c.r.total - n;
  const bool by_null_space = n - c.rank < c.rank;
  const Strided steps{arena.take<double>(static_cast<long long>(n) * rhs), nullptr, 1, n};
  Columns basis(arena, n, min(c.rank, n - c.rank), 0);
  const auto entry = [&](int place, int j) { return by_null_space ? c.null_entry(place, c.rank + j) : c.row_entry(place, j); };
  basis.load(group, basis.n, entry, [](int) { return 0; });
  factor_by_reflectors(group, basis, {-1, 0, true, true});

  for (long long e = group.thread(); e < static_cast<long long>(n) * rhs; e += group.threads()) {
    const int i = e % n, p = e / n;
    x(i, p) = steps(i, p) = 0;
    if (by_null_space || i >= c.rank) continue;
    const int constraint = basis.order[i];
    steps(i, p) = ldexp(c.y(constraint, p) / basis.lengths[constraint], -basis.exponents[constraint]);
  }
  substitute<true>(group, basis.from(0), by_null_space ? 0 : c.rank, steps, rhs);
  for (int p = group.rank; p < rhs; p += group.blocks) {
    if (by_null_space) project_off_null_space(c, basis, p, x.column(p), steps.column(p));
    else add_product_with_q(basis, x.column(p), steps.column(p));
  }
  group.sync();
}
