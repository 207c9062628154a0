// The scheduler. Blocks that may wait for one another are resident together; a warp keeps the
// processor until all its lanes wait.
#include "grid.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <utility>

// Saves the callee-saved registers on this stack and resumes the other.
extern "C" void cudasim_switch(void** save, void* resume);
asm(R"(
  .pushsection .text
  .hidden cudasim_switch
  cudasim_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace cudasim {

const Place* here;

namespace {

constexpr int SAVED_REGISTERS = 6;
// An odd number of cache lines, so that the tops of the stacks do not compete for one set.
constexpr size_t STACK_BYTES = (64 << 10) + 5 * 64;
// Rounds of spinning with no barrier passed, wait ended or thread finished that count as a deadlock.
constexpr int PATIENCE = 10000;

const Order order = turn_order();
void* scheduler;
bool abandoned;
int idle_rounds;
size_t unfinished;
const Entry* kernel;
void* const* kernel_arguments;

// Passes the processor to a ready lane of the warp.
inline void resume(Warp& warp, void** save) {
  int lane = std::countr_zero(warp.ready);
  if (order != Order::forward) {
    const int start = next_turn(32);
    lane = (start - std::countl_zero(std::rotl(warp.ready, 31 - start))) & 31;
  }
  warp.ready &= ~(1u << lane);
  here = &warp.threads[lane];
  cudasim_switch(save, warp.threads[lane].stack_pointer);
}

void thread_main() {
  kernel->call(kernel_arguments);
  retire();
  unfinished--;
  suspend();
}

void* fresh_stack(size_t index) {
  static char* const stacks = static_cast<char*>(
      mmap(nullptr, STACK_BYTES * PROCESSORS * THREADS_PER_SM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  void** top = reinterpret_cast<void**>(stacks + (index + 1) * STACK_BYTES);
  *--top = nullptr;
  *--top = reinterpret_cast<void*>(thread_main);
  return std::fill_n(top - SAVED_REGISTERS, SAVED_REGISTERS, nullptr) - SAVED_REGISTERS;
}

uint3 unflatten(size_t index, dim3 size) { return {unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)}; }

std::vector<size_t> turns(size_t count) {
  std::vector<size_t> list(count);
  std::iota(list.begin(), list.end(), 0);
  if (order == Order::reverse) std::reverse(list.begin(), list.end());
  if (order == Order::shuffle)
    for (size_t i = count; i > 1; i--) std::swap(list[i - 1], list[next_turn(i)]);
  return list;
}

// The blocks that are on the device at one time.
class Residents {
 public:
  Residents(const Launch& launch, size_t count)
      : launch(launch), block_threads(launch.block.x * launch.block.y * launch.block.z), block_warps((block_threads + 31) / 32),
        clusters(count / launch.cluster_size), blocks(count), warps(count * block_warps), threads(count * block_threads) {
    for (size_t i = 0; i < threads.size(); i++) {
      const size_t b = i / block_threads, t = i % block_threads;
      threads[i].thread = unflatten(t, launch.block);
      threads[i].block_size = launch.block;
      threads[i].grid_size = launch.grid;
      threads[i].lane = t % 32;
      threads[i].cluster_rank = b % launch.cluster_size;
      threads[i].cluster_size = launch.cluster_size;
      threads[i].shared_bytes = launch.shared_bytes;
      threads[i].warp = &warps[b * block_warps + t / 32];
      threads[i].home = &blocks[b];
    }
  }

  Result run(size_t first_block) {
    std::fill(clusters.begin(), clusters.end(), Cluster{int(launch.cluster_size * block_threads), 0, 0});
    for (size_t b = 0; b < blocks.size(); b++) start(b, first_block + b);
    unfinished = threads.size();
    abandoned = false;
    for (idle_rounds = 0; unfinished > 0; idle_rounds++) {
      if (idle_rounds == PATIENCE) return report_deadlock();
      for (size_t w : turns(warps.size())) {
        warps[w].ready |= std::exchange(warps[w].polling, 0);
        if (warps[w].ready) resume(warps[w], &scheduler);
        if (abandoned) return LAUNCH_FAILED;
      }
    }
    for (size_t b = 0; b < blocks.size(); b++)
      if (unsigned char* shared = threads[b * block_threads].shared; !poisoned(shared, shared + launch.shared_bytes))
        return refuse(LAUNCH_FAILED, "%s: the shared memory of block %zu was written after it exited", launch.name.c_str(), first_block + b);
    return SUCCESS;
  }

 private:
  void start(size_t b, size_t index) {
    blocks[b] = {&warps[b * block_warps], int(block_warps), int(block_threads), {}, &clusters[b / launch.cluster_size]};
    for (size_t w = 0; w < block_warps; w++) {
      Warp& warp = blocks[b].warps[w] = {};
      warp.alive = warp.ready = ~0u >> (32 - std::min<size_t>(32, block_threads - 32 * w));
      warp.threads = &threads[b * block_threads + 32 * w];
    }
    unsigned char* shared = claim_shared(b, launch.shared_bytes);
    const uint3 position = unflatten(index, launch.grid);
    for (size_t i = b * block_threads; i < (b + 1) * block_threads; i++) {
      threads[i].block = position;
      threads[i].cluster_index = index / launch.cluster_size;
      threads[i].shared = shared;
      threads[i].stack_pointer = fresh_stack(i);
      threads[i].cluster_arrivals = threads[i].copy_group = 0;
    }
  }

  // Shows one thread for each of the first few different places at which threads wait.
  Result report_deadlock() {
    refuse(LAUNCH_FAILED, "%s: deadlock, with %zu threads waiting", launch.name.c_str(), unfinished);
    std::vector<size_t> seen;
    for (const Thread& t : threads) {
      if (!(t.warp->alive >> t.lane & 1)) continue;
      void* const* frame = static_cast<void* const*>(t.stack_pointer) + SAVED_REGISTERS - 1;
      size_t place = 0;
      for (auto f = frame; f; f = static_cast<void* const*>(f[0])) place = 31 * place + reinterpret_cast<size_t>(f[1]);
      if (seen.size() == 8 || std::count(seen.begin(), seen.end(), place)) continue;
      seen.push_back(place);
      std::fprintf(stderr, "  block (%u,%u,%u), thread (%u,%u,%u) waits\n", t.block.x, t.block.y, t.block.z, t.thread.x, t.thread.y, t.thread.z);
      print_frames(nullptr, frame);
    }
    return LAUNCH_FAILED;
  }

  const Launch& launch;
  const size_t block_threads, block_warps;
  std::vector<Cluster> clusters;
  std::vector<Block> blocks;
  std::vector<Warp> warps;
  std::vector<Thread> threads;
};

}  // namespace

void suspend() {
  Thread& me = self();
  if (me.warp->ready) resume(*me.warp, &me.stack_pointer);
  else cudasim_switch(&me.stack_pointer, scheduler);
}

void abandon() {
  abandoned = true;
  cudasim_switch(&self().stack_pointer, scheduler);
  __builtin_unreachable();
}

void note_progress() { idle_rounds = 0; }

Result run_grid(const Launch& launch, void* const* arguments) {
  const size_t blocks = size_t(launch.grid.x) * launch.grid.y * launch.grid.z, together = launch.cooperative ? blocks : launch.cluster_size;
  const FaultHandler handler(launch);
  kernel = launch.entry;
  kernel_arguments = arguments;
  Residents residents(launch, together);
  for (size_t group : turns(blocks / together))
    if (Result result = residents.run(group * together)) return result;
  std::fflush(stdout);  // what the kernel printed: a Go program ends without flushing C's buffers
  return red_zones_intact() ? SUCCESS : refuse(LAUNCH_FAILED, "%s wrote outside an allocation", launch.name.c_str());
}

}  // namespace cudasim
