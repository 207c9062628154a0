// One step of refinement of float64 least-squares solutions: x += (RᵀR)⁻¹Aᵀ(b − A·x), with the
// residual in twice the precision. The product with Aᵀ runs between the two kernels.
//
// Data: exact_residuals gives each thread entries of B; correct gives each block a system.
// Barriers: see solve/triangle.cuh. Limits: n ≤ m.
#include "lib/tiles.cuh"
#include "solve/triangle.cuh"

static_assert(sizeof(real) == 8, "float32 is not refined");

// See package triangle.
constexpr double LARGEST_REFINED_CONDITION = 1e6;

__device__ __forceinline__ bool is_refined(const double* record, int n) {
  return record[RECORD_STATUS] == 0 && record[RECORD_RANK] == n && record[RECORD_CONDITION] <= LARGEST_REFINED_CONDITION;
}

// Residuals in units of the solution keep Aᵀr within range.
__device__ __forceinline__ double unit_of(const double* record, int p) { return record[RECORD_HEAD + 2 * p] + record[RECORD_HEAD + 2 * p + 1]; }

// The rounding error of each product and each subtraction is recovered, and added back at the end.
extern "C" __global__ void __launch_bounds__(TILE_THREADS)
    exact_residuals(Tiles tiles, Batch<real> a, Batch<real> b, Batch<real> x, Batch<real> residuals, double* records, int n) {
  const Walk walk(tiles);
  for (long long i = walk.first; i < walk.end; i += walk.step) {
    double rest = b(walk.matrix, i, walk.column), lost = 0;
    for (int j = 0; j < n; j++) {
      const double entry = a(walk.matrix, i, j), factor = x(walk.matrix, j, walk.column);
      const double product = __dmul_rn(entry, factor), difference = rest - product, taken = rest - difference;
      lost += (rest - (difference + taken)) + (taken - product) - fma(entry, factor, -product);
      rest = difference;
    }
    residuals(walk.matrix, i, walk.column) = (rest + lost) / unit_of(record_of(records, walk.matrix, tiles.columns), walk.column);
  }
}

// `steps` holds Aᵀr on entry. A correction that is not finite is dropped.
extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP) correct(Batch<real> r, Batch<real> steps, Batch<real> x, double* records, int n, int rhs) {
  const long long matrix = blockIdx.x;
  const double* record = record_of(records, matrix, rhs);
  if (!is_refined(record, n)) return;
  const auto u = [&](int i, int j) { return r(matrix, i, j); };
  const auto step = [&](int p, int i) -> double& { return steps(matrix, i, p); };
  substitute<true>(u, n, rhs, step);
  substitute<false>(u, n, rhs, step);
  for (int p = 0; p < rhs; p++) {
    int faults = 0;
    for (int j = threadIdx.x; j < n; j += blockDim.x) faults |= !is_number(step(p, j) = x(matrix, j, p) + step(p, j) * unit_of(record, p));
    if (block_sum(faults) > 0) continue;
    for (int j = threadIdx.x; j < n; j += blockDim.x) x(matrix, j, p) = step(p, j);
  }
}
