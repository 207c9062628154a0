// The indexing of kernels that give one thread to each entry of a batch.
#pragma once

// The entry of a batch of rows×columns matrices that this thread has, counting row by row along
// grid.x. The last block's spare threads get a matrix beyond the batch.
struct ThreadEntry {
  long long index, matrix;
  int i, j;

  __device__ ThreadEntry(int rows, int columns) {
    index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    const long long row = index / columns;
    matrix = row / rows;
    i = row - matrix * rows;
    j = index - row * columns;
  }
};
