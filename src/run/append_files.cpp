#include "run/append_files.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "run/append_extract.h"
#include "run/arrival_source.h"
#include "run/intray.h"
#include "run/outcome.h"
#include "run/take_files.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

/// A load that has failed on this many files in a row is taken to be down, and gets no more in this run.
constexpr int most_failures = 3;

/// A load that takes all of a file or none has refused a part.
class Refused : public Error {
 public:
  using Error::Error;
};

bool is_fault_of_records(const Error& error) {
  return dynamic_cast<const Refused*>(&error) != nullptr || dynamic_cast<const UnknownColumn*>(&error) != nullptr ||
         dynamic_cast<const RecordError*>(&error) != nullptr;
}

/// A note in a file's progress: the last line that a load had of it, before it grew.
std::string skip_note(const job::Load& load) { return " skip " + load.name; }

uint32_t lines_to_skip(const Arrival& file, const job::Load& load) {
  return static_cast<uint32_t>(find_number(file.record.progress, skip_note(load)).value_or(0));
}

class FileAppender {
 public:
  FileAppender(AppendSession& session, const Occasion& occasion)
      : session_(session),
        occasion_(occasion),
        trouble_{FileTrouble::in(occasion.progress).text},
        turn_(session.turn()),
        job_(session.job()),
        run_(session.run()),
        loads_(job_.enabled_loads()),
        intray_(turn_, job_),
        failures_(loads_.size()) {}

  void run() {
    sweep_loads(turn_, run_, job_, [&](sql::Connection&, const std::string& delivery) {
      return std::ranges::any_of(intray_.records(), [&](const auto& known) {
        return known.second.progress.find(delivery) != std::string::npos;
      });
    });
    intray_.open();
    while (std::ranges::min(failures_) < most_failures) {
      std::optional<Arrival> file = intray_.next();
      if (!file) break;
      take(*file);
    }
    conclude();
  }

 private:
  /// Why a file has not reached every load.
  struct Faults {
    std::string own;
    std::string passing;
  };

  void take(Arrival& file) {
    turn_.set_file(file.record.origin);
    file.record.run = run_.id;
    file.record.at = turn_.environment().clock();
    try {
      close_earlier_version(file);
    } catch (const Error& error) {
      return pass_over(file, error);
    }
    Faults faults;
    try {
      for (const auto& [skipped, places] : group_loads(file, faults)) send(file, skipped, places, faults);
    } catch (const Error& error) {
      if (!intray_.is_to_blame(file, error)) return pass_over(file, error);
      faults = {.own = turn_.explain(error)};
    }
    turn_.check_stop();
    // A load that is down should not have to wait for a replay.
    if (!faults.passing.empty()) {
      has_left_one_ = true;
      return intray_.leave_waiting(file, faults.passing);
    }
    if (!faults.own.empty()) {
      intray_.set_aside(file, faults.own);
      if (trouble_.text.empty()) {
        trouble_.text = fmt::format("{} was set aside in run {}", file.record.origin, run_.id);
        trouble_.save(turn_, occasion_);
      }
      return fall_short(fmt::format("{} is set aside: {}", file.record.origin, faults.own));
    }
    intray_.consume(file);
    turn_.journal().info(presentable("took " + file.record.origin), job_.extract.agent);
    has_taken_one_ = true;
  }

  /// Decides its deliveries. Of a file that has grown, a load that had it needs only the rest.
  void close_earlier_version(Arrival& file) {
    if (file.growth == connectors::Growth::none && !file.is_unrelated) return;
    const store::FileRecord& earlier = file.earlier;
    const uint32_t whole_lines = earlier.last_line - (file.growth == connectors::Growth::within_line ? 1 : 0);
    for (const job::Load* load : loads_) {
      const bool has_arrived = session_.has_arrived(earlier.progress, *load);
      if (file.is_unrelated && !has_arrived && earlier.state == store::FileState::waiting) {
        turn_.journal().warn(
            presentable(fmt::format("{} was overwritten before {} had it", earlier.origin, load->label())),
            load->agent);
      }
      if (file.is_unrelated || !has_arrived) continue;
      file.record.progress =
          with_number(without_ticket(file.record.progress, load->name), skip_note(*load), whole_lines);
    }
  }

