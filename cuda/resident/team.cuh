// The arguments of resident_update.cu, its shared memory, and who holds which square of a strip.
//
// A strip is 64 columns of one matrix. A cluster of blocks holds it, and each block has one or two teams, which are
// warpgroups. The strip's squares are dealt to the teams in turn, from the top, so that they stay evenly loaded while
// the panels get shorter. A team holds up to HELD squares. A head (head.cuh) is left out of the deal.
//
// -D parameters (see resident_update.cu): TEAMS, FORMS_Q, HAS_HEAD.
#pragma once
#include "resident/kept.cuh"
#include "resident/passage.cuh"

static_assert(TEAMS == 1 || TEAMS == 2, "a multiprocessor has registers for two teams");
constexpr int THREADS = TEAMS * WARPGROUP;
constexpr int HELD = 4;
constexpr int MAX_BLOCKS = 8;  // of a cluster; a block of one team is always alone

struct ResidentUpdate {
  Strips from;         // C
  Strips finished;     // where its rows of R go, or all of Q
  Strips rest;         // where its other rows go
  PackedPanel panels;  // a matrix's first; the others follow it
  Scales scales;
  int first_column;            // where C starts in the matrix
  int first_panel, end_panel;  // the panels to apply
  int first_transposed;        // with FORMS_Q: the panels from this one on hold Tᵀ in place of T
  int matrices, strips;        // strips counts those of each matrix
  int blocks;                  // of a cluster
  int measures;                // 1 if `from` is the input, whose columns have yet to get their scales
  int loads_early;             // 1 if C may be read before the previous launch has ended
};

// A piece of a square, with one float4 for each thread of a team.
using SharedPiece = float4[WARPGROUP];

// The buffers of join.cuh. A team that is alone joins nothing.
constexpr int JOINED_PIECES = TEAMS == 1 ? 1 : PIECES;
struct JoinMemory {
  union {
    SharedPiece total[JOINED_PIECES];
    int peaks[MAX_BLOCKS * TEAMS][SIDE];  // before a strip's first join
  };
  union {
    SharedPiece of_peer[2][JOINED_PIECES];     // in a cluster of two
    SharedPiece of_blocks[2 * JOINED_PIECES];  // in a larger one
  };
  MBarrier arrived[2];
};

// A team has a place for the square of V beside each of its own, and one more for T. Its own squares pass through those.
constexpr int T_PLACE = HELD, PLACES = HELD + 1;
union Place {
  PackedSquare packed;
  StagedSquare staged;
};

struct Shared {
  Place places[TEAMS][PLACES];
  StagedSquare head;
  JoinMemory join;
  MBarrier filled[TEAMS][PLACES];
};

// One strip of one matrix.
struct Job {
  int matrix, strip;

  // A matrix's strips run together, since they read the same V. Q's last strips take longest, and go first.
  __device__ __forceinline__ Job(const ResidentUpdate& u, unsigned index) {
    matrix = index / u.strips;
    strip = FORMS_Q ? u.strips - 1 - index % u.strips : index % u.strips;
  }

  // Where the strip starts in its matrix.
  __device__ __forceinline__ int column(const ResidentUpdate& u) const { return u.first_column + strip * SIDE; }

  __device__ __forceinline__ Passage<WARPGROUP> passage(const Strips& c, int square) const { return c.passage<WARPGROUP>(matrix, strip, square); }
};

struct Team {
  int rank;  // of its block, in the cluster
  int side;  // which of its block's teams it is
  int warp;  // within the team
  int first_square, square_stride;

  __device__ __forceinline__ explicit Team(const ResidentUpdate& u) {
    rank = blockIdx.x % u.blocks;
    side = warp_of_block() / TEAM_WARPS;
    warp = warp_of_block() % TEAM_WARPS;
    first_square = u.first_panel + HAS_HEAD + rank * TEAMS + side;
    square_stride = u.blocks * TEAMS;
  }

  // The number, counted from the top of the matrix, of the square that the team holds at this place.
  __device__ __forceinline__ int square(int place) const { return first_square + place * square_stride; }

  __device__ __forceinline__ bool has_head() const { return HAS_HEAD && rank == 0 && side == 0; }
};
