// Householder QR with column pivoting, by a group, in float64.
//
// Each step has two phases, with a barrier of the group after each. The first block chooses the pivot and
// makes the reflector. Then each warp takes a column at a time: it reflects it, and sums its remaining
// norm afresh, since updating the norms cancels badly just where the rank is decided.
#pragma once
#include "lib/reflector.cuh"
#include "solve/columns.cuh"

struct Pivoting {
  double tolerance;  // stop at a pivot that is no larger
  double tie;        // take the first column within this fraction of the largest
  bool weighted;     // compare norms in the columns' own units
  bool rows;         // also bring the pivot column's largest entry to the top
};

template <class T> __device__ __forceinline__ void exchange(T& a, T& b) {
  const T old = a;
  a = b;
  b = old;
}

__device__ __forceinline__ void set_key(const Columns& c, int place, double square, Pivoting p) {
  c.keys[place] = sqrt(square) * (p.weighted ? c.weight(place) : 1);
}

// The place, from k on, of the next pivot. `largest` gets the largest key, or −1 if none is a number.
__device__ __forceinline__ int best_place(const Columns& c, int k, Pivoting p, double& largest) {
  return first_largest(k, c.n, p.tie, largest, [&](int j) { return c.keys[j]; });
}

// One block brings the best column to place k. It returns whether that is above the tolerance, and sets the flag likewise.
__device__ __forceinline__ bool choose_pivot(const Columns& c, int k, Pivoting p) {
  double largest;
  const int best = best_place(c, k, p, largest);
  const bool counts = largest > p.tolerance;
  if (threadIdx.x == 0) {
    *c.flag = counts;
    if (counts) exchange(c.order[k], c.order[best]);
  }
  __syncthreads();
  return counts;
}

// By one block.
__device__ __forceinline__ void raise_largest_row(const Columns& c, int k) {
  const double* column = c.at(k);
  double largest;
  const int best = first_largest(k, c.rows, 0, largest, [column](int i) { return fabs(column[i]); });
  if (threadIdx.x == 0) exchange(c.row_order[k], c.row_order[best]);
  for (int j = threadIdx.x; j < c.total; j += blockDim.x) exchange(c.column(j)[k], c.column(j)[best]);
  __syncthreads();
}

// By one block.
__device__ __forceinline__ void form_reflector(const Columns& c, int k) {
  double* column = c.at(k);
  const double pivot = column[k];
  double square = 0;
  for (int i = k + 1 + threadIdx.x; i < c.rows; i += blockDim.x) square += column[i] * column[i];
  const Reflector<double> reflector = make_reflector(pivot, block_sum(square));
  for (int i = k + 1 + threadIdx.x; i < c.rows; i += blockDim.x) column[i] *= reflector.scale;
  if (threadIdx.x == 0) {
    column[k] = reflector.beta;
    c.tau[k] = reflector.tau;
  }
}

// One warp applies reflector k to x, and returns the squared norm of x below row k.
__device__ __forceinline__ double reflect_by_warp(const Columns& c, int k, double* x) {
  const bool leads = threadIdx.x % WARP == 0;
  const double* v = c.at(k);
  const auto both = [&](int i) { return make_double2(v[i], x[i]); };
  double dot = leads ? x[k] : 0;
  for_each_of_warp<8>(k + 1, c.rows, both, [&](int, double2 pair) { dot = fma(pair.x, pair.y, dot); });
  const double w = c.tau[k] * warp_sum(dot);
  if (leads) x[k] -= w;

  // The second pass runs backwards, to begin with the rows that the caches still hold.
  const auto mirrored = [&](int i) { return k + c.rows - i; };
  const auto both_mirrored = [&](int i) { return both(mirrored(i)); };
  double square = 0;
  for_each_of_warp<8>(k + 1, c.rows, both_mirrored, [&](int i, double2 pair) {
    const double entry = fma(-w, pair.x, pair.y);
    x[mirrored(i)] = entry;
    square = fma(entry, entry, square);
  });
  return warp_sum(square);
}

// One block applies reflector k to x. It ends with a barrier.
__device__ __forceinline__ void reflect_by_block(const Columns& c, int k, double* x) {
  const double* v = c.at(k);
  double dot = 0;
  for (int i = k + threadIdx.x; i < c.rows; i += blockDim.x) dot = fma(i == k ? 1 : v[i], x[i], dot);
  const double w = c.tau[k] * block_sum(dot);
  for (int i = k + threadIdx.x; i < c.rows; i += blockDim.x) x[i] = fma(-w, i == k ? 1 : v[i], x[i]);
  __syncthreads();
}

// Factors columns that have just been loaded, and returns the number of steps taken.
__device__ __noinline__ int factor_by_reflectors(Group group, const Columns c, Pivoting p) {
  const int steps = min(c.rows, c.n);
  group.sync();
  for (int j = group.thread(); j < c.n; j += group.threads()) set_key(c, j, c.lengths[j] > 0 ? 1 : 0, p);
  group.sync();
  int k = 0;
  for (; k < steps; k++) {
    if (group.rank == 0 && choose_pivot(c, k, p)) {
      if (p.rows) raise_largest_row(c, k);
      form_reflector(c, k);
    }
    group.sync();
    if (!*c.flag) break;
    for (int j = k + 1 + group.warp(); j < c.total; j += group.warps()) {
      const double square = reflect_by_warp(c, k, c.at(j));
      if (j < c.n && threadIdx.x % WARP == 0) set_key(c, j, square, p);
    }
    group.sync();
  }
  group.sync();
  return k;
}
