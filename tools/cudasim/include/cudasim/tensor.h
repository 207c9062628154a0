// The tensor cores' instructions, with the fragment layouts of the PTX ISA.
#pragma once

#pragma GCC visibility push(default)
namespace cudasim {

enum class Format { float16, bfloat16, tensor_float32 };

// Rounding to nearest: ties go to even in the 16-bit formats, and away from zero in TF32.
unsigned short to_float16(float x);
unsigned short to_bfloat16(float x);
unsigned to_tensor_float32(float x);
float from_float16(unsigned short bits);
float from_bfloat16(unsigned short bits);

// mma.m16n8k16 in the 16-bit formats and mma.m16n8k8 in TF32. The sum is cut toward zero.
void mma(Format format, float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1);
// mma.m16n8k4 in float64.
void mma(double (&d)[4], double a0, double a1, double b);

// ldmatrix and stmatrix of 1, 2 or 4 matrices.
void load_matrices(unsigned* words, int count, bool transpose, const void* row);
void store_matrices(const unsigned* words, int count, bool transpose, void* row);

}  // namespace cudasim
#pragma GCC visibility pop
