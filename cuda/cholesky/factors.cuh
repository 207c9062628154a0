// What a block of cholesky_panel.cu keeps in shared memory. Each union's members belong to different phases.
//
// -D parameters (see cholesky_panel.cu): REAL, WIDTH, FORMS_T.
#pragma once
#include "cholesky/gram.cuh"
#include "lib/reflector.cuh"
#include "lib/scaling.cuh"

constexpr int LOWER_ROWS = 16;                           // the rows that a warp turns into V at a time
constexpr int LANE_COLUMNS = (WIDTH + WARP - 1) / WARP;  // the columns that a lane has in the fallback

// A line is a row or a column that one step of the elimination makes. Step j has three (eliminate.cuh):
//
//             starts as          ends, at p > j, as   and at p ≤ j as
//   r(j, p)   G[j][p], p ≥ j     R[j][p]              (working space)
//   u(j, p)   A[j][p], p > j     U[j][p]              T[p][j]
//   v(j, p)   A[p][j], p ≥ j     V[p][j]              U⁻¹[p][j]
using Line = double[PADDED_WIDTH];

struct UpperLines {
  Line r[WIDTH], u[FORMS_T ? WIDTH : 1];
};

// What the elimination or the fallback leaves, rounded.
struct Results {
  Row top[WIDTH];                              // the top square of H: R, and V below it
  Row t[FORMS_T ? WIDTH : 1];                  // T, on and above the diagonal
  Row first_r[sizeof(real) == 4 ? WIDTH : 1];  // at the end of two passes, the first one's R
};

// A float32 panel of 64 columns or more with T leaves room for a second buffer of rows, clear of the top square and T.
constexpr int LOWER_BUFFERS = sizeof(real) == 4 && FORMS_T && WIDTH >= 64 ? 2 : 1;
constexpr int BUFFER_ROWS = LOWER_BUFFERS == 2 ? 2 * WIDTH : WARPS * LOWER_ROWS;

struct Factors {
  Line inverse[WIDTH];  // the lines v, and then the columns of U⁻¹
  union {
    UpperLines upper;
    Results results;
    Row lower[LOWER_BUFFERS][BUFFER_ROWS];  // rows of P on their way to V
  };

  // The warp's buffer for a turn. The first turn takes the last buffer.
  __device__ __forceinline__ Row* lower_rows(unsigned turn) { return lower[(turn + 1) % LOWER_BUFFERS] + threadIdx.x / WARP * LOWER_ROWS; }

  // Without T, r and u have nothing before the diagonal, so u lies transposed in the other half of r's square.
  __device__ __forceinline__ double& r(int j, int p) { return upper.r[j][p]; }
  __device__ __forceinline__ double& u(int j, int p) { return FORMS_T ? upper.u[j][p] : upper.r[p][j]; }
  __device__ __forceinline__ double& v(int j, int p) { return inverse[j][p]; }
};

constexpr int STEPS = 8;       // of one round of the elimination
constexpr int STEP_WARPS = 3;  // the warps that take them

// R[j][j] and tau of one step.
struct alignas(16) Pivot {
  double diagonal, tau;
};

// One step's three lines, at the eight positions that a warp's leaders hold.
struct alignas(16) LeaderResults {
  double r[STEPS], u[STEPS], v[STEPS];
};

struct Elimination {
  Pivot pivots[WIDTH];
  LeaderResults posted[STEP_WARPS][2];  // two take turns, so one barrier of the warp is enough for a step
};

struct FallbackSums {
  double of_warps[WARPS][WARP * LANE_COLUMNS], of_group[THREADS];
};

// What two_passes.cuh knows of the columns.
struct ColumnNotes {
  double squares[SIDE * CELLS];  // in the units of the rows in memory
  double noise[SIDE * CELLS];    // the largest that is added to an entry
  bool marked[SIDE * CELLS];     // by mark_columns
};

struct Shared {
  union alignas(16) {
    GramMemory gram;
    Factors factors;
  };
  union {
    Elimination elimination;
    FallbackSums sums;
    ColumnNotes notes;
  };
  double column_squares[SIDE * CELLS];  // the diagonal of G
  double input_scales[SIDE * CELLS];    // what each column still has to be multiplied by
  real tau[WIDTH];
  int exponents[SIDE * CELLS];  // of each column's scale
};
