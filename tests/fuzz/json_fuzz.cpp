#include "fuzz/outcome.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice;
  const std::string input(data, data + size);
  fuzz::check_reader(formats::read_jsonl, input, {});
  fuzz::check_reader(formats::read_json, input, {});
  fuzz::check_reader(formats::read_json, input, {.columns = {"a"}, .records = "/a"});
  return 0;
}
