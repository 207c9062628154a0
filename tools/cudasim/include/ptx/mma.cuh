// The twin of cuda/ptx/mma.cuh.
#pragma once
#include "cudasim/tensor.h"
#include "ptx/basic.cuh"

struct Float16 {
  static unsigned pack(float first, float second) { return cudasim::to_float16(first) | unsigned(cudasim::to_float16(second)) << 16; }
  static float2 unpack(unsigned word) { return {cudasim::from_float16(word), cudasim::from_float16(word >> 16)}; }
  static void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) { cudasim::mma(cudasim::Format::float16, d, a, b0, b1); }
};

struct BFloat16 {
  static unsigned pack(float first, float second) { return cudasim::to_bfloat16(first) | unsigned(cudasim::to_bfloat16(second)) << 16; }
  static float2 unpack(unsigned word) { return {__uint_as_float(word << 16), __uint_as_float(word & 0xffff0000u)}; }
  static void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) { cudasim::mma(cudasim::Format::bfloat16, d, a, b0, b1); }
};

struct TensorFloat32 {
  static unsigned round(float x) { return cudasim::to_tensor_float32(x); }
  static void mma(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) { cudasim::mma(cudasim::Format::tensor_float32, d, a, b0, b1); }
};

inline void mma_float64(double (&d)[4], double a0, double a1, double b) { cudasim::mma(d, a0, a1, b); }

template <bool TRANSPOSE> inline void load_matrices(unsigned (&word)[4], const void* row) { cudasim::load_matrices(word, 4, TRANSPOSE, row); }
