// The first two launches of wide_update.cu: each split's part of Y = Vᵀ·C and of the couplings, and then their totals.
//
// -D parameters (see wide_update.cu): MODE, FORMS_Q.
#pragma once
#include "wide/ring.cuh"

// Starts to copy a packed square of V as it lies, or zeros if it is above its panel.
__device__ __forceinline__ void fetch_reflectors(StagedSquare& staged, int square, const WideUpdate& u, const Share& share) {
  const int panel = u.first_panel + u.panel_of_strip(share.strip);
  const unsigned* from = KeptPanels(u.kept, share.matrix, u.from.rows).v(panel, max(square, panel));
#pragma unroll 8
  for (int word = threadIdx.x % WARP * 4; word < SQUARE_WORDS; word += WARP * 4) copy_async<16>(staged.entries + word, from + word, square >= panel);
}

// A mover brings a team its squares of C, or of V for the couplings.
__device__ __forceinline__ void bring_strip(const WideUpdate& u, const Share& share, StripRing& strip) {
#pragma unroll 1
  for (int square = share.first_square; square < share.end_square; square++) {
    StagedSquare& staged = strip.await_empty();
    if (share.strip < 0) fetch_reflectors(staged, square, u, share);
    else u.from.passage<WARP>(share.matrix, share.strip, square).fetch<ALL_ALIGNED>(staged);
    strip.filled().arrive_after_copies();
    strip.advance();
  }
}

// Adds up the terms of such a square (lib/packed.cuh), which leaves V times V_SCALE.
__device__ __forceinline__ Square read_reflectors(const StagedSquare& staged) {
  const unsigned* words = reinterpret_cast<const unsigned*>(staged.entries) + packed_word<MODE>(lane_row(), lane_column());
  Square v{};
#pragma unroll
  for (int i = 0; i < 2 * PIECES * MODE::TERMS; i++) {
    const int term = i / (2 * PIECES), piece = i / 2 % PIECES, odd = i % 2;
    const float2 pair = Float16::unpack(words[packed_word<MODE>(8 * piece + odd, 0) + term * TERM_WORDS]);
    v.at[piece][odd] += pair.x;
    v.at[piece][2 + odd] += pair.y;
  }
  return v;
}

// Each square's sum starts from zero and joins Y by a rounded addition, so the tensor cores' truncation does not add up.
__device__ __forceinline__ void project(const WideUpdate& u, const Share& share, PanelRing& panels, StripRing& strip) {
  const ColumnScales scales = scales_of(u, share);
  Square y[MAX_PANELS] = {};
#pragma unroll 1
  for (int square = share.first_square; square < share.end_square; square++) {
    StagedSquare& staged = strip.await_filled();
    Square c = share.strip < 0 ? read_reflectors(staged) : staged.read();
    strip.release();
    if (share.strip >= 0 && (FORMS_Q || u.reads_input)) scales.up(c);
    const SplitSquare<MODE> terms(c);
#pragma unroll
    for (int p = 0; p < MAX_PANELS; p++)
      if (p < u.panels_at(square)) add_multiple(y[p], 1, panels.use([&](const PackedSquare& v) { return multiply<true>(v, terms); }));
  }

#pragma unroll
  for (int p = 0; p < MAX_PANELS; p++) {
    if (p >= u.panels || share.strip >= u.end_strip()) continue;
    float4* to = u.y(share.split, share.matrix, share.strip, p);
#pragma unroll
    for (int piece = 0; piece < PIECES; piece++) to[piece * WARPGROUP] = piece_of(y[p], piece);
  }
}

// A block of one team adds up one piece of Y over the splits, in their order. A piece of a coupling leaves packed.
__device__ __forceinline__ void add_splits(const WideUpdate& u) {
  const int strips = u.end_strip() - u.first_strip();
  const int piece = blockIdx.x % PIECES, square = blockIdx.x / PIECES;
  const int panel = square % u.panels, strip = u.first_strip() + square / u.panels % strips, matrix = square / u.panels / strips;
  const bool couples = strip < 0;
  if (couples && panel >= u.panel_of_strip(strip)) return;

  float4* first = u.y(0, matrix, strip, panel) + piece * WARPGROUP;
  const long long split_stride = u.y(1, 0, 0, 0) - u.y(0, 0, 0, 0);
  float4 sum = *first;
#pragma unroll 8
  for (int split = 1; split < u.splits; split++) sum = add(sum, first[split * split_stride]);

  if (couples) {
    constexpr float SCALE = T_SCALE / (MODE::V_SCALE * MODE::V_SCALE);
    unsigned* packed = u.coupling(matrix, panel, u.panel_of_strip(strip));
    store_packed<fp16x3>(packed, 8 * piece + lane_row(), lane_column(), sum.x * SCALE, sum.z * SCALE);
    store_packed<fp16x3>(packed, 8 * piece + lane_row() + 1, lane_column(), sum.y * SCALE, sum.w * SCALE);
  } else {
    *first = sum;
  }
}
