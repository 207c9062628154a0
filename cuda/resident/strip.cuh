// Moves a team's squares between global memory and registers, and keeps their columns scaled (lib/scaling.cuh).
//
// A square passes through the place in shared memory where its V will be. Global memory then sees whole rows, and all
// four squares are in flight at once. Plain loads would each wait for room in what is left of the L1 cache.
//
// -D parameters (see resident_update.cu): FORMS_Q, RUN.
#pragma once
#include "ptx/async_copy.cuh"
#include "resident/team.cuh"

constexpr int Q_EXPONENT = 13;  // every column of Q has norm 1, and so the same scale

struct Strip {
  Square held[HELD];
  int exponents[2];  // each of the lane's columns is held multiplied by 2 to this power
};

using Run = Vector<float, RUN>;

// Entry (i, j) of a square on its way. Runs of 8 entries change places within a row, so that the four rows which the
// lanes read together lie in different banks.
__device__ __forceinline__ float* staged(PackedSquare& place, unsigned i, unsigned j) {
  return reinterpret_cast<float*>(place.terms) + i * SIDE + (j ^ i / 2 % 4 * 8);
}

// Calls f(in shared memory, in global memory, whether the matrix has it) on each run of a square that this thread moves.
template <class F>
__device__ __forceinline__ void each_run(PackedSquare& place, int square, const Batch<float>& c, const ResidentUpdate& u, const Team& team, F f) {
  constexpr int ROW_RUNS = SIDE / RUN, ROWS_AT_ONCE = WARPGROUP / ROW_RUNS;
  const int first = threadIdx.x % WARPGROUP / ROW_RUNS, j = threadIdx.x % ROW_RUNS * RUN;
  const int rows = team.column + j < u.end_column ? u.m - square * SIDE : 0;
  float* global = &c(team.matrix, square * SIDE + first, team.column + j);
#pragma unroll 8
  for (int turn = 0; turn < SIDE / ROWS_AT_ONCE; turn++) {
    const int i = first + turn * ROWS_AT_ONCE;
    f(staged(place, i, j), global, i < rows);
    global += ROWS_AT_ONCE * c.row_stride;
  }
}

// The lane's two columns in one of its rows.
__device__ __forceinline__ float2& staged_pair(PackedSquare& place, int piece, int odd) {
  return *reinterpret_cast<float2*>(staged(place, lane_row(), lane_column()) + (8 * piece + odd) * SIDE);
}

// Whatever lies outside the matrix comes as zeros.
__device__ __forceinline__ void start_loading(PackedSquare* places, const ResidentUpdate& u, const Team& team) {
#pragma unroll 1
  for (int place = 0; place < HELD; place++)
    each_run(places[place], team.square(place), u.from, u, team, [](float* to, float* from, bool has) { copy_async<sizeof(Run)>(to, from, has); });
  commit_copies();
}

// Afterwards the places are free.
__device__ __forceinline__ void finish_loading(Strip& strip, PackedSquare* places) {
  await_copies<0>();
  warpgroup_sync();
#pragma unroll
  for (int i = 0; i < HELD * PIECES * 2; i++) {
    const int place = i / 2 / PIECES, piece = i / 2 % PIECES, odd = i % 2;
    const float2 pair = staged_pair(places[place], piece, odd);
    strip.held[place].at[piece][odd] = pair.x;
    strip.held[place].at[piece][2 + odd] = pair.y;
  }
  fence_for_bulk_copy();
  warpgroup_sync();
}

// Reads the scales that an earlier kernel measured.
__device__ __forceinline__ void load_scales(Strip& strip, const ResidentUpdate& u, const Team& team) {
#pragma unroll
  for (int k = 0; k < 2; k++) strip.exponents[k] = u.scales.exponent(team.matrix, min(team.column + lane_column() + k, u.end_column - 1));
}

