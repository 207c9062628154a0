// Brings each panel's T, and the squares of its V that a team needs, to the team's places in shared memory.
//
// The copy engine moves them, and a barrier for each place says when they have come. A place is refilled for the next
// panel as soon as the team is done with it, so the copies run beside the products.
//
// -D parameters (see resident_update.cu): MODE.
#pragma once
#include "resident/team.cuh"

class PanelQueue {
 public:
  __device__ __forceinline__ PanelQueue(const ResidentUpdate& u, const Team& team, Shared& shared)
      : team(team), kept(u.panels, 0, u.from.rows), places(shared.places[team.side]), filled(shared.filled[team.side]) {}

  // Panel p starts at square p. Every team needs its T.
  __device__ __forceinline__ bool needs(int panel, int place) const {
    return place == T_PLACE || (team.square(place) >= panel && team.square(place) < kept.squares);
  }

  // A barrier of the block must follow.
  __device__ __forceinline__ void make_barriers() {
    if (threadIdx.x % WARPGROUP < PLACES) filled[threadIdx.x % WARPGROUP].init(SQUARE_COPIES);
    fence_for_bulk_copy();
  }

  __device__ __forceinline__ void turn_to(const ResidentUpdate& u, const Job& job) { kept.words = u.panels.t(job.matrix); }

  // Says which panel the places get next, and asks for it to be in the L2 cache by then. Each warp asks for one square.
  __device__ __forceinline__ void announce(int panel) {
    static_assert(HELD == TEAM_WARPS);
    next = panel;
    next_t = kept.t(panel);
    if (threadIdx.x % WARP != 0) return;
    if (needs(panel, team.warp)) bulk_prefetch(source(team.warp), SQUARE_WORDS * sizeof(unsigned));
    if (team.warp == 0) bulk_prefetch(next_t, T_WORDS * sizeof(unsigned));
  }

  // Starts the first panel's copies.
  __device__ __forceinline__ void start() {
    if (team.has_head()) fetch(T_PLACE, next_t + T_WORDS, MODE::TERMS);
#pragma unroll
    for (int place = 0; place < HELD; place++)
      if (needs(next, place)) fetch(place, source(place), MODE::TERMS);
    if (!team.has_head()) fetch(T_PLACE, next_t, fp16x3::TERMS);
  }

  __device__ __forceinline__ const PackedSquare& await(int place) {
    filled[place].wait(parities >> place & 1);
    parities ^= 1 << place;
    return places[place].packed;
  }

  // The whole team calls this, or the next, when it is done with a place. It meets even if there is nothing to fetch,
  // so that a block's teams pass equally many barriers: compute-sanitizer's racecheck loses track of them otherwise.
  __device__ __forceinline__ void refill(int place, bool wanted = true) {
    warpgroup_sync();
    if (!wanted || !needs(next, place)) return;
    fetch(place, source(place), place == T_PLACE ? fp16x3::TERMS : MODE::TERMS);
  }

  // Lends the place of T to the top square of a panel's V.
  __device__ __forceinline__ void refill_with_top(int panel) {
    warpgroup_sync();
    fetch(T_PLACE, kept.v(panel, panel), MODE::TERMS);
  }

 private:
  __device__ __forceinline__ const unsigned* source(int place) const {
    return place == T_PLACE ? next_t : next_t + (T_WORDS + (team.square(place) - next) * SQUARE_WORDS);
  }

  __device__ __forceinline__ void fetch(int place, const unsigned* from, int terms) {
    static_assert(SQUARE_COPIES == TEAM_WARPS);
    if (threadIdx.x % WARP == 0) fetch_square(places[place].packed, from, terms, team.warp, filled[place]);
  }

  const Team& team;
  KeptPanels kept;
  Place* const places;
  MBarrier* const filled;
  int next;  // the panel that was announced last
  const unsigned* next_t;
  unsigned parities = 0;  // for each place, of the times that it has been filled
};
