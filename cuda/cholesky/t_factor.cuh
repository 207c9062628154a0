// T from its inverse, which is diag(1/tau) plus the part of VᵀV above the diagonal.
#pragma once
#include "cholesky/square.cuh"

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
