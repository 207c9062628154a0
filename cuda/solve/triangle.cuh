// What a block does with an n×n upper triangle U, given as a function u(i, j): substitution,
// products and a condition estimate. Each function starts and ends with a barrier.
// The CPU's twin is package triangle.
#pragma once
#include "solve/block.cuh"

// As in package triangle.
struct Tolerances {
  double rank, noise;
};

// A matrix's record is its status, rank and condition, then a residual and a size for each
// right-hand side.
constexpr int RECORD_STATUS = 0, RECORD_RANK = 1, RECORD_CONDITION = 2, RECORD_HEAD = 3;
__device__ __forceinline__ double* record_of(double* records, long long matrix, int rhs) { return records + matrix * (RECORD_HEAD + 2 * rhs); }

// The status of a system that solve_small has finished.
constexpr int STATUS_SOLVED = 4;

// Replaces `count` vectors, whose entry i is x(vector, i), with U⁻¹x or U⁻ᵀx. Step k leaves entry
// k undivided until the end, so that one barrier a step is enough.
template <bool TRANSPOSED, class U, class X> __device__ __forceinline__ void substitute(U u, int n, int count, X x) {
  const int team = count >= blockDim.x / WARP ? WARP : blockDim.x;  // the threads for one vector
  const int lane = team == WARP ? threadIdx.x % WARP : threadIdx.x, first = team == WARP ? threadIdx.x / WARP : 0, teams = team == WARP ? blockDim.x / WARP : 1;
  __syncthreads();
  for (int step = 0; step + 1 < n; step++) {
    const int k = TRANSPOSED ? step : n - 1 - step, lo = TRANSPOSED ? k + 1 : 0, hi = TRANSPOSED ? n : k;
#pragma unroll 1
    for (int v = first; v < count; v += teams) {
      const auto solved = x(v, k) / u(k, k);
#pragma unroll 1
      for (int i = lo + lane; i < hi; i += team) x(v, i) -= solved * (TRANSPOSED ? u(k, i) : u(i, k));
    }
    __syncthreads();
  }
  for (int v = first; v < count; v += teams)
    for (int i = lane; i < n; i += team) x(v, i) /= u(i, i);
  __syncthreads();
}

// Replaces x with U·x or Uᵀ·x. It uses the n entries after x.
template <bool TRANSPOSED, class U, class T> __device__ __forceinline__ void multiply(U u, int n, T* x) {
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[n + i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    T sum = 0;
    for (int j = TRANSPOSED ? 0 : i; j < (TRANSPOSED ? i + 1 : n); j++) sum += x[n + j] * (TRANSPOSED ? u(j, i) : u(i, j));
    x[i] = sum;
  }
  __syncthreads();
}

template <class T> __device__ __forceinline__ T block_norm(int n, const T* x) {
  T sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += x[i] * x[i];
  return sqrt(block_sum(sum));
}

constexpr int POWER_ROUNDS = 2;

// Where the power method starts. Multiples of the golden ratio share no pattern with a real matrix.
template <class T> __device__ __forceinline__ T probe_entry(int i) { return T((i + 1u) * 0x9e3779b9u) * T(0x1p-32) - T(0.4); }

// What brings a vector of this length to length 1. A length that has overflowed gives NaN: its
// reciprocal, zero, would wipe out the vector, and a singular U would look well conditioned.
template <class T> __device__ __forceinline__ T unit_scale(T length) { return is_number(length) ? 1 / length : T(__int_as_float(0x7fc00000)); }

// Estimates ‖U‖₂, or ‖U⁻¹‖₂ if INVERSE, from below by the power method. A singular U gives Inf
// or NaN. It uses 2n entries of x.
template <bool INVERSE, class U, class T> __device__ __forceinline__ T estimate_norm(U u, int n, T* x) {
  const auto entry = [x](int, int i) -> T& { return x[i]; };
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = probe_entry<T>(i);
#pragma unroll 1
  for (int round = 0; round < POWER_ROUNDS; round++) {
    if constexpr (INVERSE) substitute<true>(u, n, 1, entry);
    else multiply<false>(u, n, x);
    const T shrink = unit_scale(block_norm(n, x));
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] *= shrink;
    if constexpr (INVERSE) substitute<false>(u, n, 1, entry);
    else multiply<true>(u, n, x);
  }
  return block_norm(n, x);
}

// No pivot is under the smallest singular value, so a triangle of unit columns with a small enough
// inverse has full rank as it stands. The margin allows for a low estimate.
__device__ __forceinline__ bool surely_full_rank(double inverse_norm, Tolerances tolerances) {
  constexpr double TRUST_MARGIN = 8;
  return inverse_norm * tolerances.rank * TRUST_MARGIN < 1;
}

__device__ __forceinline__ double condition_from(double norm, double inverse_norm) { return norm * inverse_norm < 1 ? 1 : norm * inverse_norm; }