  /// The places of the loads that are to get it, by the lines that they have already.
  std::map<uint32_t, std::vector<size_t>> group_loads(const Arrival& file, Faults& faults) const {
    std::map<uint32_t, std::vector<size_t>> groups;
    for (size_t place = 0; place < loads_.size(); ++place) {
      if (failures_[place] < most_failures) {
        groups[lines_to_skip(file, *loads_[place])].push_back(place);
      } else if (const auto ticket = find_ticket(file.record.progress, loads_[place]->name);
                 !ticket || !ticket->delivery.empty()) {
        faults.passing = loads_[place]->label() + " is failing";
      }
    }
    return groups;
  }

  void send(Arrival& file, uint32_t skipped, const std::vector<size_t>& places, Faults& faults) {
    const std::pair counts(run_.extracted, run_.invalid);
    try {
      deliver(file, skipped, places, faults);
    } catch (const Error& error) {
      std::tie(run_.extracted, run_.invalid) = counts;
      if (dynamic_cast<const TableError*>(&error) == nullptr) throw;
      // Some of the loads may not depend on the extract that has failed.
      for (const size_t place : places) {
        if (places.size() > 1) {
          send(file, skipped, {place}, faults);
          continue;
        }
        session_.fail_load(place, error);
        faults.passing = run_.loads[place].error;
        ++failures_[place];
      }
    }
  }

  void deliver(Arrival& file, uint32_t skipped, const std::vector<size_t>& places, Faults& faults) {
    ArrivalSource source(job_, intray_.files(), file, skipped);
    const uint64_t invalid = run_.invalid;
    bool has_rejections = false;
    std::vector<size_t> sound = places;
    append(session_, {.source = &source,
                      .loads = places,
                      .progress = file.record.progress,
                      .save_progress =
                          [&](const store::Fenced& transaction, const std::string& progress) {
                            file.record.progress = progress;
                            file.record.last_line = source.last_line();
                            if (has_rejections || run_.invalid != invalid) Intray::note_rejections(file);
                            intray_.save(transaction, file);
                          },
                      .on_refusals =
                          [&](size_t place, std::span<const Refusal> refusals) {
                            if (refusals.empty()) return;
                            if (!loads_[place]->destination->traits().immediate)
                              fail<Refused>("it refused {}, the first because: {}", counted(refusals.size(), "record"),
                                            refusals.front().reason);
                            has_rejections = true;
                          },
                      .on_failure =
                          [&](size_t place, const Error& error) {
                            const std::string reason =
                                fmt::format("{} failed: {}", loads_[place]->label(), turn_.explain(error));
                            if (is_fault_of_records(error)) {
                              faults.own = reason;
                              return false;
                            }
                            faults.passing = reason;
                            ++failures_[place];
                            std::erase(sound, place);
                            return true;
                          }});
    for (const size_t place : sound) failures_[place] = 0;
  }

  void pass_over(const Arrival& file, const Error& error) {
    turn_.check();
    has_left_one_ = true;
    const std::string reason = fmt::format("{} is left for the next run: {}", file.record.origin, error.what());
    turn_.journal().error(presentable(reason), job_.extract.agent);
    fall_short(reason);
  }

  void fall_short(const std::string& reason) {
    if (shortfalls_++ == 0) first_shortfall_ = presentable(reason);
  }

  void conclude() {
    if (shortfalls_ == 0) return session_.note_shortfall(trouble_.text.empty() ? intray_.trouble() : trouble_.text);
    if (!has_left_one_) FileTrouble{trouble_.text, true}.save(turn_, occasion_);
    if (shortfalls_ > 1) first_shortfall_ += fmt::format(" ({} in all failed)", counted(shortfalls_, "file"));
    if (!has_taken_one_ && std::ranges::all_of(run_.loads, got_nothing)) throw Error(first_shortfall_);
    session_.note_shortfall(first_shortfall_);
  }

  AppendSession& session_;
  const Occasion& occasion_;
  /// The first file that this run, or an attempt before it, has set aside.
  FileTrouble trouble_;
  Turn& turn_;
  const job::Job& job_;
  store::RunRecord& run_;
  const std::vector<const job::Load*> loads_;
  Intray intray_;
  /// In a row, for each load.
  std::vector<int> failures_;
  size_t shortfalls_ = 0;
  std::string first_shortfall_;
  bool has_taken_one_ = false;
  bool has_left_one_ = false;
};

}  // namespace

Result append_files(Turn& turn, const job::Job& job, const Occasion& occasion) {
  AppendSession session(turn, job, occasion.run);
  return session.perform([&] {
    session.begin();
    FileAppender(session, occasion).run();
  });
}

}  // namespace sluice::run
