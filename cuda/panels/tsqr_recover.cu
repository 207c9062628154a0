// tsqr, second half: the Householder form of a panel from its explicit Q and its R.
//
// Reflectors would give Q·S and S·R for some diagonal S of signs, and Q − S = V·U with U upper
// triangular. So V comes from an LU factorization without pivoting, which is stable because each
// sign is chosen against its pivot: the pivot's magnitude becomes 1 + |q|, and that is tau.
//
// Data: one block eliminates in the top square, in shared memory. Then each thread solves one of
// the other rows. A last kernel mends the reflectors whose whole tail came out as zero.
// Barriers: one a column in the elimination; others surround the loads and stores of whole rows.
// Limits: the top square fits in shared memory.
#include "lib/panel.cuh"
#include "lib/shared_matrix.cuh"

struct Recovery {
  Panel panel;     // holds Q
  Batch<real> r;   // the tree's R
  Batch<real> u;   // U, with the reciprocals of its diagonal
  int* has_tail;   // [matrix][column]
};

extern "C" __global__ void tsqr_eliminate(Recovery p) {
  const long long matrix = blockIdx.x;
  const int width = p.panel.width;
  const SharedMatrix q{width, width};
  int* has_tail = q.notes;
  for (int j = threadIdx.x; j < width; j += blockDim.x) has_tail[j] = false;
  q.load(p.panel.h.row(matrix, 0), p.panel.h.row_stride);

  // Zero rows at the bottom of R leave their columns of Q arbitrary. They need no reflector.
  int needed = width;
  for (; needed > 0; needed--) {
    bool nonzero = false;
    for (int j = threadIdx.x; j < width; j += blockDim.x) nonzero |= p.r(matrix, needed - 1, j) != 0;
    if (__syncthreads_or(nonzero)) break;
  }

  // LAPACK makes R's diagonal negative where the pivot is zero.
  const auto sign = [&](int j) { return -copysign(real(1), q(j, j) != 0 ? q(j, j) : p.r(matrix, j, j)); };
  const auto reciprocal = [&](int j) { return j < needed ? 1 / (q(j, j) - sign(j)) : 0; };
  for (int j = 0, next = 1; next < width; j++, next++) {
    const real factor = reciprocal(j);
    each_entry_of(width - next, width - next, [&](int i, int k) { q(next + i, next + k) -= q(next + i, j) * factor * q(j, next + k); });
    __syncthreads();
  }

  each_entry_of(width, width, [&](int i, int j) {
    const real entry = i > j ? q(i, j) * reciprocal(j) : sign(i) * p.r(matrix, i, j);
    p.panel.h(matrix, i, j) = entry;
    p.u(matrix, i, j) = i == j ? reciprocal(j) : q(i, j);
    if (i == j) p.panel.tau(matrix, 0, j) = 1 + fabs(q(j, j));
    if (i > j && entry != 0) atomicOr(has_tail + j, true);
  });
  __syncthreads();
  for (int j = threadIdx.x; j < width; j += blockDim.x) p.has_tail[matrix * width + j] = has_tail[j];
}

// V = Q·U⁻¹ below the top square.
extern "C" __global__ void tsqr_solve(Recovery p) {
  const int width = p.panel.width, strips = (p.panel.rows - width - 1) / blockDim.x + 1, mine = threadIdx.x;
  const int first = width + blockIdx.x % strips * blockDim.x;
  const long long matrix = blockIdx.x / strips;
  const SharedMatrix strip{min(int(blockDim.x), p.panel.rows - first), width};
  strip.load(p.panel.h.row(matrix, first), p.panel.h.row_stride);
  for (int j = 0; j < width && mine < strip.rows; j++) {
    real entry = strip(mine, j);
    for (int l = 0; l < j; l++) entry = fma(-strip(mine, l), p.u(matrix, l, j), entry);
    strip(mine, j) = entry * p.u(matrix, j, j);
  }
  __syncthreads();
  int* has_tail = p.has_tail + matrix * width;
  each_entry_of(strip.rows, width, [&](int i, int j) {
    p.panel.h(matrix, first + i, j) = strip(i, j);
    if (strip(i, j) != 0 && !has_tail[j]) has_tail[j] = true;  // all writers write the same
  });
}

// Without a tail, the reflector only negates a row of R. LAPACK does neither, and has tau = 0.
extern "C" __global__ void tsqr_mend(Recovery p) {
  const long long matrix = blockIdx.x;
  each_entry_of(p.panel.width, p.panel.width, [&](int i, int j) {
    if (i > j || p.has_tail[matrix * p.panel.width + i]) return;
    p.panel.h(matrix, i, j) = 0 - p.panel.h(matrix, i, j);
    if (i == j) p.panel.tau(matrix, 0, j) = 0;
  });
}
