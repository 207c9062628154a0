// whole-shared: a small matrix stays in shared memory from start to end, in one launch.
//
// The method is the unblocked one, but each entry crosses global memory only twice.
//
// Data: a block has one matrix. A warp scales whole columns, and then takes GROUP columns at a
// time through each reflector (lib/shared_matrix.cuh).
// Barriers: after the load, after the scaling, one a column, and one that gathers the status.
// Limits: the matrix fits in shared memory.
#include "lib/scaling.cuh"
#include "lib/shared_matrix.cuh"

// Scales this warp's columns, notes their exponents, and says whether any holds NaN or Inf.
__device__ __forceinline__ bool scale_columns(const SharedMatrix& a, int target) {
  const int lane = threadIdx.x % WARP;
  bool not_finite = false;
  for (int j = threadIdx.x / WARP; j < a.columns; j += blockDim.x / WARP) {
    int peak = 0;
    for (int i = lane; i < a.rows; i += WARP) peak = max(peak, magnitude_key(a(i, j)));
    peak = warp_max(peak);
    not_finite |= !is_finite_key(peak);
    const int exponent = scale_exponent(peak, target);
    for (int i = lane; i < a.rows; i += WARP) a(i, j) = Power(exponent)(a(i, j));
    if (lane == 0) a.notes[j] = exponent;
  }
  return not_finite;
}

extern "C" __global__ void __launch_bounds__(1024) whole_shared(Batch<real> input, Batch<real> h, Batch<real> tau, Scales scales, int m, int n) {
  const long long matrix = blockIdx.x;
  const SharedMatrix a{m, n};
  a.load(input.row(matrix, 0), input.row_stride);
  const bool not_finite = __syncthreads_or(scale_columns(a, scales.target));
  const int k = min(m, n);
  a.factor<GROUP>(k);

  bool overflow = false;
  each_entry_of(m, n, [&](int i, int j) {
    real entry = a.factored(i, j, k);
    if (i <= j) entry = Power(-a.notes[j])(entry);
    overflow |= !is_finite_key(magnitude_key(entry));
    h(matrix, i, j) = entry;
    if (i == j) tau(matrix, 0, j) = a.reflectors[j].tau;
  });
  overflow = __syncthreads_or(overflow);
  if (threadIdx.x == 0) scales.status[matrix] = not_finite ? STATUS_NOT_FINITE : overflow ? STATUS_OVERFLOW : 0;
}
