// Rings of places in shared memory, through which a mover, which is a warp, passes squares to the teams.
//
// One ring has the packed squares, which both teams use. Each team has another for its strip.
//
// -D parameters (see wide_update.cu): MODE.
#pragma once
#include "wide/share.cuh"

// Each place has two barriers: one says that its square has come, and the other that all its users are done with it.
template <class Contents, int PLACES> struct RingMemory {
  Contents places[PLACES];
  MBarrier filled[PLACES], used[PLACES];

  // A barrier of the block must follow.
  __device__ __forceinline__ void make_barriers(int movers, int users) {
    if (threadIdx.x >= PLACES) return;
    filled[threadIdx.x].init(movers);
    used[threadIdx.x].init(users);
  }
};

// A thread's position in a ring.
template <class Contents, int PLACES> class Ring {
 public:
  using Memory = RingMemory<Contents, PLACES>;

  __device__ __forceinline__ explicit Ring(Memory& memory) : memory(memory) {}

  __device__ __forceinline__ Contents& place() const { return memory.places[index]; }
  __device__ __forceinline__ MBarrier& filled() const { return memory.filled[index]; }

  __device__ __forceinline__ void advance() {
    if (++index < PLACES) return;
    index = 0;
    lap++;
  }

  // A mover waits for the users of this lap, or of the one before.
  __device__ __forceinline__ Contents& await_used() const {
    memory.used[index].wait(lap % 2);
    return place();
  }
  __device__ __forceinline__ Contents& await_empty() const {
    if (lap > 0) memory.used[index].wait((lap - 1) % 2);
    return place();
  }

  // A user waits for the square, and then gives its place up.
  __device__ __forceinline__ Contents& await_filled() const {
    filled().wait(lap % 2);
    return place();
  }
  __device__ __forceinline__ void release(bool arrives = true) {
    if (arrives) memory.used[index].arrive();
    advance();
  }

  // Does both, and returns product(the square). The tensor cores read it for a whole warp, so one lane speaks for that.
  template <class Product> __device__ __forceinline__ Square use(Product product) {
    const Square result = product(await_filled());
    release(threadIdx.x % WARP == 0);
    return result;
  }

 private:
  Memory& memory;
  unsigned index = 0, lap = 0;
};

constexpr int STAGES = 3;  // of a strip's ring
using PanelRing = Ring<PackedSquare, 2 * MAX_PANELS>;
using StripRing = Ring<StagedSquare, STAGES>;

struct Shared {
  PanelRing::Memory panels;
  StripRing::Memory strips[TEAMS];

  // The whole block calls this.
  __device__ __forceinline__ void make_barriers() {
    panels.make_barriers(SQUARE_COPIES, TEAMS * TEAM_WARPS);
    for (StripRing::Memory& strip : strips) strip.make_barriers(WARP, WARPGROUP);
    fence_for_bulk_copy();
    __syncthreads();
  }
};

// A mover brings a packed square.
__device__ __forceinline__ void bring_square(PanelRing& panels, const unsigned* from, int terms) {
  PackedSquare& place = panels.await_empty();
  if (threadIdx.x % WARP == 0)
#pragma unroll
    for (int copy = 0; copy < SQUARE_COPIES; copy++) fetch_square(place, from, terms, copy, panels.filled());
  __syncwarp();
  panels.advance();
}

// A mover brings each panel's V, for one square of C after another.
__device__ __forceinline__ void bring_v(const WideUpdate& u, const Share& share, PanelRing& panels) {
  const KeptPanels kept(u.kept, share.matrix, u.from.rows);
#pragma unroll 1
  for (int square = share.first_square; square < share.end_square; square++) {
    const unsigned* from = kept.v(u.first_panel, square);
#pragma unroll 1
    for (int p = 0; p < u.panels_at(square); p++) {
      bring_square(panels, from, MODE::TERMS);
      from += kept.to_next_panel(u.first_panel + p);
    }
  }
}
