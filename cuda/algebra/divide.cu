// X ← R⁻¹X or R⁻ᵀX for a small upper triangle R: the diagonal blocks of a triangular solve.
//
// Data:     a block keeps R in shared memory, and each thread one column of X in registers.
// Barriers: one, after R is loaded.
// Limits:   R has at most WIDTH rows. What lies under its diagonal is not read.
// Defines:  REAL; WIDTH.
#include "lib/scaling.cuh"
#include "ptx/basic.cuh"

#ifndef WIDTH
#define WIDTH 32
#endif

// A zero on the diagonal adds `singular` to the matrix's status.
extern "C" __global__ void divide(Batch<real> r, Batch<real> x, int* status, int singular, int order, int columns, bool transposed) {
  const int strips = (columns - 1) / blockDim.x + 1;
  const long long matrix = blockIdx.x / strips;
  const int column = blockIdx.x % strips * blockDim.x + threadIdx.x;

  // Rᵀ is a lower triangle, and so is R with its rows and columns in reverse order.
  const auto place = [&](int i) { return transposed ? i : order - 1 - i; };
  real* lower = shared_memory<real>();
  for (int entry = threadIdx.x; entry < order * order; entry += blockDim.x) {
    const int i = entry / order, j = entry % order;
    if (j < i) continue;
    const real value = r(matrix, i, j);
    lower[transposed ? j * WIDTH + i : place(i) * WIDTH + place(j)] = value;
    if (i == j && value == 0) atomicOr(status + matrix, singular);
    if (!is_finite_key(magnitude_key(value))) atomicOr(status + matrix, STATUS_NOT_FINITE);
  }
  __syncthreads();
  if (column >= columns) return;

  real unknown[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; i++) unknown[i] = i < order ? x(matrix, place(i), column) : real(0);
#pragma unroll
  for (int i = 0; i < WIDTH; i++) {
    if (i >= order) break;
#pragma unroll
    for (int k = 0; k < i; k++) unknown[i] = fma(-lower[i * WIDTH + k], unknown[k], unknown[i]);
    unknown[i] /= lower[i * WIDTH + i];
    x(matrix, place(i), column) = unknown[i];
  }
}
