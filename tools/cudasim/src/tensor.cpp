// The tensor cores. With g = lane / 4 and t = lane % 4, a lane holds entries (g, 2t), (g, 2t+1),
// (g+8, 2t) and (g+8, 2t+1) of the 16×8 result.
#include "cudasim/tensor.h"

#include <immintrin.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "cudasim/machine.h"

namespace cudasim {

unsigned short to_float16(float x) { return _cvtss_sh(x, _MM_FROUND_TO_NEAREST_INT); }
float from_float16(unsigned short bits) { return _cvtsh_ss(bits); }
float from_bfloat16(unsigned short bits) { return std::bit_cast<float>(unsigned(bits) << 16); }

unsigned short to_bfloat16(float x) {
  const auto bits = std::bit_cast<unsigned>(x);
  return std::isnan(x) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

constexpr unsigned TF32_BITS = ~0x1fffu;

unsigned to_tensor_float32(float x) { return (std::isnan(x) ? 0x7fffffff : std::bit_cast<unsigned>(x) + 0x1000) & TF32_BITS; }

namespace {

template <class T> T& operands_of(void* const* lanes, int lane) {
  if (!lanes[lane]) fault("a tensor-core instruction needs all 32 lanes, and lane %d has exited", lane);
  return *static_cast<T*>(lanes[lane]);
}

float toward_zero(double x) {
  constexpr uint64_t DROPPED = (1 << 29) - 1;
  return float(std::bit_cast<double>(std::bit_cast<uint64_t>(x) & ~DROPPED));
}

struct Fragments {
  float* d;
  const unsigned* a;
  unsigned b[2];
};

template <Format FORMAT> double unpack(unsigned word, int half) {
  if (FORMAT == Format::tensor_float32) return std::bit_cast<float>(word & TF32_BITS);
  return FORMAT == Format::float16 ? from_float16(word >> 16 * half) : from_bfloat16(word >> 16 * half);
}

template <Format FORMAT> void multiply(void* const* lanes) {
  constexpr int PER_WORD = FORMAT == Format::tensor_float32 ? 1 : 2, K = 8 * PER_WORD;
  double a[16][K], b[K][8];
  for (int lane = 0; lane < 32; lane++) {
    const auto& mine = operands_of<Fragments>(lanes, lane);
    for (int half = 0; half < PER_WORD; half++) {
      const int g = lane / 4, k = lane % 4 * PER_WORD + half;
      for (int w = 0; w < 4; w++) a[g + w % 2 * 8][k + w / 2 * K / 2] = unpack<FORMAT>(mine.a[w], half);
      for (int w = 0; w < 2; w++) b[k + w * K / 2][g] = unpack<FORMAT>(mine.b[w], half);
    }
  }
  for (int i = 0; i < 16; i++) {
    double sum[8] = {};
    for (int k = 0; k < K; k++)
      for (int j = 0; j < 8; j++) sum[j] += a[i][k] * b[k][j];
    for (int j = 0; j < 8; j++) {
      float& d = operands_of<Fragments>(lanes, i % 8 * 4 + j / 2).d[i / 8 * 2 + j % 2];
      d = toward_zero(d + sum[j]);
    }
  }
}

struct WideFragments {
  double *d, a[2], b;
};

void multiply_wide(void* const* lanes) {
  const auto of = [&](int g, int t) -> auto& { return operands_of<WideFragments>(lanes, 4 * g + t); };
  for (int i = 0; i < 16; i++)
    for (int j = 0; j < 8; j++) {
      double& d = of(i % 8, j / 2).d[i / 8 * 2 + j % 2];
      for (int k = 0; k < 4; k++) d = std::fma(of(i % 8, k).a[i / 8], of(j, k).b, d);
    }
}

struct Transfer {
  unsigned* words;
  int count;
  bool transpose;
  void* row;
};

template <bool STORE> void transfer(void* const* lanes) {
  const auto of = [&](int lane) -> auto& { return operands_of<Transfer>(lanes, lane); };
  for (int matrix = 0; matrix < of(0).count; matrix++)
    for (int i = 0; i < 8; i++) {
      char* row = static_cast<char*>(of(8 * matrix + i).row);
      if (shared_address(row) % 16) fault("ldmatrix or stmatrix: the row of lane %d is not aligned to 16 bytes", 8 * matrix + i);
      for (int j = 0; j < 8; j++) {
        const int g = of(0).transpose ? j : i, column = of(0).transpose ? i : j;
        char* half = reinterpret_cast<char*>(of(4 * g + column / 2).words + matrix) + column % 2 * 2;
        std::memcpy(STORE ? row + 2 * j : half, STORE ? half : row + 2 * j, 2);
      }
    }
}

}  // namespace

void mma(Format format, float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  constexpr Combine BY_FORMAT[] = {multiply<Format::float16>, multiply<Format::bfloat16>, multiply<Format::tensor_float32>};
  Fragments mine{d, a, {b0, b1}};
  meet(~0u, &mine, BY_FORMAT[int(format)]);
}

void mma(double (&d)[4], double a0, double a1, double b) {
  WideFragments mine{d, {a0, a1}, b};
  meet(~0u, &mine, multiply_wide);
}

void load_matrices(unsigned* words, int count, bool transpose, const void* row) {
  Transfer mine{words, count, transpose, const_cast<void*>(row)};
  meet(~0u, &mine, transfer<false>);
}

void store_matrices(const unsigned* words, int count, bool transpose, void* row) {
  Transfer mine{const_cast<unsigned*>(words), count, transpose, row};
  meet(~0u, &mine, transfer<true>);
}

}  // namespace cudasim
