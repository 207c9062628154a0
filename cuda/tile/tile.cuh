// How a small matrix is dealt to the registers of a team of threads.
//
// The team is ROW_LANES × COLUMN_GROUPS threads. Rows and columns are dealt like cards: thread
// (lane, group) holds rows lane, lane + ROW_LANES, … of columns group, group + COLUMN_GROUPS, …, so
// every thread has work until the end. A team of up to a warp shares its block with other teams.
//
// Registers take only constant indices, so the columns are walked in stages of STAGE. Each stage is
// compiled by itself, and leaves out the registers whose rows and columns are finished. The deal ends
// evenly and the empty places come first, so the registers that are only partly filled are the first to go.
#pragma once
#include "lib/matrix.cuh"
#include "lib/warp.cuh"

constexpr int TEAM = ROW_LANES * COLUMN_GROUPS;
constexpr int TEAMS = THREADS / TEAM;
constexpr int ROWS = (TILE_ROWS + ROW_LANES - 1) / ROW_LANES, ROW_SHIFT = ROWS * ROW_LANES - TILE_ROWS;
constexpr int COLUMNS = (TILE_COLUMNS + COLUMN_GROUPS - 1) / COLUMN_GROUPS, COLUMN_SHIFT = COLUMNS * COLUMN_GROUPS - TILE_COLUMNS;
constexpr int TILE_REFLECTORS = TILE_ROWS < TILE_COLUMNS ? TILE_ROWS : TILE_COLUMNS;
constexpr int STAGES = (TILE_REFLECTORS + COLUMN_SHIFT % STAGE + STAGE - 1) / STAGE;

// Stage S has the reflectors FIRST to END − 1. Their pivots lie in register column C0, in rows R0 to R1 − 1.
template <int S> struct Stage {
  static constexpr int FIRST = S == 0 ? 0 : S * STAGE - COLUMN_SHIFT % STAGE;
  static constexpr int END = S + 1 == STAGES ? TILE_REFLECTORS : (S + 1) * STAGE - COLUMN_SHIFT % STAGE;
  static constexpr int C0 = (FIRST + COLUMN_SHIFT) / COLUMN_GROUPS;
  static constexpr int R0 = (FIRST + ROW_SHIFT) / ROW_LANES, R1 = (END - 1 + ROW_SHIFT) / ROW_LANES + 1;
};

// A column in shared memory: each lane's ROWS entries side by side, LANE_STRIDE apart.
constexpr int PER_VECTOR = 16 / sizeof(real);
constexpr int VECTORS = (ROWS + PER_VECTOR - 1) / PER_VECTOR;
constexpr int LANE_STRIDE = (VECTORS | 1) * PER_VECTOR;  // an odd number of vectors avoids bank conflicts
constexpr int COLUMN_STRIDE = ROW_LANES * LANE_STRIDE;
using Packet = Vector<real, PER_VECTOR>;

static_assert(TEAM <= WARP ? WARP % TEAM == 0 : TEAM == THREADS && TEAM % WARP == 0, "a team divides a warp or is the block");
static_assert(COLUMN_GROUPS % STAGE == 0, "a stage's pivot columns lie in one register column");

__device__ __forceinline__ void sync_team() {
  if constexpr (TEAM <= WARP) __syncwarp();
  else __syncthreads();
}

// A thread's place in its team and in the batch.
struct Seat {
  int lane = threadIdx.x % ROW_LANES, group = threadIdx.x % TEAM / ROW_LANES, team = threadIdx.x / TEAM;
  long long matrix = static_cast<long long>(blockIdx.x) * TEAMS + team;

  __device__ __forceinline__ int row(int r) const { return r * ROW_LANES + lane - ROW_SHIFT; }
  __device__ __forceinline__ int column(int c) const { return c * COLUMN_GROUPS + group - COLUMN_SHIFT; }
  __device__ __forceinline__ bool has_row(int r) const { return r > 0 || lane >= ROW_SHIFT; }
  __device__ __forceinline__ bool has_column(int c) const { return c > 0 || group >= COLUMN_SHIFT; }

  // Whether an entry is at least `depth` below the diagonal. For most registers that is known when compiling.
  __device__ __forceinline__ bool is_below(int r, int c, int depth = 1) const {
    const int first = r * ROW_LANES - ROW_SHIFT - (c * COLUMN_GROUPS - COLUMN_SHIFT) - depth;
    return first >= COLUMN_GROUPS - 1 || (first > -ROW_LANES && first + lane >= group);
  }

  // Calls f(r, c, entry) on this thread's entries of the matrix that starts at `corner`.
  template <class Stride, class F> __device__ __forceinline__ void each_entry(real* corner, Stride row_stride, F f) const {
    real* entries = corner + row(0) * row_stride + column(0);
#pragma unroll
    for (int r = 0; r < ROWS; r++, entries += ROW_LANES * row_stride)
#pragma unroll
      for (int c = 0; c < COLUMNS; c++)
        if (has_row(r) && has_column(c)) f(r, c, entries[c * COLUMN_GROUPS]);
  }
};

// Where a row lies within a column in shared memory.
__device__ __forceinline__ int shared_row(unsigned i) { return (i + ROW_SHIFT) % ROW_LANES * LANE_STRIDE + (i + ROW_SHIFT) / ROW_LANES; }

// Move a lane's part of a column, from register FIRST on, between shared memory and registers.
template <int FIRST> __device__ __forceinline__ void read_column(real (&x)[ROWS], const real* part) {
#pragma unroll
  for (int v = FIRST / PER_VECTOR; v < VECTORS; v++) {
    const Packet packet = reinterpret_cast<const Packet*>(part)[v];
#pragma unroll
    for (int e = 0; e < PER_VECTOR; e++)
      if (v * PER_VECTOR + e < ROWS) x[v * PER_VECTOR + e] = packet.at[e];
  }
}
template <int FIRST> __device__ __forceinline__ void write_column(real* part, const real (&x)[ROWS]) {
#pragma unroll
  for (int v = FIRST / PER_VECTOR; v < VECTORS; v++) {
    Packet packet{};
#pragma unroll
    for (int e = 0; e < PER_VECTOR; e++)
      if (v * PER_VECTOR + e < ROWS) packet.at[e] = x[v * PER_VECTOR + e];
    reinterpret_cast<Packet*>(part)[v] = packet;
  }
}

// The dot product of two columns from register FIRST on, in every lane that holds them.
template <int FIRST> __device__ __forceinline__ real column_dot(const real (&x)[ROWS], const real (&y)[ROWS]) {
  constexpr int CHAINS = ROWS - FIRST >= 16 && COLUMNS <= 2 ? 4 : ROWS - FIRST >= 8 ? 2 : 1;
  real sum[CHAINS] = {};
#pragma unroll
  for (int r = FIRST; r < ROWS; r++) sum[r % CHAINS] = fma(x[r], y[r], sum[r % CHAINS]);
  if constexpr (CHAINS == 4) return warp_sum<ROW_LANES>((sum[0] + sum[1]) + (sum[2] + sum[3]));
  else if constexpr (CHAINS == 2) return warp_sum<ROW_LANES>(sum[0] + sum[1]);
  else return warp_sum<ROW_LANES>(sum[0]);
}
