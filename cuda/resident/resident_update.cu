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
// A team (team.cuh) waits for each of its products. The block's other team keeps the tensor cores busy meanwhile.
// Limits: float32, panels of 64 columns, 4096 rows, and a Hopper GPU.
//
// -D parameters:
//   PROJECT_MODE, APPLY_MODE  the arithmetic of the two products: fp16x3 or fp16 (lib/split.cuh)
//   MODE                      how V is packed: fp16x3 if either of those is
//   FORMS_Q                   1 if C is Q; 0 if C is the matrix being factored
//   RUN                       the adjacent entries that one instruction moves: 4 if the rows are aligned, or else 1
#include "resident/join.cuh"
#include "resident/panels.cuh"
#include "resident/strip.cuh"

// Each square's sum starts from zero and joins Y by a rounded addition, so the tensor cores' truncation does not add up.
__device__ __forceinline__ Square project(const Strip& strip, int panel, PanelQueue& queue) {
  Square y{};
#pragma unroll
  for (int place = 0; place < HELD; place++) {
    if (!queue.needs(panel, place)) continue;
    const SplitSquare<PROJECT_MODE> c(strip.held[place]);
    const Square sum = multiply<true>(queue.await(place), c);
    each_entry([&](int piece, int e) { y.at[piece][e] += sum.at[piece][e]; });
  }
  return y;
}

// The factors by which V and T were packed come out here.
__device__ __forceinline__ SplitSquare<APPLY_MODE> weigh(const Square& y, const PackedSquare& t, bool transposes) {
  const SplitSquare<fp16x3> terms(y, 1 / MODE::V_SCALE);
  return SplitSquare<APPLY_MODE>(transposes ? multiply<true>(t, terms) : multiply<false>(t, terms), 1 / T_SCALE);
}

__device__ __forceinline__ void apply(Square& c, const PackedSquare& v, const SplitSquare<APPLY_MODE>& w) {
  const Square sum = multiply<false>(v, w);
  each_entry([&](int piece, int e) { c.at[piece][e] = fma(sum.at[piece][e], -1 / MODE::V_SCALE, c.at[piece][e]); });
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) resident_update(const ResidentUpdate u) {
  Shared& shared = *shared_memory<Shared>();
  const Team team(u);
  // Reflectors that start below a column of the identity leave it alone.
  const int panels = FORMS_Q ? min(u.end_panel, team.column / SIDE + 1) : u.end_panel - u.first_panel;
  const auto panel_at = [&](int turn) { return FORMS_Q ? panels - 1 - turn : u.first_panel + turn; };

  PackedSquare* places = shared.places[team.side];
  PanelQueue queue(u, team, shared);
  queue.make_barriers();
  if (threadIdx.x == 0) {
    shared.join.gathered.init(1);
    shared.join.summed.init(1);
  }
  if (u.blocks > 1) cluster_arrive();

  // Load.
  Strip strip;
  if constexpr (FORMS_Q) {
    start_as_identity(strip, team);
  } else {
    start_loading(places, u, team);
    queue.announce(panel_at(0));
    if (!u.measures) load_scales(strip, u, team);
    finish_loading(strip, places);
  }
  __syncthreads();
  queue.start(panel_at(0));
  if (u.blocks > 1) cluster_wait();  // every block has started, and made its barriers
  if (!FORMS_Q && u.measures) measure_and_scale(strip, u, team, shared.join);

#pragma unroll 1
  for (int turn = 0; turn < panels; turn++) {
    const int panel = panel_at(turn), next = panel_at(turn + 1);
    const bool has_next = turn + 1 < panels;
    if (has_next) queue.announce(next);

    Square y = project(strip, panel, queue);
    join(y, team, u.blocks, turn % 2, shared.join);
    const SplitSquare<APPLY_MODE> w = weigh(y, queue.await(T_PLACE), !FORMS_Q || panel >= u.first_transposed);
    if (has_next) queue.refill(next, T_PLACE);
#pragma unroll
    for (int place = 0; place < HELD; place++) {
      if (queue.needs(panel, place)) apply(strip.held[place], places[place], w);
      if (has_next) queue.refill(next, place);
    }
  }
  store(strip, places, u, team);
}
