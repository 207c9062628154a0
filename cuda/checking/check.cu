// The checker's own kernels. With cuBLAS's Dgemm between them they measure a factorization in
// float64, as package verify does on the host. They use nothing of the factorization's kernels.
//
// Data:     all in global memory. A thread has one entry, one column, or one column of a band of
//           rows. Column j of A and R is divided by 2^exponent(j), which is exact and keeps
//           squares in range. Maxima gather in each matrix's Tally by integer atomics, whose
//           order does not matter.
// Barriers: none.
// Limits:   matrices are packed, and a launch makes fewer than 2^31 blocks of entries.
#include "lib/entries.cuh"
#include "lib/matrix.cuh"

// `count` matrices of m×n, whose rows are summed in `bands` of `band_rows`.
struct Extent {
  int count, m, n, bands, band_rows;
};

// What is known of one matrix, zero at first. The norms are the bits of doubles, in units of
// 2^exponent.
struct Tally {
  unsigned long long input_norm, difference_norm, column_residual, orthogonality;
  int exponent, not_finite;
};

// Without their signs, doubles sort as their bits do, with NaN above infinity.
__device__ void raise_to(unsigned long long& largest, double x) { atomicMax(&largest, (unsigned long long)__double_as_longlong(x) << 1 >> 1); }

// Exponents are stored with a bias, so that 0 can stand for a column of zeros.
constexpr int BIAS = 2048, MAX_EXPONENT = 1022;
__device__ int unbias(int stored) { return stored ? stored - BIAS : 0; }

// A column of zeros takes the whole matrix's exponent.
__device__ int column_exponent(const int* exponents, const Tally* tallies, long long matrix, int j, int n) {
  const int own = exponents[matrix * n + j];
  return unbias(own ? own : tallies[matrix].exponent);
}

extern "C" __global__ void check_finite(int count, int rows, int columns, const real* x, Tally* tallies) {
  const ThreadEntry at(rows, columns);
  if (at.matrix < count && x[at.index] - x[at.index] != 0) atomicMax(&tallies[at.matrix].not_finite, 1);
}

// Finds the exponent of the largest entry of each column and each matrix.
extern "C" __global__ void check_exponents(Extent e, const real* a, int* exponents, Tally* tallies) {
  const ThreadEntry at(e.bands, e.n);
  if (at.matrix >= e.count) return;
  double largest = 0;
  const int first = at.i * e.band_rows, rows = min(e.band_rows, e.m - first);
  for (int i = first; i < first + rows; i++) largest = fmax(largest, fabs(double(a[(at.matrix * e.m + i) * e.n + at.j])));
  if (largest == 0) return;
  int exponent;
  frexp(largest, &exponent);
  const int stored = BIAS + max(-MAX_EXPONENT, min(exponent, MAX_EXPONENT));
  atomicMax(&exponents[at.matrix * e.n + at.j], stored);
  atomicMax(&tallies[at.matrix].exponent, stored);
}

enum Part { SCALED, SCALED_UPPER, WHOLE, REFLECTORS, IDENTITY };

// Copies a part of the first `columns` columns of x, which has `stride` of them, to float64.
extern "C" __global__ void check_widen(int count, int rows, int columns, int stride, int part, const real* x, const int* exponents,
                                       const Tally* tallies, double* out) {
  const ThreadEntry at(rows, columns);
  if (at.matrix >= count) return;
  double value = x[(at.matrix * rows + at.i) * stride + at.j];
  if (part == SCALED || part == SCALED_UPPER) value = ldexp(value, -column_exponent(exponents, tallies, at.matrix, at.j, columns));
  if (part == SCALED_UPPER && at.i > at.j) value = 0;
  if (part == IDENTITY || (part == REFLECTORS && at.i <= at.j)) value = at.i == at.j;
  out[at.index] = value;
}

// Forms Tᵀ of each block of `width` reflectors from its Gram matrix VᵀV. The blocks of both lie
// one under another, k×width in all. A thread works out one row of T, which needs no other row.
extern "C" __global__ void check_t(int count, int k, int width, const real* tau, const double* gram, double* t) {
  const ThreadEntry at(1, k);
  if (at.matrix >= count) return;
  const int i = at.j % width, size = min(width, k - (at.j - i));
  const long long first = at.index - i;
  tau += first, gram += first * width, t += first * width + i;
  for (int j = 0; j < size; j++) {
    double sum = 0;
    for (int l = 0; l < j; l++) sum += t[l * width] * gram[j * width + l];
    t[j * width] = j < i ? 0 : j == i ? tau[j] : -tau[j] * sum;
  }
}

