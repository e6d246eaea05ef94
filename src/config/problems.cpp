#include "config/problems.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"

namespace sluice::config {
namespace {

std::string as_lines(const std::vector<Problem>& problems) {
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (const Problem& problem : problems) lines.push_back(problem.text());
  return join(lines, "\n");
}

}  // namespace

std::string Problem::text() const { return fmt::format("{}: {}", location.text(), message); }

void Problems::add(const Location& location, std::string message) {
  problems_.push_back({location, std::move(message)});
}

void Problems::throw_if_any() const {
  if (problems_.empty()) return;
  std::vector<Problem> sorted = problems_;
  std::ranges::sort(sorted, {}, [](const Problem& problem) {
    return std::tie(problem.location.file, problem.location.line, problem.message);
  });
  throw InvalidConfig(std::move(sorted));
}

InvalidConfig::InvalidConfig(std::vector<Problem> problems)
    : UsageError(as_lines(problems)), problems_(std::move(problems)) {}

}  // namespace sluice::config
