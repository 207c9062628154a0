// A counter-based generator: draw number i is a hash of the stream and i, so any thread can make
// any draw. qrlib/matgen/random.go is its twin.
#pragma once

constexpr double PI = 3.14159265358979323846;

struct RandomStream {
  unsigned long long key;

  // The output function of SplitMix64.
  __device__ unsigned long long at(long long i) const {
    unsigned long long x = key + (i + 1ull) * 0x9e3779b97f4a7c15ull;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
  }

  __device__ RandomStream child(long long i) const { return {at(i)}; }

  __device__ double sign(long long i) const { return at(i) & 1 ? -1 : 1; }

  // The Box–Muller transform of the two halves of one draw.
  __device__ double gaussian(long long i) const {
    const unsigned long long x = at(i);
    const double radius = (unsigned(x >> 32) + 0.5) * 0x1p-32, turn = (unsigned(x) + 0.5) * 0x1p-32;
    return sqrt(-2 * log(radius)) * cos(2 * PI * turn);
  }

  // Maps [0, n) one to one onto itself. It scrambles the integers under the next power of two, and
  // repeats that until the result is in range.
  __device__ unsigned long long permute(unsigned long long x, int n) const {
    const int width = 32 - __clz(n - 1);
    do {
      for (int round = 0; round < 3; round++) {
        const unsigned long long round_key = at(round);
        x = (x * (round_key | 1) + (round_key >> 32)) & ((1ull << width) - 1);
        x ^= x >> (width / 2 + 1);
      }
    } while (x >= unsigned(n));
    return x;
  }

  // Entry (i, l) of an orthogonal matrix of order n: the cosine transform of type IV, its rows and
  // columns in random order with random signs.
  __device__ double basis(int i, int l, int n) const {
    const unsigned long long phase = (2 * child(0).permute(i, n) + 1) * (2 * child(1).permute(l, n) + 1) % (8ull * n);
    return child(2).sign(i) * child(3).sign(l) * sqrt(2.0 / n) * cos(PI * phase / (4.0 * n));
  }
};