__device__ __forceinline__ void start_as_identity(Strip& strip, const Team& team) {
  strip.exponents[0] = Q_EXPONENT;
  strip.exponents[1] = Q_EXPONENT;
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    const int diagonal = team.column + lane_column() - team.square(place) * SIDE - lane_row();
    each_entry([&](int piece, int e) { strip.held[place].at[piece][e] = 8 * piece + e % 2 - e / 2 == diagonal ? 1 << Q_EXPONENT : 0; });
  }
}

// Finds each column's peak over the cluster, leaves it for later kernels, and scales the column.
__device__ __forceinline__ void measure_and_scale(Strip& strip, const ResidentUpdate& u, const Team& team, JoinMemory& memory) {
  int peaks[2] = {};
#pragma unroll
  for (int place = 0; place < HELD; place++)
    each_entry([&](int piece, int e) { peaks[e / 2] = max(peaks[e / 2], magnitude_key(strip.held[place].at[piece][e])); });
#pragma unroll
  for (int k = 0; k < 2; k++) {
    const int peak = warp_max<4>(peaks[k]);  // four lanes share a column, and take the blocks in turn
    int* place = &memory.peaks[team.rank * TEAMS + team.side][lane_column() + k];
    if (u.blocks == 1 && lane_row() == 0) *place = peak;
#pragma unroll 1
    for (int block = threadIdx.x % 4; block < u.blocks && u.blocks > 1; block += 4) store_in_peer(place, peak, block);
  }
  if (u.blocks > 1) cluster_sync();
  else __syncthreads();

#pragma unroll
  for (int k = 0; k < 2; k++) {
#pragma unroll 2
    for (int other = 0; other < u.blocks * TEAMS; other++) peaks[k] = max(peaks[k], memory.peaks[other][lane_column() + k]);
    strip.exponents[k] = scale_exponent(peaks[k], u.scales.target);
    const int column = team.column + lane_column() + k;
    if (team.first_square > 0 || lane_row() > 0 || column >= u.end_column) continue;
    u.scales.peak(team.matrix, column) = peaks[k];
    if (!is_finite_key(peaks[k])) atomicOr(u.scales.status + team.matrix, STATUS_NOT_FINITE);
  }
  const Power up[2] = {Power(strip.exponents[0]), Power(strip.exponents[1])};
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    Square& c = strip.held[place];
    each_entry([&](int piece, int e) { c.at[piece][e] = up[e / 2](c.at[piece][e]); });
  }
}

// Finished entries leave in their own units: the rows of R, or all of Q.
__device__ __forceinline__ void store(const Strip& strip, PackedSquare* places, const ResidentUpdate& u, const Team& team) {
  warpgroup_sync();  // the last products have read the places
#pragma unroll
  for (int i = 0; i < HELD * PIECES * 2; i++) {
    const int place = i / 2 / PIECES, piece = i / 2 % PIECES, odd = i % 2;
    const float* entries = strip.held[place].at[piece];
    staged_pair(places[place], piece, odd) = make_float2(entries[odd], entries[2 + odd]);
  }

  const Power down[2] = {Power(-strip.exponents[0]), Power(-strip.exponents[1])};
  int peak = 0;
#pragma unroll 1
  for (int place = 0; place < HELD && team.square(place) * SIDE < u.m; place++) {
    if (FORMS_Q || team.square(place) < u.end_panel) {
#pragma unroll
      for (int i = 0; i < PIECES * 2; i++) {
        float2& pair = staged_pair(places[place], i / 2, i % 2);
        pair = make_float2(down[0](pair.x), down[1](pair.y));
        peak = max(peak, max(magnitude_key(pair.x), magnitude_key(pair.y)));
      }
    }
    warpgroup_sync();
    each_run(places[place], team.square(place), u.to, u, team, [](float* from, float* to, bool has) {
      const Run run = *reinterpret_cast<const Run*>(from);
      if (has) *reinterpret_cast<Run*>(to) = run;
    });
  }
  if (!FORMS_Q && !is_finite_key(peak)) atomicOr(u.scales.status + team.matrix, STATUS_OVERFLOW);
}
