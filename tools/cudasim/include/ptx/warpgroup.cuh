// The twin of cuda/ptx/warpgroup.cuh. Each warp takes its own 16 rows, and a product is finished at once.
#pragma once
#include "cudasim/tensor.h"
#include "ptx/basic.cuh"

constexpr int WARPGROUP = 128;

inline void warpgroup_sync() { cudasim::barrier_sync(1 + threadIdx.x / WARPGROUP, WARPGROUP); }

template <int KEPT> inline void release_registers() {}
template <int WANTED> inline void claim_registers() {}

inline void begin_products() {}

struct RightOperand {
  const char* start;

  static RightOperand at(const void* b) { return {static_cast<const char*>(b)}; }
  RightOperand after(int bytes) const { return {start + bytes}; }
};

template <bool BY_ROWS, int INNER_BYTES, int OUTER_BYTES>
inline void start_product(float (&d)[8][4], const unsigned (&a)[4], RightOperand b, bool adds) {
  const auto entry = [&](int k, int j) {
    const char* block = b.start + k / 8 * INNER_BYTES + j / 8 * OUTER_BYTES;
    unsigned short bits;
    memcpy(&bits, block + 2 * (BY_ROWS ? k % 8 * 8 + j % 8 : j % 8 * 8 + k % 8), sizeof bits);
    return unsigned(bits);
  };
  const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  for (int piece = 0; piece < 8; piece++) {
    const auto word = [&](int k) { return entry(k, 8 * piece + g) | entry(k + 1, 8 * piece + g) << 16; };
    for (float& x : d[piece]) x = adds ? x : 0;
    cudasim::mma(cudasim::Format::float16, d[piece], a, word(2 * t), word(2 * t + 8));
  }
}

inline void await_products(float (&)[8][4]) {}
