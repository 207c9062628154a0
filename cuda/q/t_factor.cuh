// T from its inverse, which is diag(1/tau) plus the part of VᵀV above the diagonal.
//
// Only the 16×16 blocks on and above the diagonal count. The blocks below are scratch space.
#pragma once
#include "cholesky/square.cuh"
#include "lib/reflector.cuh"

using Square = double[WIDTH][PADDED_WIDTH];
static_assert(WIDTH == 64, "the blocks pair up, with a piece for each warp");

// Adds the product of 16 rows of a and 8 columns of b, over 16 indices.
__device__ __forceinline__ void add_product(Piece& piece, const double* a, const double* b) {
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll
  for (int k = t; k < SIDE + t; k += 4) mma_float64(piece.at, a[g * PADDED_WIDTH + k], a[(g + 8) * PADDED_WIDTH + k], b[k * PADDED_WIDTH + g]);
}

__device__ __forceinline__ void store_piece(double* corner, const Piece& piece, double sign) {
  double* pair = corner + threadIdx.x % WARP / 4 * PADDED_WIDTH + threadIdx.x % 4 * 2;
  *reinterpret_cast<double2*>(pair) = make_double2(sign * piece.at[0], sign * piece.at[1]);
  *reinterpret_cast<double2*>(pair + 8 * PADDED_WIDTH) = make_double2(sign * piece.at[2], sign * piece.at[3]);
}

// Inverts u in place: the diagonal blocks by substitution, a thread to a column; then pairs of blocks
// are joined, [A B; 0 C]⁻¹ = [A⁻¹ −A⁻¹·B·C⁻¹; 0 C⁻¹], until one is left.
__device__ __forceinline__ void invert(Square& u) {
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
      for (int k = 0; k <= j; k += SIDE) add_product(bc, &u[a + i][c + k], &u[c + k][c + j]);
      store_piece(&u[c + i][a + j], bc, 1);
    }
    __syncthreads();
    if (a < WIDTH) {
      Piece abc;
      for (int k = i; k < half; k += SIDE) add_product(abc, &u[a + i][a + k], &u[c + k][a + j]);
      store_piece(&u[a + i][c + j], abc, -1);
    }
    __syncthreads();
  }
}

// Inverts t in place, leaving out the reflectors that are the identity.
__device__ __forceinline__ void invert_t(Square& t, const bool* identity) {
  each_upper([&](int i, int j, int) {
    if (i > j || identity[i] || identity[j]) t[i][j] = i == j;
  });
  __syncthreads();
  invert(t);
}

// Entry (i, j) of T, after invert_t.
__device__ __forceinline__ double t_entry(const Square& t, const bool* identity, int i, int j) {
  return i > j || identity[j] ? 0 : t[i][j];
}
