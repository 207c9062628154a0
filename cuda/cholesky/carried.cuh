// A panel that packs 64 reflectors can carry up to 8 more columns along, and leave them updated but not factored.
// The update then needs no strip for those few, which would cost it nearly as much as a full one.
//
// The panel is factored whole, by whichever route, and its last reflectors are then undone. Let V₂, T₂ and R₂ belong
// to the carried columns, and let L be the top square of V₂. From row 64 down, those columns were
//
//   C = (I − V₂·T₂·V₂ᵀ)·E·R₂ = E·R₂ − V₂·X,   where X = T₂·Lᵀ·R₂ is upper triangular.
//
// So C's top square is R₂ − L·X. Below it V₂ = P·U⁻¹, and C takes the pass that V₂ would, with −U⁻¹·X for U⁻¹'s last columns.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T, PACKS.
#pragma once
#include "cholesky/store.cuh"

constexpr int MOST_CARRIED = 8;
using CarriedRow = double[MOST_CARRIED];

// x = x·B for an upper triangle B, of which b(k, j) gives the first `count` columns.
template <class B> __device__ __forceinline__ void multiply_by_triangle(CarriedRow& x, int count, B b) {
#pragma unroll 1
  for (int j = count - 1; j >= 0; j--) {
    double sum = 0;
#pragma unroll 1
    for (int k = 0; k <= j; k++) sum = fma(x[k], double(b(k, j)), sum);
    x[j] = sum;
  }
}

// Thread i takes row i of U⁻¹'s last columns, and the threads after those each take a row of L.
__device__ __forceinline__ void undo_carried(int width, Factors& factors) {
  constexpr int FIRST = PACKED_WIDTH;
  Results& results = factors.results;
  const int count = width - FIRST, i = fresh_thread_index(), row_of_l = i - width;
  const bool has_inverse = i < width, has_l = !has_inverse && row_of_l < count;
  const auto l = [&](int k, int j) { return top_of_v(results, FIRST + k, FIRST + j); };

  CarriedRow x = {};
#pragma unroll 1
  for (int j = 0; j < count && (has_inverse || has_l); j++) x[j] = has_inverse ? factors.inverse[FIRST + j][i] : l(row_of_l, j);
  multiply_by_triangle(x, count, [&](int k, int j) { return results.t[FIRST + k][FIRST + j]; });
  multiply_by_triangle(x, count, [&](int k, int j) { return l(j, k); });
  multiply_by_triangle(x, count, [&](int k, int j) { return results.top[FIRST + k][FIRST + j]; });
  __syncthreads();

#pragma unroll 1
  for (int j = 0; j < count; j++) {
    if (has_inverse) factors.inverse[FIRST + j][i] = 0 - x[j];
    if (has_l) {
      real& entry = results.top[FIRST + row_of_l][FIRST + j];
      entry = (row_of_l <= j ? entry : 0) - x[j];
    }
  }
  __syncthreads();
}
