#include <algorithm>
#include <utility>

#include "base/text.h"
#include "connectors/queue/payloads.h"
#include "connectors/queue/task_maker.h"
#include "formats/json_splitter.h"
#include "formats/scan.h"
#include "formats/view_reader.h"

namespace sluice::connectors {
namespace {

/// One object, on any number of lines, or nothing.
class LoneObject final : public formats::JsonSplitter {
 public:
  LoneObject(std::string_view object, uint32_t line, std::string name)
      : object_(object), line_(line), name_(std::move(name)) {}

  std::string_view next(uint32_t& line) override {
    line = line_;
    return std::exchange(object_, {});
  }
  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}:{}", name_, line); }

 private:
  std::string_view object_;
  uint32_t line_;
  std::string name_;
};

std::unique_ptr<formats::JsonSplitter> splitter_for(formats::TextReader& text, size_t most_bytes) {
  const std::string_view whole = text.peek(most_bytes);
  const std::string_view content = trim(whole);
  if (content.empty()) return std::make_unique<LoneObject>(content, 1, text.name());
  if (content.starts_with('[')) return formats::split_array(text, {});
  if (content.starts_with('{') && formats::json_container_size(content) == content.size()) {
    const auto line = static_cast<uint32_t>(std::count(whole.data(), content.data(), '\n') + 1);
    return std::make_unique<LoneObject>(content, line, text.name());
  }
  return formats::split_lines(text, {});
}

/// Decoding takes several times the memory of a small task.
constexpr size_t most_decoded_at_once = 8192;

/// False once none is left.
bool add_tasks(formats::JsonSplitter& splitter, const TaskOptions& options, std::vector<store::NewTask>& tasks) {
  std::vector<store::Task> given;
  std::vector<uint32_t> lines;
  for (uint32_t line = 0; given.size() < most_decoded_at_once; lines.push_back(line)) {
    const std::string_view payload = splitter.next(line);
    if (payload.empty()) break;
    given.push_back({.payload = std::string(payload)});
  }

  DecodedTasks decoded = decode_tasks(given, {}, false);
  const size_t earlier = tasks.size();
  tasks.resize(earlier + given.size());
  for (const TaskGroup& group : decoded.groups) {
    const TaskMaker maker(options, group.schema);
    for (size_t row = 0; row < group.records.rows(); ++row) {
      const size_t index = group.records.lines[row] - 1;
      try {
        tasks[earlier + index] = maker.make(std::exchange(given[index].payload, {}), group.records, row);
      } catch (const Error& error) {
        decoded.faults.push_back({index, error.what()});
        break;
      }
    }
  }
  if (decoded.faults.empty()) return given.size() == most_decoded_at_once;
  const BadPayload& first = *std::ranges::min_element(decoded.faults, {}, &BadPayload::task);
  fail("{}: {}", splitter.locate(lines[first.task]), first.reason);
}

}  // namespace

std::vector<store::NewTask> read_tasks(std::string_view json, const std::string& source_name,
                                       const TaskOptions& options) {
  try {
    formats::TextReader text(std::make_unique<formats::ViewReader>(json, source_name), "");
    // UTF-16 grows by half at most.
    const auto splitter = splitter_for(text, 2 * json.size());
    constexpr size_t most_tasks = 10'000'000;
    std::vector<store::NewTask> tasks;
    // Growing by doubling would need three times the room.
    tasks.reserve(std::min<size_t>(std::ranges::count(json, '{'), most_tasks + most_decoded_at_once));
    for (bool has_more = true; has_more;) {
      has_more = add_tasks(*splitter, options, tasks);
      if (tasks.size() > most_tasks)
        fail("{} has more than the limit of {}. Send it in parts.", source_name, counted(most_tasks, "task"));
    }
    return tasks;
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace sluice::connectors
