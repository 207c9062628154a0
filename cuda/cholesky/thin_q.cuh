// Q itself in place of V, when the panel is the whole matrix. It saves two more passes over the rows.
//
// With V₁ for the top square of V, and E for the first columns of the identity,
//
//   Q = (I − V·T·Vᵀ)·E = E − V·X,   where X = T·V₁ᵀ is upper triangular.
//
// So Q's top square is I − V₁·X. Below it V = P·U⁻¹, and Q = P·(−U⁻¹·X) takes the same pass that V would.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, RUN, FORMS_T.
#pragma once
#include "cholesky/store.cuh"

// Calls store(i, j, (A·B)[i][j]) on every entry of a product of squares, where B is upper triangular. a(i, k) and b(k, j)
// give the entries, and are asked only within the panel's width. All the block has read them before the first store.
template <class A, class B, class Store> __device__ __forceinline__ void multiply_squares(int width, A a, B b, Store store) {
  constexpr int EACH = (CELLS * BLOCKS_OF_8 + WARPS - 1) / WARPS;  // pieces of 16×8
  const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;       // as in ptx/mma.cuh
  const auto top_of = [](int turn) { return (turn * WARPS + int(threadIdx.x) / WARP) % CELLS * SIDE; };
  const auto left_of = [](int turn) { return (turn * WARPS + int(threadIdx.x) / WARP) / CELLS * 8; };
  const auto of_a = [&](int i, int k) { return i < width && k < width ? double(a(i, k)) : 0; };
  const auto of_b = [&](int k, int j) { return k <= j && j < width ? double(b(k, j)) : 0; };

  Piece pieces[EACH];
#pragma unroll
  for (int turn = 0; turn < EACH; turn++) {
    const int i = top_of(turn) + g, left = left_of(turn);
#pragma unroll 2
    for (int first = 0; first < min(left + 8, width); first += 4)
      mma_float64(pieces[turn].at, of_a(i, first + t), of_a(i + 8, first + t), of_b(first + t, left + g));
  }
  __syncthreads();
#pragma unroll
  for (int entry = 0; entry < 4 * EACH; entry++) {
    const int turn = entry / 4, e = entry % 4;
    const int i = top_of(turn) + g + e / 2 * 8, j = left_of(turn) + 2 * t + e % 2;
    if (i < width && j < width) store(i, j, pieces[turn].at[e]);
  }
  __syncthreads();
}

// Writes Q's top square, and leaves −U⁻¹·X in place of U⁻¹.
__device__ __forceinline__ void start_q(const CholeskyPanel& p, const BlockGroup& group, Shared& shared) {
  Factors& factors = shared.factors;
  Row* t = factors.results.t;  // and then X
  const auto v_entry = [&](int i, int k) { return top_of_v(factors.results, i, k); };
  const auto t_entry = [&](int i, int k) { return i <= k ? t[i][k] : real(0); };
  const auto inverse_entry = [&](int i, int k) { return factors.inverse[k][i]; };

  multiply_squares(p.width, t_entry, [&](int k, int j) { return v_entry(j, k); }, [&](int i, int j, double x) { t[i][j] = x; });
  if (group.rank == 0) multiply_squares(p.width, v_entry, t_entry, [&](int i, int j, double x) { p.to(group.index, i, j) = double(i == j) - x; });
  multiply_squares(p.width, inverse_entry, t_entry, [&](int i, int j, double x) { factors.inverse[j][i] = -x; });
}
