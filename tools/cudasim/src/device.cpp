// The driver's calls about the device, its context and its errors.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "driver.h"

namespace cudasim {

std::mutex device_mutex;
thread_local void* current_context;

Result refuse(Result code, const char* format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  std::fflush(stdout);
  std::fputs((std::string("cudasim: ") + text + "\n").c_str(), stderr);
  return code;
}

Order turn_order() {
  static const std::string_view name = std::getenv("CUDASIM_ORDER") ?: "";
  static const Order order = name == "reverse" ? Order::reverse : name == "shuffle" ? Order::shuffle : Order::forward;
  return order;
}

size_t next_turn(size_t count) {
  static std::minstd_rand random;
  return turn_order() == Order::forward ? 0 : turn_order() == Order::reverse ? count - 1 : random() % count;
}

namespace {

template <class T> Result give(T* to, T value) {
  *to = value;
  return SUCCESS;
}

const char* name_of(Result code) {
  switch (code) {
    case SUCCESS: return "CUDA_SUCCESS";
    case INVALID_VALUE: return "CUDA_ERROR_INVALID_VALUE";
    case OUT_OF_MEMORY: return "CUDA_ERROR_OUT_OF_MEMORY";
    case INVALID_DEVICE: return "CUDA_ERROR_INVALID_DEVICE";
    case INVALID_IMAGE: return "CUDA_ERROR_INVALID_IMAGE";
    case INVALID_CONTEXT: return "CUDA_ERROR_INVALID_CONTEXT";
    case NOT_FOUND: return "CUDA_ERROR_NOT_FOUND";
    case LAUNCH_FAILED: return "CUDA_ERROR_LAUNCH_FAILED";
    case COOPERATIVE_LAUNCH_TOO_LARGE: return "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE";
    case CAPTURE_UNSUPPORTED: return "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED";
    case CAPTURE_UNJOINED: return "CUDA_ERROR_STREAM_CAPTURE_UNJOINED";
    case GRAPH_UPDATE_FAILED: return "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE";
    case INVALID_CLUSTER_SIZE: return "CUDA_ERROR_INVALID_CLUSTER_SIZE";
  }
  return "CUDA_ERROR_UNKNOWN";
}

}  // namespace

API Result cuInit(unsigned) { return SUCCESS; }
API Result cuDriverGetVersion(int* version) { return give(version, 13000); }
API Result cuGetErrorName(Result code, const char** name) { return give(name, name_of(code)); }
API Result cuGetErrorString(Result code, const char** text) {
  return give<const char*>(text, code == OUT_OF_MEMORY ? "out of memory" : "see the simulator's report on standard error");
}

API Result cuDeviceGetCount(int* count) { return give(count, 1); }
API Result cuDeviceGet(int* device, int ordinal) { return ordinal == 0 ? give(device, 0) : INVALID_DEVICE; }
API Result cuDeviceGetName(char* name, int size, int) {
  std::snprintf(name, size, "simulated H100 (cudasim)");
  return SUCCESS;
}

API Result cuDeviceGetAttribute(int* value, int attribute, int) {
  switch (attribute) {
    case 1: return give(value, THREADS_PER_BLOCK);
    case 8: return give(value, SHARED_BY_DEFAULT);
    case 16: return give(value, PROCESSORS);
    case 38: return give(value, 50 << 20);  // L2 bytes
    case 39: return give(value, THREADS_PER_SM);
    case 75: return give(value, 9);  // compute capability
    case 76: return give(value, 0);
    case 81: return give(value, SHARED_PER_SM);
    case 87: return give(value, 2);  // float32 rate over float64 rate
    case 95: return give(value, 1);  // cooperative launches
    case 97: return give(value, SHARED_PER_BLOCK);
    case 120: return give(value, 1);  // clusters
  }
  return refuse(INVALID_VALUE, "device attribute %d is not simulated", attribute);
}

API Result cuDevicePrimaryCtxRetain(void** context, int) { return give<void*>(context, &device_mutex); }
API Result cuCtxGetCurrent(void** context) { return give(context, current_context); }
API Result cuCtxSetCurrent(void* context) { return give(&current_context, context); }
API Result cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  return give(greatest, -5);
}
}  // namespace cudasim
