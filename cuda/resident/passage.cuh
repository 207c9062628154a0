// Moves a square between global memory and a warpgroup's registers, by way of shared memory.
//
// Global memory then sees whole rows, and many squares can be in flight at once. Plain loads would each wait for room
// in what is left of the L1 cache.
//
// -D parameters (see resident_update.cu): FORMS_Q.
#pragma once
#include "lib/scaling.cuh"
#include "ptx/async_copy.cuh"
#include "resident/square.cuh"

// A square on its way. Runs of 8 entries change places within a row, so that the four rows which the lanes read together
// lie in different banks. Padding would do that too, but copies into padded rows are slower.
struct alignas(128) StagedSquare {
  float entries[SIDE * SIDE];

  __device__ __forceinline__ float* at(unsigned i, unsigned j) { return entries + i * SIDE + (j ^ i / 2 % 4 * 8); }

  // The lane's two columns in its first row. Those in any other of its rows lie whole rows further on.
  __device__ __forceinline__ float2* lane_start() { return reinterpret_cast<float2*>(at(lane_row(), lane_column())); }
  static constexpr int ROW_PAIRS = SIDE / 2;

  __device__ __forceinline__ Square read() {
    const float2* pairs = lane_start();
    Square c;
#pragma unroll
    for (int i = 0; i < 2 * PIECES; i++) {
      const int piece = i / 2, odd = i % 2;
      const float2 columns = pairs[(8 * piece + odd) * ROW_PAIRS];
      c.at[piece][odd] = columns.x;
      c.at[piece][2 + odd] = columns.y;
    }
    return c;
  }

  __device__ __forceinline__ void write(const Square& c) {
    float2* pairs = lane_start();
#pragma unroll
    for (int i = 0; i < 2 * PIECES; i++) {
      const int piece = i / 2, odd = i % 2;
      pairs[(8 * piece + odd) * ROW_PAIRS] = make_float2(c.at[piece][odd], c.at[piece][2 + odd]);
    }
  }
};

// A square in global memory, which MOVERS adjacent threads copy to or from shared memory.
// Its rows are ALIGNED if they start and end on 16 bytes.
template <int MOVERS> struct Passage {
  float* corner;
  long long row_stride;
  int rows, columns;  // those that the matrix has from the corner on, which may be any number

  // Starts the copies. Whatever lies outside the matrix comes as zeros.
  template <bool ALIGNED> __device__ __forceinline__ void fetch(StagedSquare& staged) const {
    each_run<ALIGNED ? 4 : 1>(staged, [](auto* to, auto* from, bool has) { copy_async<sizeof(*to)>(to, from, has); });
  }

  template <bool ALIGNED> __device__ __forceinline__ void flush(StagedSquare& staged) const {
    each_run<ALIGNED ? 4 : 1>(staged, [](auto* from, auto* to, bool has) {
      const auto run = *from;
      if (has) *to = run;
    });
  }

  // Calls f(in shared memory, in global memory, whether the matrix has it) on each run of entries that this thread moves.
  // The movers cover a tile of the square at a time. Every 8 rows the staged layout repeats.
  template <int ENTRIES, class F> __device__ __forceinline__ void each_run(StagedSquare& staged, F f) const {
    using Run = Vector<float, ENTRIES>;
    constexpr int TILE_COLUMNS = MOVERS * ENTRIES < SIDE ? MOVERS * ENTRIES : SIDE, TILE_ROWS = MOVERS * ENTRIES / TILE_COLUMNS;
    const unsigned first = fresh_thread_index() % MOVERS * ENTRIES;
    const int first_row = first / TILE_COLUMNS, first_column = first % TILE_COLUMNS;
    float* global = corner + first_row * row_stride + first_column;
#pragma unroll(TILE_ROWS == 8 ? PIECES : 2)
    for (int top = 0; top < SIDE; top += 8)
#pragma unroll
      for (int below = 0; below < 8; below += TILE_ROWS) {
        const int i = first_row + below;
#pragma unroll
        for (int right = 0; right < SIDE; right += TILE_COLUMNS) {
          const int j = first_column + right;
          f(reinterpret_cast<Run*>(staged.at(i, j) + top * SIDE), reinterpret_cast<Run*>(global + right), top + i < rows && j < columns);
        }
        global += TILE_ROWS * row_stride;
      }
  }
};

// The columns that an update takes from a batch, or leaves there, as strips of SIDE. Their rows count from the matrix's top.
struct Strips {
  Batch<float> first;
  long long stride;  // from one strip to the next
  int rows, columns;

  template <int MOVERS> __device__ __forceinline__ Passage<MOVERS> passage(long long matrix, int strip, int square) const {
    return {first.row(matrix, square * SIDE) + strip * stride, first.row_stride, rows - square * SIDE, columns - strip * SIDE};
  }
};

constexpr int Q_EXPONENT = 13;  // every column of Q has norm 1, and so the same scale

// The powers of two by which the lane's two columns are held (lib/scaling.cuh).
struct ColumnScales {
  int exponents[2] = {Q_EXPONENT, Q_EXPONENT};

  // Reads what an earlier kernel measured, for the strip that starts at `column`.
  __device__ __forceinline__ void load(const Scales& scales, long long matrix, int column) {
#pragma unroll
    for (int k = 0; k < 2; k++) exponents[k] = scales.exponent(matrix, min(column + lane_column() + k, scales.columns - 1));
  }

  __device__ __forceinline__ void up(Square& c) const { multiply(c, 1); }

  // Finished entries leave in their own units: the rows of R, whose overflow goes into the matrix's status, or all of Q.
  __device__ __forceinline__ void down(Square& c, const Scales& scales, long long matrix) const {
    multiply(c, -1);
    if (FORMS_Q) return;
    int peak = 0;
    each_entry([&](int piece, int e) { peak = max(peak, magnitude_key(c.at[piece][e])); });
    if (!is_finite_key(peak)) atomicOr(scales.status + matrix, STATUS_OVERFLOW);
  }

  // A power of two beyond float32's range, which is rare, takes two factors: first the excess, in a turn of its own.
  __device__ __forceinline__ void multiply(Square& c, int sign) const {
    int within[2], beyond[2];
#pragma unroll
    for (int k = 0; k < 2; k++) {
      within[k] = min(max(sign * exponents[k], 1 - EXPONENT_BIAS), EXPONENT_BIAS);
      beyond[k] = sign * exponents[k] - within[k];
    }
#pragma unroll 1
    for (int left = __any_sync(ALL_LANES, beyond[0] != 0 || beyond[1] != 0) ? 2 : 1; left > 0; left--) {
      const float factors[2] = {power_of_two(left == 2 ? beyond[0] : within[0]), power_of_two(left == 2 ? beyond[1] : within[1])};
      each_entry([&](int piece, int e) { c.at[piece][e] *= factors[e / 2]; });
    }
  }
};
