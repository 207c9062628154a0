// The stand-in for NVRTC. It lays the sources out in a folder and calls the script `compile`,
// whose shared object is the cubin.
#include <stdlib.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "driver.h"

namespace cudasim {

namespace fs = std::filesystem;

struct Program {
  std::vector<std::pair<std::string, std::string>> files;  // names and texts; the kernel is first
  std::string log, image;
};

namespace {

enum Outcome { COMPILED = 0, NOT_COMPILED = 6 };

constexpr int CAPABILITIES[] = {75, 80, 86, 89, 90, 100};

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string shell_word(const std::string& word) {
  std::string out = " '";
  for (char c : word) out += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return out + "'";
}

}  // namespace

API Outcome nvrtcVersion(int* major, int* minor) { return *major = 13, *minor = 999, COMPILED; }
API Outcome nvrtcGetNumSupportedArchs(int* count) { return *count = std::size(CAPABILITIES), COMPILED; }
API Outcome nvrtcGetSupportedArchs(int* list) { return std::memcpy(list, CAPABILITIES, sizeof CAPABILITIES), COMPILED; }
API const char* nvrtcGetErrorString(Outcome outcome) { return outcome == COMPILED ? "NVRTC_SUCCESS" : "NVRTC_ERROR_COMPILATION"; }

API Outcome nvrtcCreateProgram(Program** program, const char* source, const char* name, int count, const char* const* headers, const char* const* names) {
  *program = new Program;
  (*program)->files.emplace_back(name && *name ? fs::path(name).filename() : "kernel.cu", source);
  for (int i = 0; i < count; i++) (*program)->files.emplace_back(names[i], headers[i]);
  return COMPILED;
}

API Outcome nvrtcCompileProgram(Program* program, int count, const char* const* options) {
  const char* home = getenv("CUDASIM_HOME");
  std::error_code error;
  std::string folder = fs::temp_directory_path(error) / "cudasim-XXXXXX";
  if (!home || !mkdtemp(folder.data())) {
    program->log = "cudasim needs a temporary folder, and to be started by tools/cudasim/run";
    return NOT_COMPILED;
  }
  for (const auto& [name, text] : program->files) {
    const fs::path path = folder / fs::path(name).relative_path();
    fs::create_directories(path.parent_path(), error);
    std::ofstream(path) << text;
  }
  std::string command = "cd" + shell_word(folder) + " &&" + shell_word(fs::path(home) / "compile") + shell_word(program->files[0].first);
  for (int i = 0; i < count; i++) command += shell_word(options[i]);
  const bool compiled = system((command + " >kernel.log 2>&1").c_str()) == 0;
  program->log = contents(folder + "/kernel.log");
  program->image = contents(folder + "/kernel.so");
  fs::remove_all(folder, error);
  return compiled ? COMPILED : NOT_COMPILED;
}

API Outcome nvrtcGetProgramLogSize(Program* program, size_t* size) { return *size = program->log.size() + 1, COMPILED; }
API Outcome nvrtcGetProgramLog(Program* program, char* log) { return std::strcpy(log, program->log.c_str()), COMPILED; }
API Outcome nvrtcGetCUBINSize(Program* program, size_t* size) { return *size = program->image.size(), COMPILED; }
API Outcome nvrtcGetCUBIN(Program* program, char* image) { return program->image.copy(image, program->image.size()), COMPILED; }
API Outcome nvrtcDestroyProgram(Program** program) { return delete *program, *program = nullptr, COMPILED; }

}  // namespace cudasim
