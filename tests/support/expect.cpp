#include "support/expect.h"

#include "base/error.h"

namespace sluice::test {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  const bool found = text.find(part) != std::string_view::npos;
  return ::testing::AssertionResult(found) << "\"" << part << (found ? "\" is in:\n" : "\" is not in:\n") << text;
}

}  // namespace sluice::test
