// A tile: a small matrix that is held in the registers of a team of threads.
//
// The team is a grid of ROW_LANES × COLUMN_GROUPS threads, and the layout is cyclic in both directions: a thread holds
// every ROW_LANES-th row of every COLUMN_GROUPS-th column, so every thread has work until the end. Its registers are
// a[c][r], for "register column" c and "register row" r. The row lanes of a column are neighbours in a warp, and sum
// by shuffles. A team of up to a warp shares its block with other teams.
//
// If the shape is no multiple of the grid, the empty places come first: rows and columns are shifted so as to end
// evenly. The registers that are only partly filled are then the first to be finished. With 5 rows and 2 row lanes:
//
//                r = 0   r = 1   r = 2
//   row lane 0   empty   row 1   row 3
//   row lane 1   row 0   row 2   row 4
//
// Registers take only constant indices, so the reflectors are taken in stages. Each stage is compiled by itself, and
// leaves out the registers whose rows and columns are finished.
//
// -D parameters:
//   REAL                      float or double
//   TILE_ROWS, TILE_COLUMNS   the matrix's shape
//   ROW_LANES, COLUMN_GROUPS  the team's shape
//   STAGE                     the reflectors of a stage
//   THREADS                   the threads of a block
#pragma once
#include "lib/matrix.cuh"
#include "lib/warp.cuh"

constexpr int TEAM = ROW_LANES * COLUMN_GROUPS;  // the threads of a team
constexpr int TEAMS = THREADS / TEAM;            // the teams of a block

// A thread's register rows and columns, and the empty places before the matrix's first row and column.
constexpr int ROWS = (TILE_ROWS + ROW_LANES - 1) / ROW_LANES;
constexpr int COLUMNS = (TILE_COLUMNS + COLUMN_GROUPS - 1) / COLUMN_GROUPS;
constexpr int ROW_SHIFT = ROWS * ROW_LANES - TILE_ROWS;
constexpr int COLUMN_SHIFT = COLUMNS * COLUMN_GROUPS - TILE_COLUMNS;

constexpr int TILE_REFLECTORS = TILE_ROWS < TILE_COLUMNS ? TILE_ROWS : TILE_COLUMNS;
constexpr int STAGE_SHIFT = COLUMN_SHIFT % STAGE;  // the first stage is shorter by this
constexpr int STAGES = (TILE_REFLECTORS + STAGE_SHIFT + STAGE - 1) / STAGE;

static_assert(TEAM <= WARP ? WARP % TEAM == 0 : TEAM == THREADS && TEAM % WARP == 0, "a team divides a warp or is the block");
static_assert(COLUMN_GROUPS % STAGE == 0, "a stage's pivot columns lie in one register column");

// Stage S has the reflectors FIRST to END − 1. Their pivots lie in register column PIVOT_COLUMN, in register
// rows FIRST_ROW to END_ROW − 1. The registers before those are finished.
template <int S> struct Stage {
  static constexpr int FIRST = S == 0 ? 0 : S * STAGE - STAGE_SHIFT;
  static constexpr int END = S + 1 == STAGES ? TILE_REFLECTORS : (S + 1) * STAGE - STAGE_SHIFT;
  static constexpr int PIVOT_COLUMN = (FIRST + COLUMN_SHIFT) / COLUMN_GROUPS;
  static constexpr int FIRST_ROW = (FIRST + ROW_SHIFT) / ROW_LANES;
  static constexpr int END_ROW = (END - 1 + ROW_SHIFT) / ROW_LANES + 1;
};

__device__ __forceinline__ void sync_team() {
  if constexpr (TEAM <= WARP) __syncwarp();
  else __syncthreads();
}

// Which matrix this thread works on, and which of its entries it holds.
struct TileThread {
  int row_lane = threadIdx.x % ROW_LANES;
  int column_group = threadIdx.x % TEAM / ROW_LANES;
  int team = threadIdx.x / TEAM;
  long long matrix = static_cast<long long>(blockIdx.x) * TEAMS + team;

  // The matrix's row in register row r, and its column in register column c. They are negative for an empty place.
  __device__ __forceinline__ int row(int r) const { return r * ROW_LANES + row_lane - ROW_SHIFT; }
  __device__ __forceinline__ int column(int c) const { return c * COLUMN_GROUPS + column_group - COLUMN_SHIFT; }
  __device__ __forceinline__ bool has_row(int r) const { return r > 0 || row_lane >= ROW_SHIFT; }
  __device__ __forceinline__ bool has_column(int c) const { return c > 0 || column_group >= COLUMN_SHIFT; }

