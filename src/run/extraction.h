#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "run/environment.h"
#include "run/flow.h"
#include "run/intake.h"
#include "run/journal.h"
#include "run/progress.h"

namespace sluice::run {

/// Records that are given to a run, in place of its extract's.
struct Feed {
  Source* source = nullptr;
  /// If there is one, it gets each record that a step cannot take or rejects, and the rest go on.
  std::function<void(uint32_t line, const std::string& reason)> on_unfit;
  /// If there is one, it opens the further extract that is this node.
  std::function<std::unique_ptr<Source>(size_t node)> open;
};

/// What one pass over a job's source needs, and what it fills in.
struct Reading {
  const job::Job& job;
  unsigned threads = 1;
  Journal& journal;
  /// Comes with the job's memory in `extract`. Its counts of records are added to, and it gets the source's checkpoint.
  store::RunRecord& run;
  connectors::RunInfo info;
  /// Throws if the run must stop.
  std::function<void()> check = [] {};
  Feed feed;
  /// Gets the path of a file that had to be looked for.
  std::function<void(std::string path)> on_file = [](const std::string&) {};
};

/// For a pass that has no turn, and that `stop` ends.
Reading stoppable(Reading reading, const std::stop_token& stop);

/// One pass over the source, through the steps, to some loads.
class Extraction {
 public:
  /// For every enabled load.
  explicit Extraction(const Reading& reading) : Extraction(reading, reading.job.enabled_loads()) {}
  /// Taps get only the steps that they need.
  Extraction(const Reading& reading, std::vector<const job::Load*> loads);

  /// Throws unless the extract was whole.
  void read_all(const Flow::Connect& connect);

  /// Runs `action`, and adds its place in the source to a RecordError.
  void locating(const std::function<void()>& action) const;

  /// That of this pass. The job's own is `delta` if that of any pass can be.
  [[nodiscard]] Coverage coverage() const;

  [[nodiscard]] const Flow& flow() const { return flow_; }

 private:
  /// What steps have said of records, up to the most that are listed.
  struct Remarks {
    uint64_t count = 0;
    std::vector<std::pair<uint32_t, std::string>> first;

    void add(uint32_t line, const std::string& reason);
  };

  Flow::Setup setup(std::vector<const job::Load*> loads);
  void report(const Remarks& remarks, const std::string& what) const;

  const Reading& reading_;
  const std::unique_ptr<Source> opened_;
  Source& source_;
  Attendance attendance_;
  std::optional<Progress> progress_;
  uint64_t extracted_ = 0;
  Remarks rejected_;
  Remarks doubted_;
  Flow flow_;
};

}  // namespace sluice::run
