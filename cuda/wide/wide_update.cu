// wide-update: up to four panels are applied in two passes over the trailing columns, however tall those are.
//
// A sweep (sweep/sweep.cu) reads and writes the trailing columns C once for each panel, and memory is its bound. A strip
// that is too tall to stay in registers (resident/resident_update.cu) can still take several panels at once. Panel p
// would see C − Σ_{q<p} V_q·W_q, so its projection follows from that of C itself and the couplings V_pᵀ·V_q:
//
//   Y_p = V_pᵀ·C, and V_pᵀ·V_q                      wide_project, for each split of the rows; wide_sum adds those up
//   W_p = T_pᵀ·(Y_p − Σ_{q<p} (V_pᵀ·V_q)·W_q)       wide_apply, first
//   C  −= Σ_p V_p·W_p                               wide_apply
//
// A team (share.cuh) keeps a strip's Y or W in its registers, while other warps, the movers, pass it the squares of C and V
// (ring.cuh). It waits for each of its products, and the block's other team keeps the tensor cores busy meanwhile.
// A block fills its multiprocessor and stays to the end, so a small grid leaves the other multiprocessors to the next panels.
// Q is formed the same way: C starts as the identity, the panels come last to first, and T takes the place of Tᵀ.
//
// Limits: float32, panels of 64 columns, and a Hopper GPU.
//
// -D parameters:
//   MODE         the arithmetic of the products: fp16x3 or fp16 (lib/split.cuh)
//   FORMS_Q      1 if C is Q; 0 if C is the matrix being factored
//   ALL_ALIGNED  1 if all the rows that are read and written start and end on 16 bytes
#include "wide/apply.cuh"
#include "wide/project.cuh"

// The last warpgroup has the movers: one for each team's strip, and one for the panels. It needs few registers.
constexpr int THREADS = (TEAMS + 1) * WARPGROUP;
constexpr int FIRST_MOVER = TEAMS * TEAM_WARPS, PANEL_MOVER = FIRST_MOVER + TEAMS;
constexpr int TEAM_REGISTERS = 224, MOVER_REGISTERS = 56;

// Gives each warp its role: compute(team, panels, strip), move_strip(team, strip) or move_panels(panels).
template <class Compute, class MoveStrip, class MovePanels>
__device__ __forceinline__ void take_roles(Compute compute, MoveStrip move_strip, MovePanels move_panels) {
  Shared& shared = *shared_memory<Shared>();
  shared.make_barriers();
  const int warp = warp_of_block();
  if (warp < FIRST_MOVER) {
    claim_registers<TEAM_REGISTERS>();
    const int team = warp / TEAM_WARPS;
    compute(team, PanelRing(shared.panels), StripRing(shared.strips[team]));
  } else {
    release_registers<MOVER_REGISTERS>();
    const int team = warp - FIRST_MOVER;
    if (warp < PANEL_MOVER) move_strip(team, StripRing(shared.strips[team]));
    else if (warp == PANEL_MOVER) move_panels(PanelRing(shared.panels));
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) wide_project(const WideUpdate u) {
  const auto compute = [&](int team, PanelRing panels, StripRing strip) {
    each_share(u, u.first_strip(), team, [&](const Share& share) { project(u, share, panels, strip); });
  };
  const auto move_strip = [&](int team, StripRing strip) {
    each_share(u, u.first_strip(), team, [&](const Share& share) { bring_strip(u, share, strip); });
    commit_copies();
    await_copies<0>();
  };
  const auto move_panels = [&](PanelRing panels) { each_share(u, u.first_strip(), 0, [&](const Share& share) { bring_v(u, share, panels); }); };
  take_roles(compute, move_strip, move_panels);
}

extern "C" __global__ void __launch_bounds__(WARPGROUP) wide_sum(const WideUpdate u) { add_splits(u); }

extern "C" __global__ void __launch_bounds__(THREADS, 1) wide_apply(const WideUpdate u) {
  const auto compute = [&](int team, PanelRing panels, StripRing strip) {
    each_share(u, 0, team, [&](const Share& share) { apply(u, share, panels, strip); });
  };
  const auto move_strip = [&](int team, StripRing strip) {
    StripRing done = strip;
    each_share(u, 0, team, [&](const Share& share) { bring_and_return_strip(u, share, strip, done); });
  };
  const auto move_panels = [&](PanelRing panels) {
    each_share(u, 0, 0, [&](const Share& share) {
      bring_couplings_and_t(u, share, panels);
      bring_v(u, share, panels);
    });
  };
  take_roles(compute, move_strip, move_panels);
}
