// Packs one panel's reflectors, and the transpose of their T, so that sweep.cu can form Q from them.
//
// A group of blocks streams V from H once: it packs the rows as they pass, and adds up VᵀV
// (cholesky/gram.cuh, which has the barriers). The first block then inverts that for T.
// grid.y counts the panels, which do not depend on one another.
//
// -D parameters: WIDTH, RUN, MODE, BLOCKS_PER_SM and SKIPS_L1, as in cholesky/cholesky_panel.cu.
#include "cholesky/gram.cuh"
#include "lib/packed.cuh"
#include "q/t_factor.cuh"

static_assert(WIDTH == PACKED_WIDTH, "a sweep takes panels of one width");

struct Shared {
  union alignas(16) {
    GramMemory gram;
    Square t;
  };
  bool identity[WIDTH];
};

// Panel k follows panel k−1 in `packed`, and has WIDTH rows fewer. A group of several blocks takes one panel a launch.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    pack_reflectors(Batch<float> h, Batch<float> tau, PackedPanel packed, GroupMemory memory, int m, int reflectors) {
  Shared& shared = *shared_memory<Shared>();
  const long long k = blockIdx.y, chunks = (m + WIDTH - 1) / WIDTH * (WIDTH / CHUNK_ROWS);
  packed.words += k * T_WORDS + (k * chunks - k * (k - 1) / 2 * (WIDTH / CHUNK_ROWS)) * CHUNK_WORDS;
  const int first = k * WIDTH;
  BlockGroup group(memory, m - first);
  const long long matrix = group.index;
  const PanelView panel{&h(matrix, first, first), h.row_stride, min(WIDTH, reflectors - first)};

  const auto pack = [&](Row* rows, int row) {
    const int i = threadIdx.x / 4;
    float* entries = rows[i] + panel.shift(i);
    if (row == 0) {  // V has ones and zeros where H has R
      for (int j = i + threadIdx.x % 4; j < panel.width; j += 4) entries[j] = j == i;
      __syncthreads();
    }
#pragma unroll
    for (int j = threadIdx.x % 4 * 2; j < WIDTH; j += 8)
      store_packed<MODE>(packed.v(matrix), row + i, j, entries[j] * MODE::V_SCALE, entries[j + 1] * MODE::V_SCALE);
  };
  double g[UPPER_CELLS];
  Gram gram(panel, group, shared.gram);
  gram.add_chunks(pack);
  gram.finish(g);
  group.sum(g);
  if (group.rank > 0) return;

  Square& t = shared.t;
  each_upper([&](int i, int j, int cell) {
    t[i][j] = g[cell];
    if (i != j) return;
    const double tau_j = j < panel.width ? tau(matrix, 0, first + j) : 0;
    t[j][j] = refined_reciprocal(tau_j), shared.identity[j] = tau_j == 0;
  });
  __syncthreads();
  invert_t(t, shared.identity);
  each_pair(0, 1, [&](int i, int j) {
    store_packed<fp16x3>(packed.t(matrix), i, j, t_entry(t, shared.identity, j, i) * T_SCALE, t_entry(t, shared.identity, j + 1, i) * T_SCALE);
  });
}
