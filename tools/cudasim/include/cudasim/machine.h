// What the simulator offers to a running kernel. The twins under ptx/ are written with these.
//
// Threads are fibers on one processor. A thread runs until it calls one of the waiting functions
// here, so plain loads and stores are atomic and sequentially consistent.
#pragma once

struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x = 1, y = 1, z = 1;
};

#pragma GCC visibility push(default)
namespace cudasim {

// Where the running thread is.
struct Place {
  uint3 thread, block;
  dim3 block_size, grid_size;
  unsigned lane;
  unsigned cluster_index, cluster_rank, cluster_size;
  unsigned char* shared;
  unsigned shared_bytes;
};
extern const Place* here;

// Ends the launch with an error that names the thread and the source line.
[[noreturn]] void fault(const char* format, ...) __attribute__((format(printf, 1, 2)));

// Lets the other threads run. Every spin-wait must call it.
void yield();
void note_progress();
template <class Condition> inline void wait_until(Condition holds) {
  while (!holds()) yield();
  note_progress();
}

// Waits for the live lanes of `mask`. The last to arrive calls `combine` once, with every lane's
// operands (null for a lane that takes no part), and then all go on.
using Combine = void (*)(void* const* lanes);
void meet(unsigned mask, void* operands, Combine combine);
unsigned long long shuffle(unsigned mask, unsigned long long value, unsigned source_lane);
unsigned ballot(unsigned mask, bool vote);

// Barrier `id` (0 to 15) of the block, for `threads` threads; zero means all that are alive.
// barrier_sync returns the number of true votes.
int barrier_sync(int id, int threads, bool vote = false);
void barrier_arrive(int id, int threads);

// The two halves of the cluster's barrier.
void cluster_arrive();
void cluster_wait();

// Shared memory by 32-bit address, and the same place in another block of the cluster.
unsigned shared_address(const void* p);
void* shared_pointer(unsigned address);
void* peer_pointer(const void* p, unsigned rank);

// Copies of at most 16 bytes. The target holds NaN until the copy is awaited; a null source gives zeros.
void copy_async(void* to, const void* from, int bytes);
void commit_copies();
void await_copies(int pending_groups);

// How the driver calls a kernel.
struct Entry {
  void (*call)(void* const* arguments);
  const unsigned* argument_sizes;  // ends with zero
  unsigned most_threads, cluster_size;
};

}  // namespace cudasim
#pragma GCC visibility pop
