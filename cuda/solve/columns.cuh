// The matrix that a group solves with: float64 columns of unit length, in shared or global memory.
// Pivoting moves indices, never columns; a column's position in the present order is its place.
#pragma once
#include "solve/group.cuh"

// A float64 matrix with any strides, whose columns may be taken in another order.
struct Strided {
  double* data;
  const int* order;  // null for the natural one
  long long row_stride, column_stride;

  __device__ __forceinline__ double* column(int j) const { return data + (order ? order[j] : j) * column_stride; }
  __device__ __forceinline__ double& operator()(int i, int j) const { return column(j)[i * row_stride]; }
};

constexpr int PROBES = 7;  // random vectors, for estimates

// What Columns takes from an arena.
constexpr long long columns_words(long long rows, long long n, long long rhs) {
  return (rows + 1) * (n + rhs + PROBES) + 2 * (n + rhs) + 3 * n + rows + 1;
}

// The first n columns can be pivoted. Right-hand sides follow, up to `total`, and then room for the probes.
struct Columns {
  int rows, n, total;
  double* data;
  double* lengths;  // column j was lengths[j]·2^exponents[j] long; kept apart, neither overflows
  int* exponents;
  double* weights;  // the lengths of the first n in a common unit, 2^unit
  int unit = 0;
  double* keys;  // by place: the norm of what is left of the column
  double* tau;
  int *order, *row_order;  // which column, and which row, is in each place
  int* flag;               // by which one block tells the others something

  __device__ Columns(Arena& arena, int rows, int n, int rhs) : rows(rows), n(n), total(n + rhs) {
    Arena own{arena.take<double>(columns_words(rows, n, rhs))};
    data = own.take<double>(static_cast<long long>(rows) * (total + PROBES));
    order = own.take<int>(total + PROBES);
    lengths = own.take<double>(total);
    exponents = own.take<int>(total);
    weights = own.take<double>(n);
    keys = own.take<double>(n);
    tau = own.take<double>(n);
    row_order = own.take<int>(rows);
    flag = own.take<int>(1);
  }

  __device__ __forceinline__ double* column(int j) const { return data + static_cast<long long>(j) * rows; }
  __device__ __forceinline__ double* at(int place) const { return column(order[place]); }
  __device__ __forceinline__ double weight(int place) const { return weights[order[place]]; }
  __device__ __forceinline__ Strided from(int place) const { return {data, order + place, 1, rows}; }

  // Fills the columns before `count` from entry(i, j), which has been multiplied by 2^exponent(j), and gives
  // them unit length. It returns whether they are finite.
  template <class Entry, class Exponent> __device__ __forceinline__ bool load(Group group, int count, Entry entry, Exponent exponent) {
    group.sync();
    for (int i = group.thread(); i < rows; i += group.threads()) row_order[i] = i;
    for (int j = group.thread(); j < total + PROBES; j += group.threads()) order[j] = j;
    for (int j = group.warp(); j < count; j += group.warps()) {
      double* to = column(j);
      for_each_of_warp(0, rows, [&](int i) { return entry(i, j); }, [&](int i, double x) { to[i] = x; });
      normalize(j, -exponent(j));
    }
    group.sync();
    return weigh(group, count);
  }

  // The largest weight.
  __device__ double heaviest() const {
    double most = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) most = fmax(most, weights[j]);
    return block_max(most);
  }

 private:
  // By one warp, each of whose lanes reads only what it has written.
  __device__ __noinline__ void normalize(int j, int exponent) const {
    double* x = column(j);
    const auto entry = [x](int i) { return x[i]; };
    double peak = 0;
    for_each_of_warp(0, rows, entry, [&](int, double value) { peak = fmax(peak, fabs(value)); });
    int own;
    frexp(warp_max(peak), &own);
    // Two factors, since that of a subnormal column exceeds the range.
    const double first = ldexp(1.0, -own / 2), second = ldexp(1.0, own / 2 - own);
    double square = 0;
    for_each_of_warp(0, rows, entry, [&](int, double value) { square += (value * first * second) * (value * first * second); });
    const double length = sqrt(warp_sum(square));
    if (length > 0) for_each_of_warp(0, rows, entry, [&](int i, double value) { x[i] = value * first * second / length; });
    if (threadIdx.x % WARP == 0) {
      lengths[j] = length;
      exponents[j] = exponent + own;
    }
  }

  __device__ __noinline__ bool weigh(Group group, int count) {
    constexpr int FAR = 1 << 20;
    int least = FAR, most = -FAR, faults = 0;
    for (int j = threadIdx.x; j < count; j += blockDim.x) {
      faults |= !is_number(lengths[j]);
      if (j < n && lengths[j] > 0) {
        least = min(least, exponents[j]);
        most = max(most, exponents[j]);
      }
    }
    unit = int(block_max(most) - block_max(-least)) / 2;  // which leaves the most room on both sides
    for (int j = group.thread(); j < n; j += group.threads()) weights[j] = fmin(ldexp(lengths[j], exponents[j] - unit), 0x1.fp1023);
    const bool finite = block_sum(faults) == 0;
    group.sync();
    return finite;
  }
};
