// Householder QR of a matrix in a block's shared memory, at one barrier a column.
//
// Rows have an odd stride, so the 32 lanes that read down a column meet 32 different banks.
// A reflector is a multiple of its column's tail, and that tail is left unscaled until the matrix
// is written back. So no warp waits for another to make the reflector: each sums the tail's square
// along with its own dot products, and all reach the same one.
#pragma once
#include "lib/matrix.cuh"
#include "lib/rectangle.cuh"
#include "lib/reflector.cuh"
#include "lib/warp.cuh"
#include "ptx/async_copy.cuh"

// Its size is that of schedule.SharedMatrixBytes: the entries, and four numbers for each column.
struct SharedMatrix {
  const int rows, columns, stride = columns | 1;
  real* const entries = shared_memory<real>();
  Reflector<real>* const reflectors = reinterpret_cast<Reflector<real>*>(entries + rows * stride);
  int* const notes = reinterpret_cast<int*>(reflectors + columns);  // one for each column, for the kernel's own use

  __device__ __forceinline__ real& operator()(int i, int j) const { return entries[i * stride + j]; }

  // Reads the matrix from global memory, and ends with a barrier.
  __device__ __forceinline__ void load(const real* from, long long row_stride) const {
    each_entry_of(rows, columns, [&](int i, int j) { copy_async<sizeof(real)>(&(*this)(i, j), from + i * row_stride + j); });
    commit_copies();
    await_copies<0>();
    __syncthreads();
  }

  // Makes `count` reflectors, and applies them to all columns, AT_ONCE to a warp at a time.
  // The first warp goes through the motions even with no column left, to record the reflector.
  template <int AT_ONCE> __device__ __forceinline__ void factor(int count) const {
    for (int j = 0; j < count; j++) {
      for (int first = j + 1 + threadIdx.x / WARP * AT_ONCE; first < max(columns, j + 2); first += blockDim.x / WARP * AT_ONCE) reflect<AT_ONCE>(j, first);
      __syncthreads();
    }
  }

  // An entry of H, after factor(count).
  __device__ __forceinline__ real factored(int i, int j, int count) const {
    return i < j || j >= count ? (*this)(i, j) : i == j ? reflectors[j].beta : (*this)(i, j) * reflectors[j].scale;
  }

 private:
  // The warp applies reflector j to the columns from `first`. Lanes share the rows below the pivot.
  template <int AT_ONCE> __device__ __forceinline__ void reflect(int j, int first) const {
    const SharedMatrix& a = *this;
    const int lane = threadIdx.x % WARP;
    const auto column = [&](int c) { return min(first + c, columns - 1); };  // past the end, read the last again
    real square = 0, dot[AT_ONCE] = {}, top[AT_ONCE], w[AT_ONCE];
#pragma unroll 4
    for (int i = j + 1 + lane; i < rows; i += WARP) {
      const real tail = a(i, j);
      square = fma(tail, tail, square);
#pragma unroll
      for (int c = 0; c < AT_ONCE; c++) dot[c] = fma(tail, a(i, column(c)), dot[c]);
    }
#pragma unroll
    for (int c = 0; c < AT_ONCE; c++) top[c] = a(j, column(c));
    __syncwarp();  // all lanes have read the pivot's row before lane 0 changes it

    const Reflector<real> reflector = make_reflector(a(j, j), warp_sum(square));
#pragma unroll
    for (int c = 0; c < AT_ONCE; c++) w[c] = reflector.tau * fma(reflector.scale, warp_sum(dot[c]), top[c]);
    if (lane == 0 && first == j + 1) reflectors[j] = reflector;
#pragma unroll
    for (int c = 0; c < AT_ONCE; c++)
      if (lane == 0 && first + c < columns) a(j, first + c) = top[c] - w[c];

    for (int i = j + 1 + lane; i < rows; i += WARP) {
      const real v = reflector.scale * a(i, j);
      real entry[AT_ONCE];
#pragma unroll
      for (int c = 0; c < AT_ONCE; c++) entry[c] = a(i, column(c));
#pragma unroll
      for (int c = 0; c < AT_ONCE; c++)
        if (first + c < columns) a(i, first + c) = fma(-v, w[c], entry[c]);
    }
  }
};
