// What a block keeps in shared memory about its panel.
#pragma once
#include "cholesky/gram.cuh"
#include "lib/scaling.cuh"

constexpr int LOWER_ROWS = 16;  // the rows that a warp multiplies at a time

// With P the panel, E the first columns of the identity and V₁ the top square of V: P − E·R = V·U.
struct Triangles {
  Square u;    // U, and then its inverse
  Square r;    // R, and then T
  Square v1t;  // V₁ᵀ
};

struct Shared {
  union alignas(16) {
    Row gram_stages[GRAM_DEPTH * GRAM_ROWS];
    Triangles triangles;
    struct {
      Square inverse;  // triangles.u
      Row rows[WARPS][LOWER_ROWS];
    } lower;
  };
  double column_squares[WIDTH];            // the diagonal of the Gram matrix
  double beta_reciprocals[WIDTH], pivot_reciprocals[WIDTH];
  double warp_sums[WARPS][WIDTH], sums[THREADS];  // for the fallback
  int exponents[WIDTH];
  bool identity[WIDTH];  // the reflectors whose tau is zero
};
