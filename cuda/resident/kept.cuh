// Where a matrix's packed panels are kept in global memory, and how one square of them gets to shared memory.
//
// -D parameters (see resident_update.cu): MODE.
#pragma once
#include "ptx/cluster.cuh"
#include "resident/square.cuh"

constexpr int SQUARE_WORDS = SIDE / CHUNK_ROWS * CHUNK_WORDS;  // of V

// Panel p is a T, and then the squares of its V from square p down.
struct KeptPanels {
  const unsigned* words;
  int squares;  // of the matrix, from top to bottom

  __device__ __forceinline__ KeptPanels(PackedPanel first, long long matrix, int m) : words(first.t(matrix)), squares((m + SIDE - 1) / SIDE) {}

  __device__ __forceinline__ const unsigned* t(long long panel) const {
    return words + panel * T_WORDS + (panel * squares - panel * (panel - 1) / 2) * SQUARE_WORDS;
  }
  __device__ __forceinline__ const unsigned* v(int panel, long long square) const { return t(panel) + T_WORDS + (square - panel) * SQUARE_WORDS; }

  // The words from a square of a panel's V to the next panel's square in the same rows.
  __device__ __forceinline__ long long to_next_panel(long long panel) const { return T_WORDS + (squares - panel - 1) * SQUARE_WORDS; }
};

// The copy engine brings a square of one or two terms in up to SQUARE_COPIES parts, each one term of one chunk.
constexpr int SQUARE_COPIES = 4;

// Starts one of those copies. `filled` counts an arrival for each, and the bytes.
__device__ __forceinline__ void fetch_square(PackedSquare& place, const unsigned* from, int terms, int copy, MBarrier& filled) {
  constexpr int TERM_BYTES = TERM_WORDS * sizeof(unsigned);
  const int chunk = copy / 2, term = copy % 2;
  filled.arrive_expecting(term < terms ? TERM_BYTES : 0);
  if (term < terms) bulk_copy(place.terms[term][chunk], from + (chunk * terms + term) * TERM_WORDS, TERM_BYTES, &filled);
}
