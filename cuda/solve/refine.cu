// One step of refinement of float64 least-squares solutions: x += (RᵀR)⁻¹Aᵀ(b − A·x), with both
// products by A in twice the precision.
//
// Data: in the two products a thread walks down part of a column (lib/tiles.cuh); in `correct` a
// block takes a system.
// Barriers: see solve/triangle.cuh. Limits: n ≤ m.
#include "lib/tiles.cuh"
#include "lib/scaling.cuh"
#include "solve/record.cuh"
#include "solve/triangle.cuh"

static_assert(sizeof(real) == 8, "float32 is not refined");

// Residuals in units of the solution keep Aᵀr within range.
__device__ __forceinline__ double unit_of(const double* record, int p) { return record[RECORD_HEAD + 2 * p] + record[RECORD_HEAD + 2 * p + 1]; }

// A sum in twice the precision: the rounding error of each multiplication and each addition is
// recovered, and added back at the end.
struct ExactSum {
  double sum, lost;

  __device__ __forceinline__ void add(ExactSum term) {
    const double total = sum + term.sum, added = total - sum;
    lost += (sum - (total - added)) + (term.sum - added) + term.lost;
    sum = total;
  }
  __device__ __forceinline__ void add_product(double a, double b) {
    const double product = __dmul_rn(a, b);  // never fused
    add({product, fma(a, b, -product)});
  }
  __device__ __forceinline__ double value() const { return sum + lost; }
};

// The tiles cover B.
extern "C" __global__ void __launch_bounds__(TILE_THREADS)
    exact_residuals(Tiles tiles, Batch<real> a, Batch<real> b, Batch<real> x, Batch<real> residuals, double* records, int n) {
  const Walk walk(tiles);
  for (long long i = walk.first; i < walk.end; i += walk.step) {
    ExactSum rest{b(walk.matrix, i, walk.column), 0};
    for (int j = 0; j < n; j++) rest.add_product(a(walk.matrix, i, j), -x(walk.matrix, j, walk.column));
    residuals(walk.matrix, i, walk.column) = rest.value() / unit_of(record_of(records, walk.matrix, tiles.columns), walk.column);
  }
}

// The tiles cover A. Each thread leaves its part of Aᵀr in parts[matrix][rhs][column][part].
extern "C" __global__ void __launch_bounds__(TILE_THREADS) exact_projections(Tiles tiles, Batch<real> a, Batch<real> residuals, ExactSum* parts, int rhs) {
  const Walk walk(tiles);
  const int part = walk.first / tiles.slab_rows * tiles.lanes + walk.first % tiles.slab_rows;
  for (int p = 0; p < rhs && walk.active; p++) {
    ExactSum sum{};
    walk.over(a, [&](long long i, real entry) { sum.add_product(entry, residuals(walk.matrix, i, p)); });
    parts[((walk.matrix * rhs + p) * tiles.columns + walk.column) * tiles.slabs * tiles.lanes + part] = sum;
  }
}

// R is that of A with its columns scaled. A correction that is not finite is dropped.
extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP)
    correct(Batch<real> r, Scales scales, const ExactSum* parts, Batch<real> steps, Batch<real> x, double* records, int n, int rhs, int count) {
  const long long matrix = blockIdx.x;
  const double* record = record_of(records, matrix, rhs);
  if (record[RECORD_STATUS] != 0 || record[RECORD_ROUTE] != REFINABLE) return;
  const Group block{nullptr, 0, 1};
  const Strided u{r.row(matrix, 0), nullptr, r.row_stride, 1}, vectors{steps.row(matrix, 0), nullptr, steps.row_stride, 1};
  const auto step = [&](int p, int i) -> double& { return steps(matrix, i, p); };
  for (int e = threadIdx.x / WARP; e < rhs * n; e += blockDim.x / WARP) {
    ExactSum sum{};
    for (int part = threadIdx.x % WARP; part < count; part += WARP) sum.add(parts[(matrix * rhs * n + e) * count + part]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
      sum.add({__shfl_xor_sync(ALL_LANES, sum.sum, distance), __shfl_xor_sync(ALL_LANES, sum.lost, distance)});
    if (threadIdx.x % WARP == 0) step(e / n, e % n) = ldexp(sum.value(), scales.exponent(matrix, e % n));
  }
  substitute<true>(block, u, n, vectors, rhs);
  substitute<false>(block, u, n, vectors, rhs);
  for (int p = 0; p < rhs; p++) {
    int faults = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) faults |= !is_number(step(p, j) = x(matrix, j, p) + ldexp(step(p, j), scales.exponent(matrix, j)) * unit_of(record, p));
    if (block_sum(faults) > 0) continue;
    for (int j = threadIdx.x; j < n; j += blockDim.x) x(matrix, j, p) = step(p, j);
  }
}
