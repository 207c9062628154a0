// A reader's own panel: every thread makes the same reflector, then applies it to one column.
#include "lib/panel.cuh"
#include "lib/reflector.cuh"

extern "C" __global__ void custom_panel(Panel panel) {
  const auto a = [&](int i, int j) -> real& { return panel.h(blockIdx.x, i, j); };
  for (int j = 0; j < panel.width; j++) {
    real square = 0;
    for (int i = j + 1; i < panel.rows; i++) square += a(i, j) * a(i, j);
    const Reflector<real> r = make_reflector(a(j, j), square);
    __syncthreads();
    for (int i = j + 1 + threadIdx.x; i < panel.rows; i += blockDim.x) a(i, j) *= r.scale;
    if (threadIdx.x == 0) a(j, j) = r.beta, panel.tau(blockIdx.x, 0, j) = r.tau;
    __syncthreads();
    if (const int k = j + 1 + threadIdx.x; k < panel.width) {
      real w = a(j, k);
      for (int i = j + 1; i < panel.rows; i++) w += a(i, j) * a(i, k);
      a(j, k) -= r.tau * w;
      for (int i = j + 1; i < panel.rows; i++) a(i, k) -= r.tau * w * a(i, j);
    }
    __syncthreads();
  }
}
