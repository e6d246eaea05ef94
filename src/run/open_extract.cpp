#include "run/open_extract.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "connectors/files/file_extract.h"
#include "connectors/files/single_file.h"
#include "record/batch_source.h"
#include "run/name_agent.h"
#include "run/resume.h"

namespace sluice::run {
namespace {

/// The records of one further extract, as they were last read.
struct Copy {
  std::mutex mutex;
  std::optional<int64_t> version;
  Stopwatch age;
  Schema schema;
  std::vector<Batch> batches;
};

Copy& copy_of(const job::Job& job, size_t node) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, Copy> copies;
  const std::lock_guard lock(mutex);
  return copies[{job.name, job.nodes[node].name}];
}

}  // namespace

std::vector<std::string> expected_columns(const job::Job& job, size_t node) {
  const std::vector<std::string>& named = job.nodes[node].named_columns;
  std::vector<std::string> key = job.key;
  std::erase_if(key, [&](const std::string& column) { return !names_column(named, column); });
  return key.empty() ? named : key;
}

void refuse_own_output(const job::Job& job, const std::function<bool(std::string_view place)>& would_take) {
  for (const job::Load* load : job.enabled_loads()) {
    if (load->destination->traits().acts || !would_take(load->known_place())) continue;
    fail(
        "the files that {} writes match the extract's `path`, so the job would take its own output. Write them "
        "to another folder.",
        load->label());
  }
}

std::unique_ptr<Source> open_extract(const job::Job& job, size_t node, const connectors::RunInfo& run,
                                     const std::string& checkpoint) {
  const job::Extract& extract = job.extract_at(node);
  if (const auto* file = connectors::single_file_of(*extract.origin);
      node == 0 && file != nullptr && file->takes_newest())
    refuse_own_output(job, [&](std::string_view place) { return file->would_take(place); });
  const auto open = [&] {
    return extracting(job, node, [&] { return extract.origin->open({run, expected_columns(job, node), checkpoint}); });
  };
  if (extract.refresh.count() == 0) return open();

  Copy& copy = copy_of(job, node);
  const std::lock_guard lock(copy.mutex);
  if (copy.version != version_of(job) || copy.age.elapsed() >= extract.refresh) {
    copy.version.reset();
    copy.batches.clear();
    copy.age = {};
    const std::unique_ptr<Source> source = open();
    copy.schema = source->schema();
    while (const Piece piece = extracting(job, node, [&] { return source->next(); })) copy.batches.push_back(piece());
    // An empty table fails its run, and should not go on doing so once it has been filled.
    if (std::ranges::any_of(copy.batches, &Batch::rows)) copy.version = version_of(job);
  }
  return std::make_unique<BatchSource>(copy.schema, copy.batches, [label = job.nodes[node].label](uint32_t line) {
    return fmt::format("{}, line {}", label, line);
  });
}

}  // namespace sluice::run
