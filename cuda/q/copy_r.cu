// R from H: the entries on and above the diagonal, and zeros below.
//
// A thread moves RUN adjacent entries, and the grid strides over the batch. There are no barriers. R may be H.
#include "lib/matrix.cuh"

// R is rows×n, and n is a multiple of RUN. Only its columns from `first` on are written.
extern "C" __global__ void copy_r(Batch<real> h, Batch<real> r, long long batch, int rows, int first, int n) {
  using Entries = Vector<real, RUN>;
  const int per_row = (n - first) / RUN;
  const long long count = batch * rows * per_row, step = static_cast<long long>(gridDim.x) * blockDim.x;
  for (long long e = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; e < count; e += step) {
    const long long line = e / per_row, matrix = line / rows;
    const int i = line - matrix * rows, j = first + (e - line * per_row) * RUN;
    Entries x{};
    if (i < j + RUN) x = *reinterpret_cast<const Entries*>(&h(matrix, i, j));
#pragma unroll
    for (int l = 0; l < RUN; l++) x.at[l] = i <= j + l ? x.at[l] : real(0);
    *reinterpret_cast<Entries*>(&r(matrix, i, j)) = x;
  }
}
