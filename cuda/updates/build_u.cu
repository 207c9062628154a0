// The U of the WY form, H_k···H₁ = I − U·Vᵀ, without T.
//
// From the last column back, u_j = tau_j·(v_j − Σ_{l>j} u_l·S_lj) with S = VᵀV. Given S, no row
// depends on another.
//
// Data: a block has blockDim.x rows in shared memory, and a thread turns one from V's into U's.
// Barriers: two, since the rows are read and written by all threads together.
// Limits: none.
#include "lib/shared_matrix.cuh"

extern "C" __global__ void build_u(Batch<real> v, Batch<real> u, Batch<real> tau, Batch<real> gram, int rows, int width) {
  const int strips = (rows - 1) / blockDim.x + 1, first = blockIdx.x % strips * blockDim.x, mine = threadIdx.x;
  const long long matrix = blockIdx.x / strips;
  const SharedMatrix strip{min(int(blockDim.x), rows - first), width};
  strip.load(v.row(matrix, first), v.row_stride);
  for (int j = width - 1; j >= 0 && mine < strip.rows; j--) {
    real entry = strip(mine, j);
    for (int l = j + 1; l < width; l++) entry = fma(-strip(mine, l), gram(matrix, j, l), entry);
    strip(mine, j) = tau(matrix, 0, j) * entry;
  }
  __syncthreads();
  each_entry_of(strip.rows, width, [&](int i, int j) { u(matrix, first + i, j) = strip(i, j); });
}
