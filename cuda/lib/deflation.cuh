// The flag by which kernels skip a matrix that deflation has stopped.
#pragma once

// corners[matrix] is the column at which the matrix stopped, or zero. Each test (deflate.cu) renews it.
// It needs no reset between runs: a step that precedes the first test also precedes every corner.
struct Stopped {
  int* corners;  // null when deflation is off
  int column;    // where the step that asks begins

  __device__ __forceinline__ bool operator()(long long matrix) const { return corners && corners[matrix] > 0 && corners[matrix] <= column; }
};
