// What a block keeps in shared memory about its panel.
#pragma once
#include "cholesky/gram.cuh"
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"

constexpr int LOWER_ROWS = 16;                         // the rows that a warp multiplies at a time
constexpr int LANE_COLUMNS = (WIDTH + WARP - 1) / WARP;  // the columns that a lane has in the fallback

using Line = double[PADDED_WIDTH];

// The rows of R and U while the elimination runs.
struct UpperLines {
  Line r[WIDTH], u[FORMS_T ? WIDTH : 1];
};

// What it leaves, rounded.
struct Results {
  Row top[WIDTH];              // the top square of H: R, and V below it
  Row t[FORMS_T ? WIDTH : 1];  // T, on and above the diagonal
};

// With P the panel and E the first columns of the identity, P − E·R = V·U for an upper triangular U.
struct Factors {
  Line inverse[WIDTH];  // the lines of V, and then the columns of U⁻¹
  union {
    UpperLines upper;
    Results results;
    Row lower[WARPS][LOWER_ROWS];  // rows of P on their way to V
  };

  // Place p of the three lines of step j, which start as G's row, A's row and A's column.
  // Without T, only the places past j count in the first two, and so one square holds both.
  __device__ __forceinline__ double& r(int j, int p) { return upper.r[j][p]; }
  __device__ __forceinline__ double& u(int j, int p) { return FORMS_T ? upper.u[j][p] : upper.r[p][j]; }
  __device__ __forceinline__ double& v(int j, int p) { return inverse[j][p]; }
};

struct alignas(16) Pivot {
  double diagonal, tau;
};

// The steps that go together, the warps that take them, and what a warp's leading lanes post.
constexpr int STEPS = 8, STEP_WARPS = 3;
struct alignas(16) Board {
  double r[STEPS], u[STEPS], v[STEPS];
};

struct Elimination {
  Pivot pivots[WIDTH];
  Board boards[STEP_WARPS][2];  // two take turns
};

struct FallbackSums {
  double of_warps[WARPS][WARP * LANE_COLUMNS], of_crew[THREADS];
};

struct Shared {
  union alignas(16) {
    GramMemory gram;
    Factors factors;
  };
  union {
    Elimination elimination;
    FallbackSums sums;
  };
  double column_squares[SIDE * CELLS];  // the diagonal of the Gram matrix
  double input_scales[SIDE * CELLS];    // what each column still has to be multiplied by
  real tau[WIDTH];
  int exponents[SIDE * CELLS];
};

__device__ __forceinline__ bool is_identity(const Shared& shared, int j, int rows) { return shared.column_squares[j] == 0 || j == rows - 1; }
