#include <cstdlib>
#include <fstream>

#include "fuzz/target.h"

namespace {

const sluice::fuzz::Target* chosen = nullptr;

}  // namespace

/// Without SLUICE_FUZZ_TARGET, lists the targets. With SLUICE_FUZZ_SEEDS, first writes the seeds to that folder.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("SLUICE_FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& target : sluice::fuzz::targets()) fmt::print("{}\n", target.first);
    std::exit(0);
  }
  chosen = &sluice::fuzz::targets().at(name);
  if (const char* folder = std::getenv("SLUICE_FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : chosen->seeds) std::ofstream(fmt::format("{}/seed{}", folder, ++number)) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->try_input({data, data + size});
  return 0;
}
