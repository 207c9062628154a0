// Shared memory, and asynchronous copies into it.
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "grid.h"

namespace cudasim {
namespace {

constexpr size_t USABLE = SHARED_PER_SM + (4 << 10), SHARED_ALIGNMENT = 128, SHARED_RED_ZONE = 1 << 10;

unsigned char* const arena =
    static_cast<unsigned char*>(mmap(nullptr, SHARED_SLOT * PROCESSORS * BLOCKS_PER_SM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

size_t padded(size_t bytes) { return (bytes + SHARED_ALIGNMENT - 1) / SHARED_ALIGNMENT * SHARED_ALIGNMENT; }

}  // namespace

unsigned char* claim_shared(size_t slot, unsigned bytes) {
  static size_t opened;
  for (; opened <= slot; opened++) mprotect(arena + opened * SHARED_SLOT, USABLE, PROT_READ | PROT_WRITE);
  unsigned char* shared = arena + slot * SHARED_SLOT + USABLE - padded(bytes);
  std::memset(shared - SHARED_RED_ZONE, POISON, SHARED_RED_ZONE + padded(bytes));
  return shared;
}

bool release_shared(unsigned char* shared, unsigned bytes) {
  std::memset(shared, POISON, bytes);
  return poisoned(shared - SHARED_RED_ZONE, shared) && poisoned(shared + bytes, shared + padded(bytes));
}

unsigned shared_address(const void* p) {
  const size_t offset = static_cast<const unsigned char*>(p) - arena;
  if (offset >= SHARED_SLOT * PROCESSORS * BLOCKS_PER_SM) fault("%p is not in dynamic shared memory", p);
  return offset;
}

void* shared_pointer(unsigned address) { return arena + address; }

void* peer_pointer(const void* p, unsigned rank) {
  if (rank >= here->cluster_size) fault("no block of rank %u in a cluster of %u", rank, here->cluster_size);
  const size_t first_slot = shared_address(here->shared) / SHARED_SLOT - here->cluster_rank;
  return arena + (first_slot + rank) * SHARED_SLOT + shared_address(p) % SHARED_SLOT;
}

void copy_async(void* to, const void* from, int bytes) {
  if ((shared_address(to) | reinterpret_cast<uintptr_t>(from)) % bytes) fault("misaligned asynchronous copy of %d bytes from %p to %p", bytes, from, to);
  PendingCopy copy{to, bytes, self().copy_group, {}};
  if (from) std::memcpy(copy.data, from, bytes);
  std::memset(to, POISON, bytes);
  self().copies.push_back(copy);
}

void commit_copies() { self().copy_group++; }

void await_copies(int pending_groups) {
  auto& copies = self().copies;
  auto copy = copies.begin();
  for (; copy != copies.end() && copy->group < self().copy_group - pending_groups; ++copy) std::memcpy(copy->to, copy->data, copy->bytes);
  copies.erase(copies.begin(), copy);
}

}  // namespace cudasim
