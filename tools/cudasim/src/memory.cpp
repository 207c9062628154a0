// Device and pinned memory. An allocation starts poisoned, and lies between red zones and guard pages.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "driver.h"

namespace cudasim {
namespace {

constexpr size_t PAGE = 4 << 10, CHUNK = 1 << 20, GUARD = 1 << 20, ALIGNMENT = 256, RED_ZONE = 256;

size_t round_up(size_t bytes, size_t multiple) { return (bytes + multiple - 1) / multiple * multiple; }

struct Allocation {
  unsigned char* mapping;
  size_t mapped, bytes;
  bool on_device;
};

std::map<unsigned char*, Allocation> allocations;
size_t used;

size_t capacity() {
  const char* bytes = std::getenv("CUDASIM_MEMORY");
  return bytes ? std::strtoull(bytes, nullptr, 10) : size_t(4) << 30;
}

// Like memset, but whole chunks are mapped instead, and so cost nothing unless they are used.
// Most of a workspace never is.
void fill(unsigned char* to, unsigned char byte, size_t bytes) {
  static const int poison = [] {
    const int file = memfd_create("poison", MFD_CLOEXEC);
    return write(file, std::vector(CHUNK, POISON).data(), CHUNK) == CHUNK ? file : -1;
  }();
  const size_t head = std::min(bytes, -reinterpret_cast<size_t>(to) % PAGE);
  std::memset(to, byte, head);
  for (to += head, bytes -= head; bytes >= CHUNK && (byte == 0 || byte == POISON); to += CHUNK, bytes -= CHUNK)
    if (mmap(to, CHUNK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | (byte ? 0 : MAP_ANONYMOUS), byte ? poison : -1, 0) == MAP_FAILED) break;
  std::memset(to, byte, bytes);
}

Result allocate(void** result, size_t bytes, bool on_device) {
  if (bytes == 0) return refuse(INVALID_VALUE, "an allocation of no bytes");
  if (bytes > capacity() || (on_device && used > capacity() - bytes)) return OUT_OF_MEMORY;
  const size_t padded = round_up(bytes, ALIGNMENT), open = round_up(RED_ZONE + padded, PAGE), mapped = open + 2 * GUARD;
  auto* mapping = static_cast<unsigned char*>(mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (mapping == MAP_FAILED || mprotect(mapping + GUARD, open, PROT_READ | PROT_WRITE) != 0) return OUT_OF_MEMORY;
  fill(mapping + GUARD, POISON, open);
  unsigned char* data = mapping + GUARD + open - padded;
  allocations[data] = {mapping, mapped, bytes, on_device};
  used += on_device ? bytes : 0;
  *result = data;
  return SUCCESS;
}

Result release(void* p) {
  const auto found = allocations.find(static_cast<unsigned char*>(p));
  if (found == allocations.end()) return refuse(INVALID_VALUE, "%p is freed but not allocated", p);
  munmap(found->second.mapping, found->second.mapped);
  used -= found->second.on_device ? found->second.bytes : 0;
  allocations.erase(found);
  return SUCCESS;
}

Result copy(void* to, bool to_device, const void* from, bool from_device, size_t bytes, Stream* stream) {
  ENTER_DEVICE();
  return submit(stream, "copy", [=] {
    if ((to_device && !allocated(to, bytes)) || (from_device && !allocated(from, bytes)))
      return refuse(INVALID_VALUE, "a copy of %zu bytes from %p to %p is out of bounds", bytes, from, to);
    std::memmove(to, from, bytes);
    return SUCCESS;
  });
}

}  // namespace

bool poisoned(const unsigned char* from, const unsigned char* to) {
  return from == to || (*from == POISON && std::memcmp(from, from + 1, to - from - 1) == 0);
}

bool allocated(const void* p, size_t bytes) {
  auto* first = static_cast<unsigned char*>(const_cast<void*>(p));
  auto after = allocations.upper_bound(first);
  return bytes == 0 || (after != allocations.begin() && (--after, first + bytes <= after->first + after->second.bytes));
}

bool red_zones_intact() {
  bool intact = true;
  for (const auto& [data, allocation] : allocations) {
    unsigned char *end = data + allocation.bytes, *guard = data + round_up(allocation.bytes, ALIGNMENT);
    if (poisoned(data - RED_ZONE, data) && poisoned(end, guard)) continue;
    refuse(LAUNCH_FAILED, "a write just outside the %zu bytes at %p", allocation.bytes, data);
    std::fill(data - RED_ZONE, data, POISON);
    std::fill(end, guard, POISON);
    intact = false;
  }
  return intact;
}

API Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  ENTER_DEVICE();
  *total = capacity();
  *free = *total - std::min(used, *total);
  return SUCCESS;
}

API Result cuMemAlloc_v2(void** p, size_t bytes) {
  ENTER_DEVICE();
  if (Result result = check_beside_captures(__func__)) return result;
  return allocate(p, bytes, true);
}

API Result cuMemHostAlloc(void** p, size_t bytes, unsigned) {
  ENTER_DEVICE();
  return allocate(p, bytes, false);
}

API Result cuMemFree_v2(void* p) {
  ENTER_DEVICE();
  if (Result result = check_beside_captures(__func__)) return result;
  return release(p);
}

API Result cuMemFreeHost(void* p) { return cuMemFree_v2(p); }

API Result cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) { return copy(to, true, from, false, bytes, stream); }
API Result cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) { return copy(to, false, from, true, bytes, stream); }
API Result cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, Stream* stream) { return copy(to, true, from, true, bytes, stream); }

API Result cuMemsetD8Async(void* to, unsigned char byte, size_t bytes, Stream* stream) {
  ENTER_DEVICE();
  return submit(stream, "fill", [=] {
    if (!allocated(to, bytes)) return refuse(INVALID_VALUE, "a fill of %zu bytes at %p is out of bounds", bytes, to);
    fill(static_cast<unsigned char*>(to), byte, bytes);
    return SUCCESS;
  });
}

}  // namespace cudasim
