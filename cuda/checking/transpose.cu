// Carries matrices to and from the column-major layout of the peers that a benchmark times. It
// runs outside the timing, so it is as plain as can be.
//
// Data:     one thread writes one entry.
// Barriers: none.
// Limits:   the output is packed, and a launch makes fewer than 2^31 blocks of entries.
#include "lib/entries.cuh"
#include "lib/matrix.cuh"

// Entry (i, j) of each rows×columns output is entry (j, i) of its input, or zero under the
// diagonal if `upper` is set.
extern "C" __global__ void transpose(int count, int rows, int columns, bool upper, Batch<real> in, real* out) {
  const ThreadEntry at(rows, columns);
  if (at.matrix < count) out[at.index] = upper && at.i > at.j ? 0 : in(at.matrix, at.j, at.i);
}
