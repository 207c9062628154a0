// resident-update: a strip of 64 columns stays in registers while any number of panels are applied to it.
//
// A sweep (sweep/sweep.cu) reads and writes the trailing columns once for each panel, and memory is its bound. But a
// multiprocessor's registers can hold 512×64 entries, and a cluster's 4096×64. For one strip C:
//
//   load C
//   for each panel (V, T):
//     Y = Vᵀ·C        project: each team for its own rows
//                     join: the teams add up their Y (join.cuh)
//     W = Tᵀ·Y        weigh: every team, for itself
//     C −= V·W        apply: each team for its own rows
//   store C
//
// Only V moves meanwhile (panels.cuh). So the planner can leave columns alone until their own panel is near, as a
// left-looking method does. Q is formed the same way: C starts as the identity, the panels come last to first, and W = T·Y.
//
// A team (team.cuh) waits for each of its products. The multiprocessor's other team keeps the tensor cores busy meanwhile.
// A cluster may take several strips, and then loads each while it stores the last.
// Limits: float32, panels of 64 columns, 4096 rows besides a head (head.cuh), and a Hopper GPU.
//
// -D parameters:
//   PROJECT_MODE, APPLY_MODE  the arithmetic of the two products: fp16x3 or fp16 (lib/split.cuh)
//   MODE                      how V is packed: fp16x3 if either of those is
//   FORMS_Q                   1 if C is Q, of which a cluster takes one strip; 0 if C is the matrix being factored
//   TEAMS                     the teams of a block: 1 or 2
//   HAS_HEAD                  1 if the strip's top square waits in shared memory
//   FROM_ALIGNED              1 if the rows that are read start and end on 16 bytes
//   TO_ALIGNED, REST_ALIGNED  the same for where the finished rows go, and the others
#include "ptx/early_start.cuh"
#include "resident/head.cuh"
#include "resident/join.cuh"
#include "resident/strip.cuh"

// Each square's sum starts from zero and joins Y by a rounded addition, so the tensor cores' truncation does not add up.
__device__ __forceinline__ void project(Square& y, const Strip& strip, int panel, PanelQueue& queue) {
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    if (!queue.needs(panel, place)) continue;
    add_multiple(y, 1, split_and_multiply<true, PROJECT_MODE>(queue.await(place), strip.held[place]));
  }
}

// The factors by which V and T were packed come out here. Q takes a fourth product of the terms: the 1-norm of
// A − Q·R magnifies its errors when A is sparse.
__device__ __forceinline__ SplitSquare<APPLY_MODE> weigh(const Square& y, const PackedSquare& t, bool transposes) {
  constexpr float SCALE = 1 / MODE::V_SCALE;
  const Square w = transposes ? split_and_multiply<true, fp16x3, FORMS_Q>(t, y, SCALE) : split_and_multiply<false, fp16x3, FORMS_Q>(t, y, SCALE);
  return SplitSquare<APPLY_MODE>(w, 1 / T_SCALE);
}

// The panels that a job takes, in their turns.
struct Turns {
  int count, first;

  // Reflectors that start below a column of the identity leave it alone.
  __device__ __forceinline__ Turns(const ResidentUpdate& u, const Job& job) {
    count = FORMS_Q ? min(u.end_panel, job.column(u) / SIDE + 1) : u.end_panel - u.first_panel;
    first = FORMS_Q ? count - 1 : u.first_panel;
  }
  __device__ __forceinline__ int panel(int turn) const { return FORMS_Q ? first - turn : first + turn; }
};

// Applies a job's panels, the first of which is on its way. `joins` counts on from job to job.
__device__ __forceinline__ void apply_panels(Strip& strip, Turns turns, int& joins, const ResidentUpdate& u, const Team& team, PanelQueue& queue,
                                             Shared& shared) {
#pragma unroll 1
  for (int turn = 0; turn < turns.count; turn++) {
    const int panel = turns.panel(turn);
    const bool has_next = turn + 1 < turns.count;
    const bool is_heads_turn = HAS_HEAD && turn == 0, with_head = is_heads_turn && team.has_head();

    Square y{};
    if (with_head) y = project_head(queue, shared);
    if (is_heads_turn) queue.refill(T_PLACE, with_head);
    if (has_next) queue.announce(turns.panel(turn + 1));
    project(y, strip, panel, queue);
    if constexpr (TEAMS > 1) join(y, team, u.blocks, joins++, shared.join);

    const SplitSquare<APPLY_MODE> w = weigh(y, queue.await(T_PLACE), !FORMS_Q || panel >= u.first_transposed);
    if (with_head) queue.refill_with_top(panel);
    else queue.refill(T_PLACE, has_next);

#pragma unroll
    for (int place = 0; place < HELD; place++) {
      const PackedSquare& v = shared.places[team.side][place].packed;
      if (queue.needs(panel, place)) add_multiple(strip.held[place], -1 / MODE::V_SCALE, multiply<false>(v, w));
      if (has_next) queue.refill(place);
    }
    if (with_head) finish_head(w, queue, shared);
    if (is_heads_turn) queue.refill(T_PLACE, with_head && has_next);
  }
}

// The clusters take the jobs in turn.
extern "C" __global__ void __launch_bounds__(THREADS, 2 / TEAMS) resident_update(const ResidentUpdate u) {
  Shared& shared = *shared_memory<Shared>();
  const Team team(u);
  PanelQueue queue(u, team, shared);
  queue.make_barriers();
  if (threadIdx.x < 2) shared.join.arrived[threadIdx.x].init(1);

  const int clusters = gridDim.x / u.blocks, jobs = u.matrices * u.strips;
  int index = blockIdx.x / u.blocks, joins = 0;
  if (!u.loads_early) await_previous_launch();
#pragma unroll 1
  for (int slot = 0; slot < SLOTS && !FORMS_Q; slot++) start_loading(Slot(slot, u, team, shared), Job(u, index), u);

#pragma unroll 1
  for (; index < jobs; index += clusters) {
    const Job job(u, index);
    const Turns turns(u, job);

    // Load. The launch before this one may still be writing the last panel.
    if (u.blocks > 1) cluster_arrive();
    queue.turn_to(u, job);
    queue.announce(turns.panel(0));
    Strip strip;
    if constexpr (FORMS_Q) {
      start_as_identity(strip, job.column(u), team);
    } else {
      if (!u.measures) strip.scales.load(u.scales, job.matrix, job.column(u));
      finish_loading(strip, shared.places[team.side]);
    }
    __syncthreads();
    await_previous_launch();
    queue.start();
    if (u.blocks > 1) cluster_wait();  // every block has made its barriers, and is done with the last job's joins
    if (!FORMS_Q && u.measures) measure_and_scale(strip, job, u, team, shared);

    apply_panels(strip, turns, joins, u, team, queue, shared);

    // Store. As each slot comes free, the next job's square starts to fill it.
    start_storing(strip, job, u, team, shared);
    if (FORMS_Q) {
#pragma unroll 1
      for (int slot = 0; slot < SLOTS; slot++) finish_storing(Slot(slot, u, team, shared), job, u);
      return;
    }
    const Job next(u, index + clusters);
#pragma unroll 1
    for (int number = 0; number < SLOTS; number++) {
      const Slot slot(number, u, team, shared);
      finish_storing(slot, job, u);
      if (index + clusters >= jobs) continue;
      warpgroup_sync();
      start_loading(slot, next, u);
    }
  }
}
