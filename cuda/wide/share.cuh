// The arguments of wide_update.cu, and how its work is shared among blocks and teams.
//
// A team is a warpgroup, and takes a strip of 64 columns. A block's two teams take adjacent strips, which make a band.
// The rows are cut into splits. A share is one split of one band of one matrix, and the blocks take the shares in turn.
//
// -D parameters (see wide_update.cu): FORMS_Q.
#pragma once
#include "resident/kept.cuh"
#include "resident/passage.cuh"

constexpr int TEAMS = 2;
constexpr int MAX_PANELS = 4;                                 // a team's registers hold a square of Y, or of W, for each
constexpr int COUPLINGS = MAX_PANELS * (MAX_PANELS - 1) / 2;  // one for each two panels

struct WideUpdate {
  Strips from, to;   // C, before and after
  PackedPanel kept;  // a matrix's first panel; the others follow it
  Scales scales;
  float4* sums;         // [split][matrix][strip][panel][piece][thread]: each split's part of Y, and the total in the first
  unsigned* couplings;  // [matrix][COUPLINGS]: each packed as a T is
  int matrices;
  int first_column;           // where C starts in the matrix
  int first_panel, panels;    // the panels to apply
  int first_transposed;       // with FORMS_Q: the panels from this one on hold Tᵀ in place of T
  int splits, split_squares;  // of this launch: how many there are, and the height of each
  int reads_input;            // 1 if `from` is not yet scaled

  // The strips of C are numbered from 0. Before them come the panels but the first, whose projections are the couplings.
  __device__ __forceinline__ int first_strip() const { return 1 - panels; }
  __device__ __forceinline__ int end_strip() const { return (from.columns + SIDE - 1) / SIDE; }
  __device__ __forceinline__ int panel_of_strip(int strip) const { return strip + panels; }

  // How many of the panels reach up to a square of rows.
  __device__ __forceinline__ int panels_at(int square) const { return min(panels, square - first_panel + 1); }

  // This thread's entries in the first piece of a square of Y.
  __device__ __forceinline__ float4* y(long long split, long long matrix, int strip, int panel) const {
    const long long of_strip = (split * matrices + matrix) * (end_strip() - first_strip()) + strip - first_strip();
    return sums + (of_strip * panels + panel) * (PIECES * WARPGROUP) + threadIdx.x % WARPGROUP;
  }

  // V_pᵀ·V_q, for p < q.
  __device__ __forceinline__ unsigned* coupling(long long matrix, int p, int q) const {
    return couplings + (matrix * COUPLINGS + q * (q - 1) / 2 + p) * T_WORDS;
  }
};

// A team's part of a share.
struct Share {
  int matrix, split;
  int strip;                     // it may be one past the last, and then has no columns
  int first_square, end_square;  // counted from the top of the matrix
};

// Calls f on one team's part of each of the block's shares, of the strips from `first_strip` on.
// Shares that read the same rows of V run together.
template <class F> __device__ __forceinline__ void each_share(const WideUpdate& u, int first_strip, int team, F f) {
  const int bands = (u.end_strip() - first_strip + TEAMS - 1) / TEAMS;
#pragma unroll 1
  for (int index = blockIdx.x; index < u.matrices * u.splits * bands; index += gridDim.x) {
    Share share;
    share.matrix = index / bands / u.splits;
    share.split = index / bands % u.splits;
    share.strip = first_strip + index % bands * TEAMS + team;
    share.first_square = u.first_panel + share.split * u.split_squares;
    share.end_square = min(share.first_square + u.split_squares, (u.from.rows + SIDE - 1) / SIDE);
    f(share);
  }
}

__device__ __forceinline__ ColumnScales scales_of(const WideUpdate& u, const Share& share) {
  ColumnScales scales;
  if (!FORMS_Q && share.strip >= 0) scales.load(u.scales, share.matrix, u.first_column + share.strip * SIDE);
  return scales;
}
