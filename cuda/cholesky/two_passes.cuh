// A float32 panel P of any rank, from two Cholesky passes, for when the guard turns one pass away.
//
//   R₁ᵀ·R₁ = PᵀP + shift      The shift outweighs the Gram matrix's rounding, so this cannot break down.
//   Q₁ = (P + noise)·R₁⁻¹     The noise is under float32's rounding of P, but gives it full rank.
//   Q₁ = H·R₂                 Q₁ is well conditioned, so the usual pass gives its reflectors H.
//   R = R₂·R₁                 H·R = P + noise.
//
// In a direction where P has nothing, Q₁ has noise/√shift, about 1/30, and in no direction much more than 1.
//
// Exact zeros are kept as far as they can be (zero_tails.cuh). Columns at the start that are triangular already are
// set aside, with their rows, and only dependent columns get noise (noise.cuh).
// Should the second pass fail the guard too, which takes a rare pattern of zeros, Q₁ gets plain reflectors.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/eliminate.cuh"
#include "cholesky/fallback.cuh"
#include "cholesky/guard.cuh"
#include "cholesky/noise.cuh"
#include "cholesky/start.cuh"
#include "cholesky/store.cuh"
#include "cholesky/zero_tails.cuh"

// How a panel was factored. Go counts them in this order.
enum Route { ONE_PASS, TWO_PASSES, PLAIN_REFLECTORS };

constexpr double SHIFT = 0x1p-40;  // of each column's square
// With the shift, only a NaN or an infinity in the panel leads to more.
constexpr double SHIFTED_AMPLIFICATION = 0x1p60;

// One pass up to the verdict. If `shifted`, it is Cholesky's method on the rows from `first_row` on: with zeros for
// the top square, the elimination's U is R₁, and its R is −R₁.
__device__ __noinline__ bool take_pass(PanelView panel, int rows, bool shifted, int first_row, BlockGroup& group) {
  Shared& shared = *shared_memory<Shared>();
  const auto clear_rows_before = [&](Row* chunk, int chunk_row) {
    if (chunk_row >= first_row) return;
    each_run<GRAM_ROWS, THREADS>([&](int i, int j) {
      if (chunk_row + i < first_row) *reinterpret_cast<Run*>(&chunk[i][j]) = {};
    });
  };
  double g[UPPER_CELLS];
  gram(g, panel, group, shared.gram, clear_rows_before, [](Row*, int) {});
  real top[CELLS * CELLS] = {};
  if (!shifted) load_top(top, panel);
  group.sum(g);
  if (shifted) each_upper([&](int i, int j, int cell) { g[cell] *= i == j ? 1 + SHIFT : 1; });

  start_lines(shared, g, top);
  __syncthreads();
  eliminate(shared, shifted ? 0 : rows, panel.width);  // under a zero top square, every column has a tail
  const double bound = shifted ? SHIFTED_AMPLIFICATION : MAX_AMPLIFICATION;
  return accept_factors(shared, panel.width, [&](double amplification, double) { return amplification <= bound; });
}

// Q₁ = (P + noise)·R₁⁻¹ for the block's rows, with zeros in those before `first_row`.
__device__ __forceinline__ void form_first_q(PanelView from, PanelView to, int rows, int first_row, const BlockGroup& group, Shared& shared) {
  choose_noise(shared, rows, from.width);
  const int warp = threadIdx.x / WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  Row* held = shared.factors.lower[warp];
  for (int first = group.first_row + warp * LOWER_ROWS; first < group.end_row; first += WARPS * LOWER_ROWS) {
    fetch_rows<LOWER_ROWS, WARP>(held, from, first, group.end_row);
    commit_copies();
    await_copies<0>();
    __syncwarp();
    const auto noisy_entry = [&](int i, int k) {
      const double x = fma(double(noise_at(first + i, k)), shared.notes.noise[k], double(held[i][k]));
      return first + i < first_row ? 0 : x;
    };
    Piece pieces[BLOCKS_OF_8];
    multiply_by_inverse(pieces, noisy_entry, shared.factors);
    __syncwarp();
#pragma unroll
    for (int pair = 0; pair < 2 * BLOCKS_OF_8; pair++) {
      const int block = pair / 2, half = pair % 2;
      const double* entries = pieces[block].at + half * 2;
      *reinterpret_cast<Vector<real, 2>*>(&held[g + half * 8][block * 8 + 2 * t]) = {real(entries[0]), real(entries[1])};
    }
    __syncwarp();
    flush_rows<LOWER_ROWS, WARP>(held, to, first, group.end_row);
  }
}

