// The input families of package matgen, whose entries.go is this file's twin.
//
// Data:     one thread computes one entry in float64, from nothing but its place, and rounds it.
//           A product family takes three steps: its two factors, cuBLAS's Dgemm, and generate.
// Barriers: none.
// Limits:   matrices are packed, and a launch makes fewer than 2^31 blocks of entries.
#include "lib/entries.cuh"
#include "lib/matrix.cuh"
#include "checking/random.cuh"

enum Family { DENSE, UPPER, DIAGONAL, RANKDEF, NEARRANK, CLUSTERED, BAND, NEARCOLLINEAR, ROWSCALE, MIXED,
              ZERO, IDENTITY, ONES, RANDSVD, HILBERT, KAHAN, VANDERMONDE, GRAM, REPEATED, LOWERONES, MINIJ, SECONDDIFFERENCE,
              COLLINEAR, LOWRANK, KERNEL, ONEREPEATED };
enum { ENTRY_STREAM, CHOICE_STREAM, LEFT_STREAM, RIGHT_STREAM };
constexpr double KAHAN_ANGLE = 1.2;

// The matrices of one launch: `count` of them, from number `first` of the batch.
struct Spec {
  double cond, scale, epsilon;
  unsigned long long seed;
  long long first;
  int count, family, m, n;
};

// Rises evenly from 0 to 1 as i goes through `count` places.
__device__ double progress(int i, int count) { return double(i) / max(count - 1, 1); }

// The entries of one matrix.
struct Recipe : Spec {
  RandomStream source;

  __device__ Recipe(const Spec& spec, long long matrix) : Spec(spec), source(RandomStream{spec.seed}.child(0).child(spec.first + matrix)) {
    if (family == ONEREPEATED) family = spec.first + matrix == 0 ? REPEATED : DENSE;
    if (family != MIXED) return;
    const int mixture[] = {RANKDEF, NEARRANK, CLUSTERED, BAND, ROWSCALE, NEARCOLLINEAR};
    const int draw = source.at(CHOICE_STREAM) % 12;
    family = draw < 6 ? mixture[draw] : DENSE;
    if (family == ROWSCALE) cond = fmax(cond, 4.0);
  }

  __device__ double decay(int i, int places) const { return pow(10.0, -cond * progress(i, places)); }
  __device__ double gaussian(long long i, int j) const { return source.child(ENTRY_STREAM).gaussian(i * n + j); }
  __device__ double ramp(int i, int j, double last) const { return i == j ? 1 - (1 - last) * progress(i, min(m, n)) : 0; }

  __device__ double entry(int i, int j) const {
    const int full_columns = max(1, int(3ll * n / 4));
    switch (family) {
      case DENSE: return gaussian(i, j) * decay(j, n);
      case UPPER: return j >= i ? (gaussian(i, j) + ramp(i, j, 0.25)) * decay(j, n) : 0;
      case DIAGONAL: return i == j ? source.child(ENTRY_STREAM).sign(i) * decay(i, min(m, n)) : 0;
      case RANKDEF: return j < full_columns ? gaussian(i, j) * decay(j, n) : 0;
      case NEARRANK: return (j < full_columns ? gaussian(i, j) : gaussian(i, j - full_columns) + 1e-5 * gaussian(i, j)) * decay(j, n);
      case CLUSTERED: return gaussian(i, j) * (j >= n / 2 + 2 ? 4 * epsilon : j >= n / 2 - 2 ? sqrt(epsilon) : 1);
      case BAND: return max(i - j, j - i) <= max(2, min(32, n / 32)) ? (gaussian(i, j) + ramp(i, j, 0.5)) * decay(j, n) : 0;
      case NEARCOLLINEAR: return (source.child(LEFT_STREAM).gaussian(i) + 1e-4 * gaussian(i, j)) * decay(j, n);
      case ROWSCALE: return gaussian(i, j) * decay(i, m);
      case IDENTITY: return i == j;
      case ONES: return 1;
      case HILBERT: return 1 / (1.0 + i + j);
      case KAHAN: return (j > i ? -cos(KAHAN_ANGLE) : i == j) * pow(sin(KAHAN_ANGLE), double(i));
      case VANDERMONDE: return pow(2 * progress(i, m) - 1, double(j));
      case REPEATED: return gaussian(i, j / 2 % max(1, n / 4));
      case LOWERONES: return j <= i;
      case MINIJ: return min(i, j) + 1.0;
      case SECONDDIFFERENCE: return i == j ? 2 : i == j + 1 || j == i + 1 ? -1 : 0;
      case COLLINEAR: return source.child(LEFT_STREAM).gaussian(i) + 1e-5 * gaussian(i, j);
      case KERNEL: {
        const double distance = 2 * (progress(i, m) - progress(j, n));
        return exp(-50 * distance * distance);
      }
    }
    return 0;
  }

  // Entry (i, j) of a product family is the sum over l of left(i, l)·right(l, j).
  __device__ double left(int i, int l) const {
    if (family == GRAM) return gaussian(i, l);
    if (family == LOWRANK) return source.child(LEFT_STREAM).child(l).gaussian(i);
    return source.child(LEFT_STREAM).basis(i, l, m);
  }

  __device__ double right(int l, int j, int terms) const {
    if (family == GRAM) return gaussian(j, l);
    if (family == LOWRANK) return source.child(RIGHT_STREAM).child(l).gaussian(j);
    return decay(l, terms) * source.child(RIGHT_STREAM).basis(j, l, n);
  }
};

// The m×terms left factor of a product family.
extern "C" __global__ void generate_left(Spec spec, int terms, double* left) {
  const ThreadEntry at(spec.m, terms);
  if (at.matrix >= spec.count) return;
  left[at.index] = Recipe(spec, at.matrix).left(at.i, at.j);
}

// Its terms×n right factor.
extern "C" __global__ void generate_right(Spec spec, int terms, double* right) {
  const ThreadEntry at(terms, spec.n);
  if (at.matrix >= spec.count) return;
  right[at.index] = Recipe(spec, at.matrix).right(at.i, at.j, terms);
}

// The matrices themselves. `product` is null unless the family is one.
extern "C" __global__ void generate(Spec spec, const double* product, real* a) {
  const ThreadEntry at(spec.m, spec.n);
  if (at.matrix >= spec.count) return;
  a[at.index] = real(spec.scale * (product ? product[at.index] : Recipe(spec, at.matrix).entry(at.i, at.j)));
}
