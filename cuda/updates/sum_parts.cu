// Adds up partial products in float64 and in a fixed order, which atomics would not keep.
//
// Data: a thread owns one entry of the result. The parts of a matrix are stacked, each `rows` high.
// No barriers. Any shape; no parts give zero.
#include "lib/matrix.cuh"

extern "C" __global__ void sum_parts(Batch<real> partial, Batch<real> out, int matrices, int parts, int rows, int columns) {
  const long long entry = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  const long long column = entry % columns, row = entry / columns % rows, matrix = entry / columns / rows;
  if (matrix >= matrices) return;
  double sum = 0;
#pragma unroll 16
  for (int part = 0; part < parts; part++) sum += partial(matrix, static_cast<long long>(part) * rows + row, column);
  out(matrix, row, column) = real(sum);
}
