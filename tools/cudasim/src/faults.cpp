// Turns a kernel's bad access into a report with source lines, and a failed launch.
#include <dlfcn.h>
#include <signal.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "grid.h"

namespace cudasim {
namespace {

__attribute__((tls_model("initial-exec"))) thread_local const Launch* running;
struct sigaction previous[NSIG];

void report(const char* what, void* instruction, void* const* frame) {
  refuse(LAUNCH_FAILED, "%s, block (%u,%u,%u), thread (%u,%u,%u): %s", running->name.c_str(), here->block.x, here->block.y, here->block.z,
         here->thread.x, here->thread.y, here->thread.z, what);
  print_frames(instruction, frame);
}

// Runs on the thread's own stack, once the signal handler has returned.
[[noreturn]] void after_signal(long signal, void* address, void* instruction, void* const* frame) {
  char what[80];
  std::snprintf(what, sizeof what,
                signal == SIGILL   ? "misaligned access"
                : signal == SIGFPE ? "integer division by zero"
                                   : "access to %p, which is out of bounds",
                address);
  report(what, instruction, frame);
  abandon();
}

void on_signal(int signal, siginfo_t* info, void* context) {
  if (!running) {
    if (previous[signal].sa_flags & SA_SIGINFO) previous[signal].sa_sigaction(signal, info, context);
    else sigaction(signal, &previous[signal], nullptr);
    return;
  }
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  registers[REG_RDI] = signal;
  registers[REG_RSI] = greg_t(info->si_addr);
  registers[REG_RDX] = registers[REG_RIP];
  registers[REG_RCX] = registers[REG_RBP];
  registers[REG_RIP] = greg_t(after_signal);
  registers[REG_RSP] = ((registers[REG_RSP] - 256) & ~15) - 8;  // past the red zone, aligned as after a call
}

void print_lines(void* instruction) {
  Dl_info module;
  if (!dladdr(instruction, &module) || std::strncmp(module.dli_fname, "/proc/", 6) != 0) return;
  char command[256];
  std::snprintf(command, sizeof command, "addr2line -i -e %s %tx | grep -v cudasim/ | sed 's,^[./]*,    at ,; s/ (disc.*//' >&2", module.dli_fname,
                static_cast<char*>(instruction) - static_cast<char*>(module.dli_fbase));
  if (std::system(command) != 0) std::fprintf(stderr, "    at %p\n", instruction);
}

}  // namespace

FaultHandler::FaultHandler(const Launch& launch) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigaction(signal, &action, &previous[signal]);
  });
  running = &launch;
}

FaultHandler::~FaultHandler() { running = nullptr; }

void print_frames(void* instruction, void* const* frame) {
  print_lines(instruction);
  for (; frame; frame = static_cast<void* const*>(frame[0]))
    if (frame[1]) print_lines(static_cast<char*>(frame[1]) - 1);
}

void fault(const char* format, ...) {
  char what[256];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(what, sizeof what, format, arguments);
  va_end(arguments);
  report(what, nullptr, static_cast<void* const*>(__builtin_frame_address(0)));
  abandon();
}

}  // namespace cudasim
