// Moves a team's squares between global memory and registers, and keeps their columns scaled (lib/scaling.cuh).
//
// A square passes through the place in shared memory where its V will be.
//
// -D parameters (see resident_update.cu): FORMS_Q, HAS_HEAD, FROM_ALIGNED, TO_ALIGNED, REST_ALIGNED.
#pragma once
#include "resident/team.cuh"

struct Strip {
  Square held[HELD];
  ColumnScales scales;
};

// A team's squares pass through its slots: those that it holds, and then the head, which only one team has.
constexpr int SLOTS = HELD + HAS_HEAD;

struct Slot {
  int square;
  StagedSquare& staged;
  bool exists;

  __device__ __forceinline__ Slot(int slot, const ResidentUpdate& u, const Team& team, Shared& shared)
      : square(slot < HELD ? team.square(slot) : u.first_panel),
        staged(slot < HELD ? shared.places[team.side][slot].staged : shared.head),
        exists(slot < HELD || team.has_head()) {}
};

__device__ __forceinline__ void start_loading(const Slot& slot, const Job& job, const ResidentUpdate& u) {
  if (slot.exists) job.passage(u.from, slot.square).fetch<FROM_ALIGNED>(slot.staged);
  commit_copies();
}

// Afterwards the places are free.
__device__ __forceinline__ void finish_loading(Strip& strip, Place* places) {
  await_copies<0>();
  warpgroup_sync();
#pragma unroll
  for (int place = 0; place < HELD; place++) strip.held[place] = places[place].staged.read();
  fence_for_bulk_copy();
}

__device__ __forceinline__ void start_as_identity(Strip& strip, int column, const Team& team) {
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    const int diagonal = column + lane_column() - team.square(place) * SIDE - lane_row();
    each_entry([&](int piece, int e) { strip.held[place].at[piece][e] = 8 * piece + e % 2 - e / 2 == diagonal ? 1 << Q_EXPONENT : 0; });
  }
}

__device__ __forceinline__ void raise_peaks(int (&peaks)[2], const Square& c) {
  each_entry([&](int piece, int e) { peaks[e / 2] = max(peaks[e / 2], magnitude_key(c.at[piece][e])); });
}

// Finds each column's peak over the cluster, leaves it for later kernels, and scales the column.
__device__ __forceinline__ void measure_and_scale(Strip& strip, const Job& job, const ResidentUpdate& u, const Team& team, Shared& shared) {
  JoinMemory& memory = shared.join;
  int peaks[2] = {};
#pragma unroll
  for (int place = 0; place < HELD; place++) raise_peaks(peaks, strip.held[place]);
  if (team.has_head()) raise_peaks(peaks, shared.head.read());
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
    strip.scales.exponents[k] = scale_exponent(peaks[k], u.scales.target);
    const int column = job.column(u) + lane_column() + k;
    if (team.rank + team.side > 0 || lane_row() > 0 || column >= u.first_column + u.from.columns) continue;
    u.scales.peak(job.matrix, column) = peaks[k];
    if (!is_finite_key(peaks[k])) atomicOr(u.scales.status + job.matrix, STATUS_NOT_FINITE);
  }
#pragma unroll
  for (int place = 0; place < HELD; place++) strip.scales.up(strip.held[place]);
  if (team.has_head()) {
    Square c = shared.head.read();
    strip.scales.up(c);
    shared.head.write(c);
  }
  __syncthreads();  // the peaks have been read
}

__device__ __forceinline__ bool is_finished(int square, const ResidentUpdate& u) { return FORMS_Q || square < u.end_panel; }

// Moves the squares to their places, and returns the finished ones to their own units.
__device__ __forceinline__ void start_storing(Strip& strip, const Job& job, const ResidentUpdate& u, const Team& team, Shared& shared) {
  warpgroup_sync();  // the last products have read the places
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    if (is_finished(team.square(place), u)) strip.scales.down(strip.held[place], u.scales, job.matrix);
    shared.places[team.side][place].staged.write(strip.held[place]);
  }
  if (team.has_head()) {
    Square c = shared.head.read();
    strip.scales.down(c, u.scales, job.matrix);
    shared.head.write(c);
  }
  warpgroup_sync();
}

// Copies a square to global memory.
__device__ __forceinline__ void finish_storing(const Slot& slot, const Job& job, const ResidentUpdate& u) {
  if (!slot.exists || slot.square * SIDE >= u.from.rows) return;
  const bool finished = is_finished(slot.square, u);
  const Passage<WARPGROUP> to = job.passage(finished ? u.finished : u.rest, slot.square);
  if (finished ? TO_ALIGNED : REST_ALIGNED) to.flush<true>(slot.staged);
  else to.flush<false>(slot.staged);
}
