// What the parts of the stand-in driver share.
#pragma once
#include <cstddef>
#include <functional>
#include <mutex>

#define API extern "C" __attribute__((visibility("default")))

namespace cudasim {

// The driver's result codes.
enum Result {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  INVALID_DEVICE = 101,
  INVALID_IMAGE = 200,
  INVALID_CONTEXT = 201,
  NOT_FOUND = 500,
  LAUNCH_FAILED = 719,
  COOPERATIVE_LAUNCH_TOO_LARGE = 720,
  CAPTURE_UNSUPPORTED = 900,
  CAPTURE_UNJOINED = 904,
  GRAPH_UPDATE_FAILED = 910,
  INVALID_CLUSTER_SIZE = 912,
};

// The limits of an H100.
constexpr int PROCESSORS = 132, THREADS_PER_BLOCK = 1024, THREADS_PER_SM = 2048, BLOCKS_PER_SM = 32;
constexpr int SHARED_BY_DEFAULT = 48 << 10, SHARED_PER_BLOCK = 227 << 10, SHARED_PER_SM = 228 << 10, SHARED_RESERVED = 1 << 10;
constexpr int PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16;

// Fresh memory holds this byte, which makes NaN in every floating-point format.
constexpr unsigned char POISON = 0xff;

// Prints why a call fails, and returns the code.
Result refuse(Result code, const char* format, ...) __attribute__((format(printf, 2, 3)));

// One call runs at a time, on a thread whose context is current.
extern std::mutex device_mutex;
extern thread_local void* current_context;
#define ENTER_DEVICE()                        \
  std::lock_guard lock(cudasim::device_mutex); \
  if (!cudasim::current_context) return cudasim::refuse(cudasim::INVALID_CONTEXT, "%s: this thread has no current context", __func__)

// Runs work at once, or records it if the stream is being captured. `kind` tells graph updates apart.
struct Stream;
using Work = std::function<Result()>;
Result submit(Stream* stream, const char* kind, Work work);

// Refuses a call that allocates, frees or waits, if a strict capture is open and this thread is not relaxed.
Result check_beside_captures(const char* call);

// Whether the bytes lie within one allocation.
bool allocated(const void* p, size_t bytes);
// Whether nothing was written between the end of an allocation and its guard page. Repairs what was.
bool red_zones_intact();
// Whether the bytes hold POISON alone.
bool poisoned(const unsigned char* from, const unsigned char* to);

// The order in which lanes, warps, blocks and independent graph nodes take their turns.
enum class Order { forward, reverse, shuffle };
Order turn_order();
// One of 0 to count−1: the first, the last or a seeded random one.
size_t next_turn(size_t count);

}  // namespace cudasim
