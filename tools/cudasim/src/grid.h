// The threads of a launch, as fibers.
#pragma once
#include <string>
#include <vector>

#include "cudasim/machine.h"
#include "driver.h"

namespace cudasim {

struct Launch {
  std::string name;
  const Entry* entry;
  dim3 grid, block;
  unsigned shared_bytes, cluster_size;
  bool cooperative;
};

Result run_grid(const Launch& launch, void* const* arguments);

constexpr int BARRIERS = 16;

// Sets of lanes are bit masks.
struct Warp {
  unsigned alive, ready, polling, meeting;
  unsigned at_barrier[BARRIERS];
  void* operands[32];
  Combine combine[32];
  unsigned mask[32];
  struct Thread* threads;
};

struct Barrier {
  int arrived, expected, votes, last_votes;
};

struct Cluster {
  int alive, arrived;
  unsigned generation;
};

struct Block {
  Warp* warps;
  int warp_count, alive;
  Barrier barriers[BARRIERS];
  Cluster* cluster;
};

struct PendingCopy {
  void* to;
  int bytes, group;
  unsigned char data[16];
};

struct Thread : Place {
  void* stack_pointer;
  Warp* warp;
  Block* home;
  unsigned cluster_arrivals;
  int copy_group;
  std::vector<PendingCopy> copies;
};

inline Thread& self() { return *const_cast<Thread*>(static_cast<const Thread*>(here)); }

// Gives up the processor until the thread's bit is set in its warp's `ready`.
void suspend();
// Takes the running thread out of every barrier and meeting.
void retire();
// Abandons the launch from one of its threads.
[[noreturn]] void abandon();

// Each resident block has a slot of shared memory, which ends in a guard.
constexpr size_t SHARED_SLOT = 256 << 10;
unsigned char* claim_shared(size_t slot, unsigned bytes);
// Poisons a finished block's shared memory, and says whether the red zones around it were intact.
bool release_shared(unsigned char* shared, unsigned bytes);

// While one of these lives, bad accesses by this thread become faults of the launch.
struct FaultHandler {
  explicit FaultHandler(const Launch& launch);
  ~FaultHandler();
};
// Prints the kernel's source lines that the frames from this one up have reached.
void print_frames(void* instruction, void* const* frame);

}  // namespace cudasim
