// What a block keeps in shared memory about its panel.
#pragma once
#include "cholesky/gram.cuh"
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"

constexpr int LOWER_ROWS = 16;                         // the rows that a warp multiplies at a time
constexpr int LANE_COLUMNS = (WIDTH + WARP - 1) / WARP;  // the columns that a lane has in the fallback

// A row or column of the cells in square.cuh, padded against bank conflicts.
using Line = double[SIDE * CELLS + 4];

// With P the panel and E the first columns of the identity, P − E·R = V·U for an upper triangular U.
struct Factors {
  Line inverse[WIDTH];  // the columns that the elimination publishes, and then those of U⁻¹
  union {
    struct {  // the rows that it publishes; only T needs A's to be kept
      Line g_rows[WIDTH], a_rows[FORMS_T ? WIDTH : 2];
    };
    struct {
      Row top[WIDTH];              // the top square of H: R, and V below it
      Row t[FORMS_T ? WIDTH : 1];  // T, on and above the diagonal
    };
    Row lower[WARPS][LOWER_ROWS];  // rows of P on their way to V
  };

  __device__ __forceinline__ double* a_row(int j) { return a_rows[FORMS_T ? j : j % 2]; }
};

// G_jj and A_jj at step j, and beta times R_jj.
struct alignas(16) Pivot {
  double square, entry, diagonal;

  __device__ __forceinline__ double over_beta() const { return -copysign(refined_rsqrt(square), entry); }
  __device__ __forceinline__ double over_pivot() const { return refined_reciprocal(fma(-square, over_beta(), entry)); }
};

struct Shared {
  union alignas(16) {
    GramMemory gram;
    Factors factors;
  };
  union {
    Pivot pivots[WIDTH];
    struct {
      double warp_sums[WARPS][WARP * LANE_COLUMNS], sums[THREADS];  // for the fallback
    };
  };
  double column_squares[SIDE * CELLS];  // the diagonal of the Gram matrix
  real tau[WIDTH];
  int exponents[SIDE * CELLS];
};
