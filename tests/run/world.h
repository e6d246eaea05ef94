#pragma once

#include <atomic>
#include <map>
#include <set>
#include <string>

#include "run/pipeline.h"
#include "run/triggered.h"
#include "support/store/test_store.h"

namespace sluice::test {

/// A source's or destination's names, by id.
using People = std::map<std::string, std::string>;

People make_people(int first, int end);

/// Makes one operation on the store or a destination fail.
class Faults {
 public:
  struct Plan {
    /// Counted from 1; 0 for no fault.
    int operation = 0;
    /// The operation takes effect, and only its reply is lost.
    bool after = false;
    /// Every later operation fails too, as if the process had died.
    bool crash = false;
    /// Reads are not counted, nor statements that a rollback would take back.
    bool only_lasting = false;
  };

  void arm(const Plan& plan);
  [[nodiscard]] bool has_struck() const { return plan_.operation != 0 && count_ >= plan_.operation; }
  void perform(const std::function<void()>& operation, bool is_lasting = true);

 private:
  Plan plan_;
  std::atomic<int> count_ = 0;
};

using FaultyAttempt = std::function<bool(const Faults::Plan&)>;

/// Calls `attempt` with a fault at each operation in turn, until it says that the fault did not strike.
void for_every_fault(const FaultyAttempt& attempt);
void for_every_crash(const FaultyAttempt& attempt);

/// A destination in memory. Each delivery takes effect at once, as with an API.
struct Directory {
  People people;
  std::set<std::string> refused;
  bool down = false;
  int writes = 0;
};

/// The job "people", which reads a CSV file and loads a Directory and any other loads given, over a faulty store.
class World {
 public:
  explicit World(sql::Dialect dialect, const std::string& more_toml = "");

  /// Empties the store and the directory.
  void reset();
  void feed(const People& people) const;

  store::RunRecord run(const run::Options& options = {});
  store::RunRecord run(const std::string& name);
  run::Found take_trigger(const std::string& name);
  store::RunRecord approve(const std::string& name = "people");
  store::RunRecord roll_back(const std::string& name = "people");
  [[nodiscard]] job::Job& job(const std::string& name = "people") { return catalog_.jobs.at(name); }

  /// Sends a load to `destination`, where faults can strike it too.
  void redirect(job::Load& load, std::shared_ptr<const connectors::Destination> destination);

  /// Does `action` under a fault, which may make it throw, and then lets any lease that it left run out.
  /// Returns whether the fault struck.
  bool under_fault(const Faults::Plan& plan, const std::function<void()>& action);

  TestStore store;
  TempFolder folder;
  Directory directory;
  Instant time = Instant(std::chrono::sys_days(std::chrono::January / 4 / 2027)) + std::chrono::hours(12);

 private:
  run::Environment environment();

  Faults faults_;
  store::Database database_;
  job::Catalog catalog_;
};

}  // namespace sluice::test
