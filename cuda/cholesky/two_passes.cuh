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

// The passes that a panel can take. They differ so little that they share their code, as turns of one loop.
enum Pass {
  DIRECT,      // on P
  SHIFTED,     // on P, with zeros for the top square: the elimination's U is then R₁, and its R is −R₁
  OF_FIRST_Q,  // on Q₁
  NO_MORE
};

// What the guard says of a pass. One that has identities among its reflectors is left UNFINISHED, before its elimination.
enum Verdict { SOUND, UNSOUND, UNFINISHED };

// What lasts from one pass to the next.
struct Retry {
  Route route;
  bool needed;     // whether one pass would have lost too many digits
  int triangular;  // the columns, and rows, that are set aside
  real first_r[UPPER_CELLS];
};

// For Gram::add_chunks: makes zeros of a chunk's rows before `first_row`.
__device__ __forceinline__ void clear_rows_before(int first_row, Row* chunk, int chunk_row) {
  if (chunk_row >= first_row) return;
#pragma unroll 1
  for (int e = fresh_thread_index(); e < min(first_row - chunk_row, GRAM_ROWS) * PADDED_WIDTH; e += THREADS) reinterpret_cast<real*>(chunk)[e] = 0;
  __syncthreads();
}

// The guard of each pass. Only the direct one leaves a doubtful tail to the others.
__device__ __forceinline__ bool is_sound_in(Pass pass, double amplification, double tau) {
  if (pass == DIRECT) return is_sound(amplification, tau);
  return amplification <= (pass == SHIFTED ? SHIFTED_AMPLIFICATION : MAX_AMPLIFICATION);
}

// The rows that the elimination should count. Under a zero top square, even the last column has a tail.
__device__ __forceinline__ int rows_in(Pass pass, int rows) { return pass == SHIFTED ? 0 : rows; }

template <bool HAS_IDENTITIES> __device__ __forceinline__ Verdict eliminate_and_judge(Pass pass, int rows, int width, Shared& shared) {
  eliminate<HAS_IDENTITIES>(shared, rows_in(pass, rows), width);
  const auto trusts = [&](double amplification, double tau) { return is_sound_in(pass, amplification, tau); };
  return accept_factors(shared, width, trusts) ? SOUND : UNSOUND;
}

// Q₁ = (P + noise)·R₁⁻¹ for the block's rows, with zeros in those before `first_row`.
__device__ __forceinline__ void form_first_q(PanelView from, PanelView to, int first_row, const BlockGroup& group, Shared& shared) {
  const int warp = threadIdx.x / WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
  Row* held = shared.factors.lower_rows(0);
  for (int first = group.first_row + warp * LOWER_ROWS; first < group.end_row; first += WARPS * LOWER_ROWS) {
    fetch_rows<LOWER_ROWS, WARP>(held, from, first, group.end_row);
    commit_copies();
    await_copies<0>();
    __syncwarp();
    const int shift = from.shift(first + g);
    const auto noisy_entry = [&](int i, int k) {
      const double x = fma(double(noise_at(first + i, k)), shared.notes.noise[k], double(held[i][k + shift]));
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
    __syncwarp();
  }
}

// Replaces R₂ in the results by R₂·R₁. The rows that were set aside are R₁'s.
__device__ __forceinline__ void multiply_triangles(const Retry& retry, int width, Results& results) {
  const int triangular = retry.triangular;
  each_upper([&](int i, int j, int cell) {
    if (i < WIDTH && j < WIDTH) results.first_r[i][j] = i <= j ? retry.first_r[cell] : 0;
  });
  __syncthreads();

  // All of a thread's cells take each term together. One that is outside either triangle counts as zero.
  real r[UPPER_CELLS] = {};
#pragma unroll 2
  for (int k = triangular; k < width; k++)
    each_upper([&](int i, int j, int cell) {
      const real left = i <= k ? results.top[i][k] : 0, right = k <= j && j < WIDTH ? results.first_r[k][j] : 0;
      r[cell] = fma(left, right, r[cell]);
    });
  __syncthreads();
  each_upper([&](int i, int j, int cell) {
    if (i <= j && j < width) results.top[i][j] = i < triangular ? results.first_r[i][j] : r[cell];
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

// Comes before the shifted pass, which a triangular panel does not need.
__device__ __forceinline__ Pass set_triangle_aside(Retry& retry, PanelView from, int rows, BlockGroup& group, Shared& shared) {
  const int triangular = count_triangular(from, rows, group, shared);
  retry.triangular = triangular;
  each_upper([&](int i, int j, int cell) { retry.first_r[cell] = i < triangular && j < from.width ? from(i, j) * shared.input_scales[j] : 0; });
  retry.route = triangular < from.width ? TWO_PASSES : ONE_PASS;
  if (retry.route == TWO_PASSES) return SHIFTED;
  group.sync();  // everyone has read the top square
  clear_factors(shared);
  return NO_MORE;
}

// Comes between the two passes.
__device__ __forceinline__ void precondition(Retry& retry, PanelView from, PanelView to, int rows, BlockGroup& group, Shared& shared) {
  const int triangular = retry.triangular;
  each_upper([&](int i, int j, int cell) {
    if (i >= triangular && i <= j && j < from.width) retry.first_r[cell] = 0 - shared.factors.results.top[i][j];
  });
  retry.needed = choose_noise(shared, rows, from.width);
  form_first_q(from, to, triangular, group, shared);
  if (threadIdx.x < SIDE * CELLS) shared.input_scales[threadIdx.x] = 1;
  group.sync();  // Q₁'s top square is for everyone
}

// Does what follows any pass but a sound direct one, and says which pass is next. With NO_MORE, shared memory has what
// a sound direct pass would have left. Unless the route is ONE_PASS, the rows that U⁻¹ turns into V are those of `to`.
__device__ __noinline__ Pass follow_pass(Pass pass, Verdict verdict, Retry& retry, PanelView from, PanelView to, int rows, bool reads_input,
                                         BlockGroup group) {
  Shared& shared = *shared_memory<Shared>();
  if (verdict == UNFINISHED) verdict = eliminate_and_judge<true>(pass, rows, from.width, shared);
  const bool sound = verdict == SOUND;
  if (pass == DIRECT) {
    retry.route = ONE_PASS;
    retry.needed = false;
    if (sound) return NO_MORE;
  }
  if constexpr (sizeof(real) == 4) {
    if (pass == DIRECT && set_triangle_aside(retry, from, rows, group, shared) == SHIFTED) return SHIFTED;
    if (pass == SHIFTED && sound) {
      precondition(retry, from, to, rows, group, shared);
      return OF_FIRST_Q;
    }
    if (pass == OF_FIRST_Q && sound) undo_sign_flips(to, group, shared);
    if (pass == OF_FIRST_Q && !sound) {
      fall_back(to, to, false, group);
      retry.route = PLAIN_REFLECTORS;
    }
    if (pass != SHIFTED) {
      multiply_triangles(retry, from.width, shared.factors.results);
      return NO_MORE;
    }
  }
  fall_back(from, to, reads_input, group);  // the panel is float64, or not finite
  retry.route = PLAIN_REFLECTORS;
  return NO_MORE;
}