// C = beta·C + alpha·A·B for tiny matrices, on which cuBLAS would spend a whole block each.
extern "C" __global__ void check_product(int count, int rows, int columns, int terms, double alpha, double beta, Batch<double> a,
                                         bool a_transposed, Batch<double> b, Batch<double> c) {
  const ThreadEntry at(rows, columns);
  if (at.matrix >= count) return;
  double sum = 0;
  for (int l = 0; l < terms; l++) sum += (a_transposed ? a(at.matrix, l, at.i) : a(at.matrix, at.i, l)) * b(at.matrix, l, at.j);
  double& entry = c(at.matrix, at.i, at.j);
  entry = alpha * sum + (beta == 0 ? 0 : beta * entry);
}

// The 1-norms and squared 2-norms of a piece of a column of A and of the difference.
struct Norms {
  double input, input_square, difference, difference_square;
};

// Sums each band of each column. r has r_rows rows. If it is H, c is QᵀA. Otherwise c is A − Q·R
// for the upper part of R, and the size of each entry under R's diagonal adds to that.
extern "C" __global__ void check_bands(Extent e, int r_rows, int r_is_h, const real* a, const real* r, const double* c, const int* exponents,
                                       const Tally* tallies, Norms* bands) {
  const ThreadEntry at(e.bands, e.n);
  if (at.matrix >= e.count) return;
  const double scale = ldexp(1.0, -column_exponent(exponents, tallies, at.matrix, at.j, e.n));
  const int first = at.i * e.band_rows, rows = min(e.band_rows, e.m - first);
  Norms sum = {};
  for (int i = first; i < first + rows; i++) {
    const long long index = (at.matrix * e.m + i) * e.n + at.j;
    const bool counts = r_is_h ? i <= at.j : i > at.j && i < r_rows;
    const double x = fabs(a[index] * scale), y = counts ? r[(at.matrix * r_rows + i) * e.n + at.j] * scale : 0;
    const double difference = r_is_h ? fabs(c[index] - y) : fabs(c[index]) + fabs(y);
    sum.input += x, sum.input_square += x * x;
    sum.difference += difference, sum.difference_square += difference * difference;
  }
  bands[at.index] = sum;
}

// Adds up the bands of each column. A column of norm under `smallest` has no column residual.
extern "C" __global__ void check_columns(Extent e, double smallest, const Norms* bands, const int* exponents, Tally* tallies) {
  const ThreadEntry at(1, e.n);
  if (at.matrix >= e.count) return;
  Norms sum = {};
  for (int band = 0; band < e.bands; band++) {
    const Norms piece = bands[(at.matrix * e.bands + band) * e.n + at.j];
    sum.input += piece.input, sum.input_square += piece.input_square;
    sum.difference += piece.difference, sum.difference_square += piece.difference_square;
  }
  Tally& tally = tallies[at.matrix];
  const int exponent = column_exponent(exponents, tallies, at.matrix, at.j, e.n), shift = exponent - unbias(tally.exponent);
  raise_to(tally.input_norm, ldexp(sum.input, shift));
  raise_to(tally.difference_norm, ldexp(sum.difference, shift));
  if (ldexp(sqrt(sum.input_square), exponent) >= smallest) raise_to(tally.column_residual, sqrt(sum.difference_square / sum.input_square));
}

// The 1-norm of QᵀQ − I, given the k×k product.
extern "C" __global__ void check_orthogonality(int count, int k, const double* gram, Tally* tallies) {
  const ThreadEntry at(1, k);
  if (at.matrix >= count) return;
  double sum = 0;
  for (int i = 0; i < k; i++) sum += fabs(gram[(at.matrix * k + i) * k + at.j] - (i == at.j));
  raise_to(tallies[at.matrix].orthogonality, sum);
}

// Marks the matrices, of rows×columns entries, that differ between x and y in any bit.
extern "C" __global__ void check_same(int count, int rows, int columns, const real* x, const real* y, int* differs) {
  const ThreadEntry at(rows, columns);
  if (at.matrix < count && __double_as_longlong(x[at.index]) != __double_as_longlong(y[at.index])) atomicMax(&differs[at.matrix], 1);
}
