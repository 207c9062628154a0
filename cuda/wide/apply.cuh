// The last launch of wide_update.cu: the weights W of a strip, and then C −= V·W.
//
// -D parameters (see wide_update.cu): MODE, FORMS_Q.
#pragma once
#include "wide/ring.cuh"

using Weights = SplitSquare<MODE>[MAX_PANELS];

// Q takes the panels last to first.
__device__ __forceinline__ int panel_at(int turn, int panels) { return FORMS_Q ? panels - 1 - turn : turn; }

// A mover brings what weigh() takes: for each panel, its couplings with those that come before it, and then its T.
__device__ __forceinline__ void bring_couplings_and_t(const WideUpdate& u, const Share& share, PanelRing& panels) {
#pragma unroll 1
  for (int turn = 0; turn < u.panels; turn++) {
    const int p = panel_at(turn, u.panels);
#pragma unroll 1
    for (int earlier = 0; earlier < turn; earlier++) {
      const int q = panel_at(earlier, u.panels);
      bring_square(panels, u.coupling(share.matrix, min(p, q), max(p, q)), fp16x3::TERMS);
    }
    bring_square(panels, KeptPanels(u.kept, share.matrix, u.from.rows).t(u.first_panel + p), fp16x3::TERMS);
  }
}

// Every share of a strip does this for itself. The factors by which V, T and the couplings were packed come out here.
__device__ __forceinline__ void weigh(Weights& w, const WideUpdate& u, const Share& share, PanelRing& panels) {
#pragma unroll
  for (int turn = 0; turn < MAX_PANELS; turn++) {
    const int p = panel_at(turn, MAX_PANELS);
    if (p >= u.panels) continue;
    Square y;
    const float4* total = u.y(0, share.matrix, min(share.strip, u.end_strip() - 1), p);
#pragma unroll
    for (int piece = 0; piece < PIECES; piece++) set_piece(y, piece, total[piece * WARPGROUP]);

#pragma unroll
    for (int earlier = 0; earlier < turn; earlier++) {
      const int q = panel_at(earlier, MAX_PANELS);
      if (q >= u.panels) continue;
      add_multiple(y, -MODE::V_SCALE / T_SCALE, panels.use([&](const PackedSquare& coupling) { return multiply<!FORMS_Q>(coupling, w[q]); }));
    }

    const SplitSquare<fp16x3> terms(y, 1 / MODE::V_SCALE);
    const bool transposes = !FORMS_Q || u.first_panel + p >= u.first_transposed;
    const auto times_t = [&](const PackedSquare& t) { return transposes ? multiply<true>(t, terms) : multiply<false>(t, terms); };
    w[p] = SplitSquare<MODE>(panels.use(times_t), 1 / T_SCALE);
  }
}

// A mover brings a team its squares of C, and takes them away again. `done` follows `strip` round the same ring.
__device__ __forceinline__ void bring_and_return_strip(const WideUpdate& u, const Share& share, StripRing& strip, StripRing& done) {
#pragma unroll 1
  for (int square = share.first_square; square < share.end_square + STAGES; square++) {
    if (square - STAGES >= share.first_square) {
      u.to.passage<WARP>(share.matrix, share.strip, square - STAGES).flush<ALL_ALIGNED>(done.await_used());
      done.advance();
      __syncwarp();
    }
    if (square < share.end_square) {
      u.from.passage<WARP>(share.matrix, share.strip, square).fetch<ALL_ALIGNED>(strip.place());
      strip.filled().arrive_after_copies();
      strip.advance();
    }
  }
}

__device__ __forceinline__ void apply(const WideUpdate& u, const Share& share, PanelRing& panels, StripRing& strip) {
  const ColumnScales scales = scales_of(u, share);
  Weights w = {};
  weigh(w, u, share, panels);

#pragma unroll 1
  for (int square = share.first_square; square < share.end_square; square++) {
    StagedSquare& staged = strip.await_filled();
    Square c = staged.read();
    if (FORMS_Q || u.reads_input) scales.up(c);
#pragma unroll
    for (int p = 0; p < MAX_PANELS; p++)
      if (p < u.panels_at(square)) add_multiple(c, -1 / MODE::V_SCALE, panels.use([&](const PackedSquare& v) { return multiply<false>(v, w[p]); }));
    if (FORMS_Q || square < u.first_panel + u.panels) scales.down(c, u.scales, share.matrix);
    staged.write(c);
    strip.release();
  }
}
