#include "connectors/files/snapshot.h"

#include <algorithm>
#include <chrono>

#include "base/log.h"
#include "base/sleep.h"
#include "base/text.h"

namespace sluice::connectors {
namespace {

constexpr Milliseconds shortest_pause{200};
constexpr Milliseconds longest_pause{5000};
/// Files with nothing to wait for get this many looks to be the same twice running.
constexpr int most_restless_looks = 10;

[[noreturn]] void give_up(const Sighting& sighting, Milliseconds waited) {
  if (sighting.patience == Milliseconds{}) throw Error(sighting.lack);
  fail("{}{} The run gave up after {}; `wait` sets how long it waits.", sighting.lack,
       sighting.lack.ends_with('?') ? "" : ".", duration_text(std::chrono::round<std::chrono::seconds>(waited)));
}

void say_why(const Sighting& sighting, const RunInfo& run) {
  // Every new file on a server has to settle, so that is no news.
  const log::Level level = sighting.settle_left > Milliseconds{} ? log::Level::info : log::Level::warning;
  log::write(level, "waiting, because " + printable(sighting.lack), {.job = run.job, .run = run.number});
}

}  // namespace

void Snapshot::expect(const SingleFile& file, std::string checkpoint) {
  const std::lock_guard lock(mutex_);
  wanted_.push_back({&file, std::move(checkpoint)});
}

Sighting Snapshot::await(const SingleFile& file, const ExtractRequest& request) {
  const std::lock_guard lock(mutex_);
  auto own = std::ranges::find(wanted_, &file, &Wanted::file);
  if (own == wanted_.end()) own = wanted_.insert(own, {&file, request.checkpoint});
  if (!own->is_fixed) {
    try {
      watch(request.run);
    } catch (const Error&) {
      for (Wanted& wanted : wanted_) {
        if (!wanted.is_fixed && !wanted.fault) wanted.fault = std::current_exception();
      }
    }
    for (Wanted& wanted : wanted_) wanted.is_fixed = true;
  }
  if (own->fault) std::rethrow_exception(own->fault);
  return own->sighting;
}

void Snapshot::watch(const RunInfo& run) {
  const bool is_alone = std::ranges::count(wanted_, false, &Wanted::is_fixed) == 1;
  std::optional<Stopwatch> waiting;
  std::string said;
  for (int restless_looks = 0;;) {
    // A look that began in time counts, however long a server takes over it.
    const Milliseconds waited = waiting ? waiting->elapsed() : Milliseconds{};
    const std::string changed = look_at_all(run);
    if (!waiting) waiting.emplace();
    Milliseconds pause = std::clamp(waited / 10, shortest_pause, longest_pause);
    const Sighting* awaited = nullptr;
    for (const Wanted& wanted : wanted_) {
      if (wanted.is_fixed || wanted.fault) continue;
      const Sighting& sighting = wanted.sighting;
      if (sighting.lack.empty()) continue;
      if (waited >= sighting.patience) give_up(sighting, waited);
      if (sighting.settle_left > Milliseconds{}) pause = std::min(pause, sighting.settle_left);
      if (awaited == nullptr) awaited = &sighting;
    }
    if (awaited == nullptr) {
      // Only two looks that agree show that the files were all so at one moment.
      if (is_alone || changed.empty()) return;
      if (++restless_looks == most_restless_looks) fail("{} keeps changing. Run again when it is whole.", changed);
      continue;
    }
    if (std::exchange(said, awaited->lack) != awaited->lack) say_why(*awaited, run);
    if (!sleep_unless_stopped(pause, run.oversight.stop)) fail("stopped while {}", awaited->lack);
  }
}

std::string Snapshot::look_at_all(const RunInfo& run) {
  std::string changed;
  for (Wanted& wanted : wanted_) {
    if (wanted.is_fixed || wanted.fault) continue;
    try {
      const std::string before = wanted.sighting.stamp();
      wanted.sighting = wanted.file->look(run, wanted.checkpoint);
      if (wanted.sighting.stamp() != before) changed = wanted.sighting.path;
    } catch (const Error&) {
      wanted.fault = std::current_exception();
    }
  }
  return changed;
}

formats::Zip Snapshot::zip(const std::string& version, const std::string& checksum,
                           const std::function<formats::Zip()>& fetch) {
  const std::lock_guard lock(mutex_);
  const auto found = zips_.lower_bound({version, checksum});
  if (found != zips_.end() && found->first.first == version && (checksum.empty() || found->first.second == checksum))
    return found->second;
  return zips_.emplace(std::pair(version, checksum), fetch()).first->second;
}

}  // namespace sluice::connectors
