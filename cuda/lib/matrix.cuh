// The view of a batch that kernels take as an argument, and the status of a matrix.
#pragma once

// The element type of the matrices: float, or double when compiled with -DREAL=double.
#ifndef REAL
#define REAL float
#endif
using real = REAL;

// A batch of row-major matrices. Strides count elements.
template <class T> struct Batch {
  T* data;
  long long matrix_stride, row_stride;

  __device__ __forceinline__ T* row(long long matrix, long long i) const { return data + matrix * matrix_stride + i * row_stride; }
  __device__ __forceinline__ T& operator()(long long matrix, long long i, long long j) const { return row(matrix, i)[j]; }
};

// Bit flags, as in package schedule.
constexpr int STATUS_NOT_FINITE = 1, STATUS_OVERFLOW = 2;

// N adjacent elements that move in one instruction.
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
  T at[N];
};
