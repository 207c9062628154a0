// The arguments of resident_update.cu, its shared memory, and who holds which square of a strip.
//
// A strip is 64 columns of one matrix. A cluster of blocks holds it, and each block has two teams, which are
// warpgroups. The strip's squares are dealt to the teams in turn, from the top, so that they stay evenly loaded while
// the panels get shorter. A team holds up to HELD squares.
//
// -D parameters (see resident_update.cu): FORMS_Q.
#pragma once
#include "lib/scaling.cuh"
#include "ptx/cluster.cuh"
#include "resident/square.cuh"

constexpr int TEAMS = 2, THREADS = TEAMS * WARPGROUP;
constexpr int TEAM_WARPS = WARPGROUP / WARP;
constexpr int HELD = 4;
constexpr int MAX_BLOCKS = 8;  // of a cluster

struct ResidentUpdate {
  Batch<float> from, to;  // C, before and after
  PackedPanel panels;     // a matrix's first; the others follow it
  Scales scales;
  int m;                         // C's height
  int first_column, end_column;  // the columns to update
  int first_panel, end_panel;    // the panels to apply
  int first_transposed;          // with FORMS_Q: the panels from this one on hold Tᵀ in place of T
  int strips;                    // of each matrix
  int blocks;                    // of a cluster
  int measures;                  // 1 if `from` is the input, whose columns have yet to get their scales
};

// A piece of a square, with one float4 for each thread of a team.
using SharedPiece = float4[WARPGROUP];

// The buffers of join.cuh.
struct JoinMemory {
  SharedPiece of_other_team[PIECES];
  SharedPiece of_blocks[14];  // blocks·⌈PIECES / blocks⌉ at most
  union {
    SharedPiece total[PIECES];
    int peaks[MAX_BLOCKS * TEAMS][SIDE];
  };
  MBarrier gathered, summed;
};

// A team has a place for the square of V beside each of its own, and one more for T.
constexpr int T_PLACE = HELD, PLACES = HELD + 1;

struct Shared {
  PackedSquare places[TEAMS][PLACES];
  JoinMemory join;
  MBarrier filled[TEAMS][PLACES];
};

struct Team {
  int rank;    // of its block, in the cluster
  int side;    // which of its block's teams it is
  int column;  // where its strip starts
  long long matrix;
  int first_square, square_stride;
  int warp;  // within the team

  __device__ __forceinline__ explicit Team(const ResidentUpdate& u) {
    const int cluster = blockIdx.x / u.blocks;
    rank = blockIdx.x % u.blocks;
    const int warp_of_block = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0);  // tells the compiler that a warp branches as one
    side = warp_of_block / TEAM_WARPS;
    warp = warp_of_block % TEAM_WARPS;
    // A matrix's strips run together, since they read the same V. Q's last strips take longest, and go first.
    matrix = cluster / u.strips;
    const int strip = FORMS_Q ? u.strips - 1 - cluster % u.strips : cluster % u.strips;
    column = u.first_column + strip * SIDE;
    first_square = u.first_panel + rank * TEAMS + side;
    square_stride = u.blocks * TEAMS;
  }

  // The number, counted from the top of the matrix, of the square that the team holds at this place.
  __device__ __forceinline__ int square(int place) const { return first_square + place * square_stride; }
};
