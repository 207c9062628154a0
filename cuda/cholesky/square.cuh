// Upper triangular float64 matrices in shared memory: products and inverses on the tensor cores.
//
// Only the 16×16 blocks on and above the diagonal count. The diagonal ones must hold their zeros; the
// blocks below are scratch space.
#pragma once
#include "cholesky/crew.cuh"
#include "lib/reflector.cuh"
#include "ptx/mma.cuh"

constexpr int PADDED_WIDTH = WIDTH + 4;  // the padding avoids bank conflicts
using Square = double[WIDTH][PADDED_WIDTH];

// A warp's 16×8 piece of a product.
struct Piece {
  double at[4] = {};

  // Adds the product of 16 rows of a and 8 columns of b, over 16 indices.
  __device__ __forceinline__ void add(const double* a, const double* b) {
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll
    for (int k = t; k < SIDE + t; k += 4) mma_float64(at, a[g * PADDED_WIDTH + k], a[(g + 8) * PADDED_WIDTH + k], b[k * PADDED_WIDTH + g]);
  }

  // The lane's two entries in row g + 8·half of the piece that starts at `corner`.
  static __device__ __forceinline__ double2& pair(double* corner, int half) {
    return *reinterpret_cast<double2*>(corner + (threadIdx.x % WARP / 4 + 8 * half) * PADDED_WIDTH + threadIdx.x % 4 * 2);
  }

  __device__ __forceinline__ void store(double* corner, double sign = 1) const {
    pair(corner, 0) = make_double2(sign * at[0], sign * at[1]);
    pair(corner, 1) = make_double2(sign * at[2], sign * at[3]);
  }
};

// out = sign·a·b, where out may be a or b. Each warp computes 8 columns.
__device__ __forceinline__ void multiply(Square& out, const Square& a, const Square& b, double sign) {
  const int column = threadIdx.x / WARP * 8, last = column < WIDTH ? column / SIDE : -1;
  Piece pieces[CELLS];
#pragma unroll
  for (int k = 0; k < CELLS; k++)
#pragma unroll
    for (int i = 0; i <= k; i++)
      if (k <= last) pieces[i].add(&a[SIDE * i][SIDE * k], &b[SIDE * k][column]);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < CELLS; i++)
    if (i <= last) pieces[i].store(&out[SIDE * i][column], sign);
  __syncthreads();
}

// Inverts u in place: the diagonal blocks by substitution, a thread to a column; then pairs of blocks
// are joined, [A B; 0 C]⁻¹ = [A⁻¹ −A⁻¹·B·C⁻¹; 0 C⁻¹], until one is left.
__device__ __noinline__ void invert(Square& u) {
  if (threadIdx.x < WIDTH) {
    const int j = threadIdx.x % SIDE, corner = threadIdx.x - j;
    const double reciprocal = refined_reciprocal(u[threadIdx.x][threadIdx.x]);
    double x[SIDE];
#pragma unroll
    for (int i = 0; i < SIDE; i++) x[i] = i == j;
#pragma unroll
    for (int k = SIDE - 1; k >= 0; k--) {
      x[k] *= __shfl_sync(ALL_LANES, reciprocal, k, SIDE);
#pragma unroll
      for (int i = k - 1; i >= 0; i--) x[i] = fma(-u[corner + i][corner + k], x[k], x[i]);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < SIDE; i++) u[corner + i][corner + j] = x[i];
  }
  __syncthreads();
#pragma unroll
  for (int half = SIDE; half < WIDTH; half *= 2) {
    const int warp = threadIdx.x / WARP, pieces = half * half / (SIDE * 8);
    const int a = warp / pieces * 2 * half, c = a + half;  // where A and C start
    const int i = warp % pieces / (half / 8) * SIDE, j = warp % (half / 8) * 8;
    if (a < WIDTH) {
      Piece bc;
      for (int k = 0; k <= j; k += SIDE) bc.add(&u[a + i][c + k], &u[c + k][c + j]);
      bc.store(&u[c + i][a + j]);
    }
    __syncthreads();
    if (a < WIDTH) {
      Piece abc;
      for (int k = i; k < half; k += SIDE) abc.add(&u[a + i][a + k], &u[c + k][a + j]);
      abc.store(&u[a + i][c + j], -1);
    }
    __syncthreads();
  }
}

// Calls f(i, j, cell) on this thread's entries in the blocks on and above the diagonal.
template <class F> __device__ __forceinline__ void each_upper(F f) {
#pragma unroll
  for (int j = 0; j < CELLS; j++)
#pragma unroll
    for (int i = 0; i <= j; i++) f(SIDE * i + threadIdx.x / SIDE, SIDE * j + threadIdx.x % SIDE, upper_cell(i, j));
}

// Calls f(i, j) on this thread's share of the pairs (i, j), (i, j+1) of a whole square.
template <class F> __device__ __forceinline__ void each_pair(F f) {
#pragma unroll 2
  for (int pair = threadIdx.x; pair < WIDTH * WIDTH / 2; pair += THREADS) f(pair / (WIDTH / 2), pair % (WIDTH / 2) * 2);
}
