// Modules, which are shared objects here, and launches with their limits.
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "grid.h"

namespace cudasim {

struct Function {
  std::string name;
  const Entry* entry;
  unsigned shared_limit = SHARED_BY_DEFAULT, cluster_limit = PORTABLE_CLUSTER;
};

struct Module {
  int file;
  void* library;
  std::map<std::string, Function> functions;
};

// CUlaunchAttribute and CUlaunchConfig.
struct Attribute {
  int id;
  alignas(8) unsigned value[16];
};
struct Configuration {
  dim3 grid, block;
  unsigned shared_bytes;
  Stream* stream;
  const Attribute* attributes;
  unsigned attribute_count;
};

namespace {

constexpr int COOPERATIVE = 2, CLUSTER_SHAPE = 4;

size_t volume(dim3 size) { return size_t(size.x) * size.y * size.z; }

// Registers are unknown here, so a real device may hold fewer.
size_t blocks_per_sm(size_t threads, size_t shared_bytes) {
  return std::min<size_t>({BLOCKS_PER_SM, THREADS_PER_SM / ((threads + 31) / 32 * 32), SHARED_PER_SM / (shared_bytes + SHARED_RESERVED)});
}

Result describe(Launch& launch, const Function& function, const Configuration& c) {
  launch = {function.name, function.entry, c.grid, c.block, c.shared_bytes, std::max(function.entry->cluster_size, 1u), false};
  const char* name = function.name.c_str();
  for (const Attribute* a = c.attributes; a != c.attributes + c.attribute_count; a++) {
    if (a->id == COOPERATIVE) launch.cooperative = a->value[0];
    if (a->id == CLUSTER_SHAPE) launch.cluster_size = a->value[0];
    if (a->id == CLUSTER_SHAPE && a->value[1] * a->value[2] != 1) return refuse(INVALID_CLUSTER_SIZE, "%s: only clusters along x are simulated", name);
  }
  if (volume(c.grid) == 0 || c.grid.x >> 31 || c.grid.y >> 16 || c.grid.z >> 16)
    return refuse(INVALID_VALUE, "%s: grid %u×%u×%u is out of range", name, c.grid.x, c.grid.y, c.grid.z);
  if (volume(c.block) == 0 || volume(c.block) > function.entry->most_threads || c.block.z > 64)
    return refuse(INVALID_VALUE, "%s: block %u×%u×%u, with a bound of %u threads", name, c.block.x, c.block.y, c.block.z, function.entry->most_threads);
  if (c.shared_bytes > function.shared_limit)
    return refuse(INVALID_VALUE, "%s: %u bytes of shared memory, with a limit of %u", name, c.shared_bytes, function.shared_limit);
  if (launch.cluster_size == 0 || launch.cluster_size > function.cluster_limit || c.grid.x % launch.cluster_size)
    return refuse(INVALID_CLUSTER_SIZE, "%s: clusters of %u in a grid of %u, with a limit of %u", name, launch.cluster_size, c.grid.x, function.cluster_limit);
  if (const size_t room = PROCESSORS * blocks_per_sm(volume(c.block), c.shared_bytes); launch.cooperative && volume(c.grid) > room)
    return refuse(COOPERATIVE_LAUNCH_TOO_LARGE, "%s: %zu cooperative blocks, with room for %zu", name, volume(c.grid), room);
  return SUCCESS;
}

}  // namespace

API Result cuModuleLoadData(Module** module, const Elf64_Ehdr* image) {
  ENTER_DEVICE();
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0 || image->e_machine != EM_X86_64) return refuse(INVALID_IMAGE, "the module was not compiled by the simulator");
  const ssize_t bytes = image->e_shoff + image->e_shnum * image->e_shentsize;
  const int file = memfd_create("kernel", MFD_CLOEXEC);
  const std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
  void* library = write(file, image, bytes) == bytes ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
  if (!library) {
    close(file);
    return refuse(INVALID_IMAGE, "cannot load the module: %s", dlerror() ?: "no room for it");
  }
  *module = new Module{file, library, {}};
  return SUCCESS;
}

API Result cuModuleUnload(Module* module) {
  ENTER_DEVICE();
  dlclose(module->library);
  close(module->file);
  delete module;
  return SUCCESS;
}

API Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
  ENTER_DEVICE();
  const void* entry = dlsym(module->library, (std::string("cudasim_entry_") + name).c_str());
  if (!entry) return refuse(NOT_FOUND, "the module has no extern \"C\" __global__ function %s", name);
  *function = &module->functions.try_emplace(name, Function{name, static_cast<const Entry*>(entry)}).first->second;
  return SUCCESS;
}

API Result cuFuncSetAttribute(Function* function, int attribute, int value) {
  ENTER_DEVICE();
  if (attribute == 8 && value > SHARED_PER_BLOCK) return refuse(INVALID_VALUE, "%s asks for %d bytes of shared memory", function->name.c_str(), value);
  if (attribute == 8) function->shared_limit = value;
  if (attribute == 14) function->cluster_limit = value ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
  return SUCCESS;
}

// Offsets mean nothing here, since each argument is passed by its own pointer.
API Result cuFuncGetParamInfo(Function* function, size_t index, size_t* offset, size_t* size) {
  const unsigned* sizes = function->entry->argument_sizes;
  if (std::find(sizes, sizes + index + 1, 0u) != sizes + index + 1) return INVALID_VALUE;
  *offset = 0;
  *size = sizes[index];
  return SUCCESS;
}

API Result cuLaunchKernelEx(const Configuration* configuration, Function* function, void* const* parameters, void*) {
  ENTER_DEVICE();
  Launch launch;
  if (Result result = describe(launch, *function, *configuration)) return result;
  std::vector<std::vector<char>> values;
  for (const unsigned* size = function->entry->argument_sizes; *size; size++, parameters++) {
    if (!parameters || !*parameters) return refuse(INVALID_VALUE, "%s takes more than %zu arguments", launch.name.c_str(), values.size());
    values.emplace_back(static_cast<char*>(*parameters), static_cast<char*>(*parameters) + *size);
  }
  return submit(configuration->stream, "kernel", [launch, values]() mutable {
    std::vector<void*> arguments;
    for (auto& value : values) arguments.push_back(value.data());
    return run_grid(launch, arguments.data());
  });
}

}  // namespace cudasim
