// Householder QR with column pivoting, by one block, in float64.
//
// Data: the matrix is stored by columns, in shared or global memory. A warp takes a column at a
// time, and sums its remaining norm afresh as it reflects it. Pivoting moves indices, never columns.
// Barriers: a few for each step, around the choice of the pivot and the making of the reflector.
#pragma once
#include "lib/reflector.cuh"
#include "solve/block.cuh"

// Hands out a block's workspace, in words of 8 bytes.
struct Arena {
  double* next;
  template <class T> __device__ __forceinline__ T* take(long long count) {
    next += count;
    return reinterpret_cast<T*>(next - count);
  }
};

struct Pivoting {
  double tolerance;  // stop at a pivot that is no larger
  double tie;        // take the first column within this fraction of the largest
  bool weighted;     // compare norms in the units from before they were made 1
  bool rows;         // also bring the pivot column's largest entry to the top
};

// The first n columns can be pivoted; the rest, up to `total`, are right-hand sides.
struct Columns {
  int rows, n, total;
  double *data, *lengths, *keys, *tau;  // keys[j] is the norm of what is left of place j
  int *order, *row_order;               // which column, and which row, is in each place

  __device__ Columns(Arena& arena, int rows, int n, int extra)
      : rows(rows), n(n), total(n + extra), data(arena.take<double>(static_cast<long long>(rows) * total)), lengths(arena.take<double>(n)),
        keys(arena.take<double>(n)), tau(arena.take<double>(n)), order(arena.take<int>(total)), row_order(arena.take<int>(rows)) {}

  __device__ __forceinline__ double* at(int place) const { return data + static_cast<long long>(order[place]) * rows; }
  __device__ __forceinline__ double length(int place) const { return lengths[order[place]]; }
  __device__ __forceinline__ double operator()(int i, int place) const { return at(place)[i]; }

  // Fills the matrix from entry(i, j), and gives each of the first n columns unit length.
  template <class Entry> __device__ void load(Entry entry) const {
    const int lane = threadIdx.x % WARP;
    __syncthreads();
    for (int i = threadIdx.x; i < rows; i += blockDim.x) row_order[i] = i;
    for (int j = threadIdx.x / WARP; j < total; j += blockDim.x / WARP) {
      double* column = data + static_cast<long long>(j) * rows;
      Length norm;
      for (int i = lane; i < rows; i += WARP) norm.add(column[i] = entry(i, j));
      norm.join_warp();
      if (lane == 0) order[j] = j;
      if (j >= n) continue;
      if (lane == 0) lengths[j] = norm.value();
      const double scaled = sqrt(norm.sum);
      for (int i = lane; i < rows && norm.peak > 0; i += WARP) column[i] = column[i] / norm.peak / scaled;
    }
    __syncthreads();
  }

  // One warp applies reflector k to x.
  __device__ __forceinline__ void reflect(int k, double* x) const {
    const int lane = threadIdx.x % WARP;
    const double* v = at(k);
    double sum = lane == 0 ? x[k] : 0;
    for (int i = k + 1 + lane; i < rows; i += WARP) sum += v[i] * x[i];
    const double w = tau[k] * warp_sum(sum);
    if (lane == 0) x[k] -= w;
    for (int i = k + 1 + lane; i < rows; i += WARP) x[i] -= w * v[i];
    __syncwarp();
  }

  // Returns the number of steps taken.
  __device__ int factor(Pivoting p) const {
    const int warp = threadIdx.x / WARP, warps = blockDim.x / WARP, steps = min(rows, n);
    for (int j = warp; j < n; j += warps) measure(j, 0, p.weighted);
    __syncthreads();
    for (int k = 0; k < steps; k++) {
      double largest;
      const int best = first_largest(k, n, p.tie, largest, [this](int j) { return keys[j]; });
      if (!(largest > p.tolerance)) return k;
      if (threadIdx.x == 0) exchange(order[k], order[best]);
      __syncthreads();
      if (p.rows) raise_largest_row(k);
      form_reflector(k);
      for (int j = k + 1 + warp; j < total; j += warps) {
        reflect(k, at(j));
        if (j < n) measure(j, k + 1, p.weighted);
      }
      __syncthreads();
    }
    return steps;
  }

 private:
  template <class T> __device__ __forceinline__ static void exchange(T& a, T& b) {
    const T old = a;
    a = b, b = old;
  }

  __device__ __forceinline__ void measure(int j, int top, bool weighted) const {
    const double* x = at(j);
    double square = 0;
    for (int i = top + threadIdx.x % WARP; i < rows; i += WARP) square += x[i] * x[i];
    square = warp_sum(square);
    if (threadIdx.x % WARP == 0) keys[j] = sqrt(square) * (weighted ? fmin(length(j), 0x1.fp1023) : 1);
  }

  __device__ __forceinline__ void raise_largest_row(int k) const {
    const double* column = at(k);
    double largest;
    const int best = first_largest(k, rows, 0, largest, [column](int i) { return fabs(column[i]); });
    if (threadIdx.x == 0) exchange(row_order[k], row_order[best]);
    for (int j = threadIdx.x; j < total; j += blockDim.x) exchange(at(j)[k], at(j)[best]);
    __syncthreads();
  }

  __device__ __forceinline__ void form_reflector(int k) const {
    double* column = at(k);
    const double pivot = column[k];
    double square = 0;
    for (int i = k + 1 + threadIdx.x; i < rows; i += blockDim.x) square += column[i] * column[i];
    const Reflector<double> reflector = make_reflector(pivot, block_sum(square));
    for (int i = k + 1 + threadIdx.x; i < rows; i += blockDim.x) column[i] *= reflector.scale;
    if (threadIdx.x == 0) column[k] = reflector.beta, tau[k] = reflector.tau;
    __syncthreads();
  }
};
