#include "expr/function.h"

#include "base/error.h"
#include "base/limits.h"

namespace sluice::expr {

const std::vector<Function>& functions() {
  static const std::vector<Function> all = [] {
    std::vector<Function> joined;
    for (const auto family : {conversion_functions, text_functions, unicode_functions, pattern_functions,
                              number_functions, date_functions, encoding_functions}) {
      for (const Function& function : family()) joined.push_back(function);
    }
    return joined;
  }();
  return all;
}

std::string sql_name(std::string_view function) { return "our_" + std::string(function); }

void check_program_size(size_t bytes) {
  if (bytes > 4 * limits::mebibyte) fail("it is too complex. Derive a part of it as a column of its own");
}

}  // namespace sluice::expr