// Replaces R₂ in the results by R₂·R₁. The rows that were set aside are R₁'s.
__device__ __forceinline__ void multiply_triangles(const real (&first_r)[UPPER_CELLS], int triangular, int width, Results& results) {
  each_upper([&](int i, int j, int cell) {
    if (i <= j && j < width) results.first_r[i][j] = first_r[cell];
  });
  __syncthreads();
  real r[UPPER_CELLS];
  each_upper([&](int i, int j, int cell) {
    r[cell] = i < triangular ? first_r[cell] : 0;
    if (i < triangular || j >= width) return;
#pragma unroll 2
    for (int k = i; k <= j; k++) r[cell] = fma(results.top[i][k], results.first_r[k][j], r[cell]);
  });
  __syncthreads();
  each_upper([&](int i, int j, int cell) {
    if (i <= j && j < width) results.top[i][j] = r[cell];
  });
  __syncthreads();
}

// The factors of a panel that has nothing left: every reflector is the identity, and U⁻¹ = 0.
__device__ __forceinline__ void clear_factors(Shared& shared) {
  each_cell([&](int i, int j, int) {
    if (i >= WIDTH || j >= WIDTH) return;
    shared.factors.inverse[i][j] = 0;
    shared.factors.results.top[i][j] = 0;
    if (FORMS_T) shared.factors.results.t[i][j] = 0;
    if (i == j) shared.tau[j] = 0;
  });
}

__device__ __forceinline__ Route factor_in_two_passes(PanelView from, PanelView to, int rows, bool reads_input, BlockGroup& group, Shared& shared) {
  const int width = from.width;
  const int triangular = count_triangular(from, rows, group, shared);
  real first_r[UPPER_CELLS];
  each_upper([&](int i, int j, int cell) { first_r[cell] = i < triangular && j < width ? from(i, j) * shared.input_scales[j] : 0; });
  if (triangular == width) {
    group.sync();  // everyone has read the top square
    clear_factors(shared);
    multiply_triangles(first_r, triangular, width, shared.factors.results);
    return ONE_PASS;
  }

  if (!take_pass(from, rows, true, triangular, group)) {
    fall_back(from, to, reads_input, group);
    return PLAIN_REFLECTORS;
  }
  each_upper([&](int i, int j, int cell) {
    if (i >= triangular && i <= j && j < width) first_r[cell] = 0 - shared.factors.results.top[i][j];
  });
  form_first_q(from, to, rows, triangular, group, shared);
  if (threadIdx.x < SIDE * CELLS) shared.input_scales[threadIdx.x] = 1;
  group.sync();  // Q₁'s top square is for everyone

  const bool sound = take_pass(to, rows, false, 0, group);
  if (sound) undo_sign_flips(to, group, shared);
  else fall_back(to, to, false, group);
  multiply_triangles(first_r, triangular, width, shared.factors.results);
  return sound ? TWO_PASSES : PLAIN_REFLECTORS;
}

// Factors a panel that the guard has turned away. It leaves in shared memory what accept_factors would have.
// Unless it returns ONE_PASS, the rows that U⁻¹ turns into V are those of `to`.
__device__ __noinline__ Route start_again(PanelView from, PanelView to, int rows, bool reads_input, BlockGroup group) {
  if constexpr (sizeof(real) == 4) return factor_in_two_passes(from, to, rows, reads_input, group, *shared_memory<Shared>());
  fall_back(from, to, reads_input, group);
  return PLAIN_REFLECTORS;
}