  // Whether row(r) − column(c) ≥ depth. For most registers that is the same in all threads, and known when compiling.
  __device__ __forceinline__ bool is_deep(int r, int c, int depth) const {
    const int excess = r * ROW_LANES - ROW_SHIFT - (c * COLUMN_GROUPS - COLUMN_SHIFT) - depth;  // in the team's first thread
    const bool in_all = excess >= COLUMN_GROUPS - 1;
    const bool in_some = excess > -ROW_LANES;
    return in_all || (in_some && excess + row_lane >= column_group);
  }
  __device__ __forceinline__ bool is_below(int r, int c) const { return is_deep(r, c, 1); }  // the diagonal
  __device__ __forceinline__ bool is_on_or_below(int r, int c) const { return is_deep(r, c, 0); }

  // Calls f(r, c, entry) on this thread's entries of the matrix that starts at `corner`.
  template <class Stride, class F> __device__ __forceinline__ void each_entry(real* corner, Stride row_stride, F f) const {
    real* entries = corner + row(0) * row_stride + column(0);
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
#pragma unroll
      for (int c = 0; c < COLUMNS; c++)
        if (has_row(r) && has_column(c)) f(r, c, entries[c * COLUMN_GROUPS]);
      entries += ROW_LANES * row_stride;
    }
  }
};

// In shared memory, a column has each row lane's ROWS entries side by side, so that they move in packets of 16 bytes.
constexpr int PER_PACKET = 16 / sizeof(real);
constexpr int PACKETS = (ROWS + PER_PACKET - 1) / PER_PACKET;
constexpr int LANE_STRIDE = (PACKETS | 1) * PER_PACKET;  // an odd number of packets avoids bank conflicts
constexpr int COLUMN_STRIDE = ROW_LANES * LANE_STRIDE;
using Packet = Vector<real, PER_PACKET>;

// Where row i lies within a column in shared memory.
__device__ __forceinline__ int shared_row(unsigned i) {
  const unsigned shifted = i + ROW_SHIFT;
  return shifted % ROW_LANES * LANE_STRIDE + shifted / ROW_LANES;
}

// Reads a row lane's part of a column from shared memory, from register row FIRST on.
template <int FIRST> __device__ __forceinline__ void read_column(real (&x)[ROWS], const real* part) {
#pragma unroll
  for (int p = FIRST / PER_PACKET; p < PACKETS; p++) {
    const Packet packet = reinterpret_cast<const Packet*>(part)[p];
#pragma unroll
    for (int e = 0; e < PER_PACKET; e++)
      if (p * PER_PACKET + e < ROWS) x[p * PER_PACKET + e] = packet.at[e];
  }
}

// Writes a row lane's part of a column to shared memory, from register row FIRST on.
template <int FIRST> __device__ __forceinline__ void write_column(real* part, const real (&x)[ROWS]) {
#pragma unroll
  for (int p = FIRST / PER_PACKET; p < PACKETS; p++) {
    Packet packet{};
#pragma unroll
    for (int e = 0; e < PER_PACKET; e++)
      if (p * PER_PACKET + e < ROWS) packet.at[e] = x[p * PER_PACKET + e];
    reinterpret_cast<Packet*>(part)[p] = packet;
  }
}

// How many partial sums a thread's dot product of this length has. Each multiply-add waits for the one before it in
// its sum, so a long product needs several, above all when there are few other columns to fill the wait.
__host__ __device__ constexpr int partial_sums(int length) {
  if (length >= 16 && COLUMNS <= 2) return 4;
  if (length >= 8) return 2;
  return 1;
}

// The dot product of two columns from register row FIRST on, in every row lane.
template <int FIRST> __device__ __forceinline__ real column_dot(const real (&x)[ROWS], const real (&y)[ROWS]) {
  constexpr int SUMS = partial_sums(ROWS - FIRST);
  real sum[SUMS] = {};
#pragma unroll
  for (int r = FIRST; r < ROWS; r++) sum[r % SUMS] = fma(x[r], y[r], sum[r % SUMS]);
  if constexpr (SUMS == 4) return warp_sum<ROW_LANES>((sum[0] + sum[1]) + (sum[2] + sum[3]));
  else if constexpr (SUMS == 2) return warp_sum<ROW_LANES>(sum[0] + sum[1]);
  else return warp_sum<ROW_LANES>(sum[0]);
}
