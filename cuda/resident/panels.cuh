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
      : team(team),
        words(u.panels.t(team.matrix)),
        squares((u.m + SIDE - 1) / SIDE),
        places(shared.places[team.side]),
        filled(shared.filled[team.side]) {}

  // Panel p starts at square p. Every team needs its T.
  __device__ __forceinline__ bool needs(int panel, int place) const {
    return place == T_PLACE || (team.square(place) >= panel && team.square(place) < squares);
  }

  // A barrier of the block must follow.
  __device__ __forceinline__ void make_barriers() {
    if (threadIdx.x % WARPGROUP < PLACES) filled[threadIdx.x % WARPGROUP].init(TEAM_WARPS);
    fence_for_bulk_copy();
  }

  // Starts the first panel's copies.
  __device__ __forceinline__ void start(int panel) {
#pragma unroll 1
    for (int place = 0; place < PLACES; place++)
      if (needs(panel, place)) fetch(panel, place);
  }

  // Asks for a panel to be in the L2 cache by the time that its places are free. Each warp asks for one square.
  __device__ __forceinline__ void announce(int panel) const {
    static_assert(HELD == TEAM_WARPS);
    if (threadIdx.x % WARP != 0) return;
    if (needs(panel, team.warp)) bulk_prefetch(source(panel, team.warp), SQUARE_WORDS * sizeof(unsigned));
    if (team.warp == 0) bulk_prefetch(source(panel, T_PLACE), T_WORDS * sizeof(unsigned));
  }

  __device__ __forceinline__ const PackedSquare& await(int place) {
    filled[place].wait(parities >> place & 1);
    parities ^= 1 << place;
    return places[place];
  }

  // The whole team calls this when it is done with a place.
  __device__ __forceinline__ void refill(int panel, int place) {
    if (!needs(panel, place)) return;
    warpgroup_sync();
    fetch(panel, place);
  }

 private:
  static constexpr int CHUNKS = SIDE / CHUNK_ROWS, SQUARE_WORDS = CHUNKS * CHUNK_WORDS;
  static constexpr int TERM_BYTES = TERM_WORDS * sizeof(unsigned);

  // Each panel is a T, and one square of V fewer than the panel before it.
  __device__ __forceinline__ const unsigned* source(int panel, int place) const {
    const unsigned* t = words + panel * T_WORDS + (panel * squares - panel * (panel - 1) / 2) * SQUARE_WORDS;
    return place == T_PLACE ? t : t + T_WORDS + (team.square(place) - panel) * SQUARE_WORDS;
  }

  // Each warp copies one term of one chunk, if there are as many.
  __device__ __forceinline__ void fetch(int panel, int place) {
    if (threadIdx.x % WARP != 0) return;
    const int terms = place == T_PLACE ? fp16x3::TERMS : MODE::TERMS;
    const int chunk = team.warp / 2, term = team.warp % 2;
    filled[place].arrive_expecting(term < terms ? TERM_BYTES : 0);
    if (term < terms)
      bulk_copy(places[place].terms[term][chunk], source(panel, place) + (chunk * terms + term) * TERM_WORDS, TERM_BYTES, filled + place);
  }

  const Team& team;
  const unsigned* const words;
  const int squares;  // of the matrix, from top to bottom
  PackedSquare* const places;
  MBarrier* const filled;
  unsigned parities = 0;  // for each place, of the times that it has been filled
};
