#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "config/section.h"
#include "config/shape.h"
#include "record/sink.h"
#include "record/source.h"
#include "sql/oversight.h"

namespace sluice::store {
class Database;
class Lease;
}  // namespace sluice::store

namespace sluice::zone {
struct Config;
}

/// What an agent type provides. Reading a config touches no network, file or secret; using the result does.
namespace sluice::connectors {

class Contents;
class FileSet;
class Snapshot;
struct QueueExtract;

/// The run that an extract or a load belongs to.
struct RunInfo {
  std::string job;
  /// The run's number in its store; 0 for a plan.
  int64_t number = 0;
  /// The number with a random part, so that it is unique even after the store is restored from a backup.
  std::string id;
  Instant started;
  std::string timezone = "UTC";
  /// For each connection to an agent. Whatever else may wait long heeds its `stop`.
  sql::Oversight oversight;
  /// Shared by all the extracts of a run and of its family, so that they read one version of their files. May be null.
  std::shared_ptr<Snapshot> snapshot;

  /// For the built-in agents, whose place is the store. A run has all three; a plan or a preview has no lease.
  store::Database* store = nullptr;
  store::Lease* lease = nullptr;
  const zone::Config* zone = nullptr;
};

struct ExtractRequest {
  RunInfo run;
  /// Columns that the job is known to need, which tell a file's header from a title above it.
  std::vector<std::string> expected_columns;
  /// What `Source::checkpoint` gave on the last loaded run.
  std::string checkpoint;
};

/// Where a job's records come from.
class Origin {
 public:
  virtual ~Origin() = default;

  [[nodiscard]] virtual std::unique_ptr<Source> open(const ExtractRequest& request) const = 0;

  /// Null unless it is a queue, which is claimed from and never opened.
  [[nodiscard]] virtual const QueueExtract* queue() const { return nullptr; }

  /// Null unless it is files that match a pattern, which the run takes one at a time.
  [[nodiscard]] virtual const FileSet* files() const { return nullptr; }

  /// Whether it gives only what is new since `ExtractRequest::checkpoint`.
  [[nodiscard]] virtual bool has_cursor() const { return false; }

  /// Whether only `Source::coverage` tells if it is full or a delta, which may change from one run to the next.
  [[nodiscard]] virtual bool coverage_varies() const { return false; }

  /// Its columns, if its settings tell them all. Those whose type only the data can tell are of Type::any.
  [[nodiscard]] virtual std::optional<Schema> known_columns() const { return {}; }

  /// As `Destination::place`, if a load could replace it whole.
  [[nodiscard]] virtual std::string place() const { return {}; }
};

struct LoadRequest {
  RunInfo run;
  std::string load;
  Layout layout;
  /// The destination should hold records that this load will not send. If it has gone, making it anew would hide that.
  bool builds_on_records = false;
  /// Called by `open` if it had to make the place.
  std::function<void()> on_created = [] {};

  /// A worker that is silent for this long has lost the job, so nothing of its own may outlast it at the destination.
  std::chrono::seconds lease{15};

  /// Throws unless this worker still holds the job. Cheap. Called before breaking a predecessor's lock or removing its
  /// files, and before each commit.
  std::function<void()> check_lease = [] {};

  /// Whether a record with exactly this key (values in the order of `layout.key`) is wanted in this place, by this load
  /// or another. If the destination takes two keys for one, that tells a collision from a key that was respelt.
  /// For deliveries only: the first call reads baselines.
  std::function<bool(std::span<const Value> key)> is_wanted = [](std::span<const Value>) { return true; };

  /// For a load that appends, of which many may run at once: a name for this delivery that no other has, of up to 40
  /// digits, lower-case letters and dashes.
  std::string delivery;

  /// The path of the file that its records come from, within its agent's root; or "".
  std::string file;

  /// For a destination that `acts`: adds to what the run reports. From deliveries and `Sink::commit`.
  std::function<void(uint64_t count)> count_updated = [](uint64_t) {};
  std::function<void(uint64_t count)> count_deleted = [](uint64_t) {};

  /// For an `immediate` destination: a name for the record on one of `Batch::lines`, which is the same on each attempt
  /// to send it. Records of one load may share a name, so an idempotency key must cover the request too. Thread-safe.
  std::function<std::string(uint32_t line)> identify = [](uint32_t) { return std::string(); };

  /// For a destination that is the store itself. `Sink::commit` passes its writes here, and they become part of the
  /// transaction that records the load. They may be run again after a deadlock.
  std::function<void(std::function<void(sql::Connection&)>)> join_store;
};

/// How a destination must be fed.
struct Traits {
  /// It is replaced as a whole: it gets every record as an insert, on every run, and no deletes.
  bool whole = false;
  /// It holds records by key, so other loads may share it, and it is fastest when changes come in key order.
  bool table = false;
  /// Nothing arrives before `Sink::commit`, so an earlier failure leaves no record in doubt.
  bool atomic = false;
  /// It gets no deletes: records that leave the source stay, there and in the baseline.
  bool ignores_deletes = false;
  /// It writes only through `LoadRequest::join_store`.
  bool joins_store = false;
  /// A record has arrived once its delivery has accepted it, whatever follows, and `Sink::commit` adds nothing.
  bool immediate = false;
  /// It can take `Schema::bytes` in place of records.
  bool takes_bytes = false;
  /// A record is an order to do something and is not itself kept, so it counts as no insert.
  bool acts = false;
  /// Until `Sink::seal` it only writes a draft, which nobody sees or waits for, so it need not wait for a whole
  /// extract.
  bool drafts = false;
  /// It has `Destination::read_back`.
  bool readable = false;
  /// Sending the opposite does not take back what it was sent, as with mail.
  bool irrevocable = false;
  /// A record that another load of the place has taken over is sent as an update to that load's values. A reader who
  /// is shown only the old record would otherwise never hear that it has left.
  bool hears_of_moves = false;
};

/// Where one load's records go.
class Destination {
 public:
  virtual ~Destination() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  /// Names the place written to, without connecting. Baselines are tied to it, so it holds no credentials, no agent
  /// name and nothing that varies between runs or machines.
  [[nodiscard]] virtual std::string place() const = 0;

  /// Throws if its settings do not suit such records, without connecting. Validation calls it too, when some of the
  /// columns may not be known yet, so a missing one must be an UnknownColumn.
  virtual void check_layout(const Layout& /*layout*/) const {}

  /// For a `whole` destination, how many records it holds now, if it exists. That guards a first load.
  [[nodiscard]] virtual std::optional<uint64_t> count_existing(const LoadRequest& /*request*/) const { return {}; }

  /// What it holds now, for records of `request.layout`. It changes nothing. Null if the place does not exist.
  [[nodiscard]] virtual std::shared_ptr<Contents> read_back(const LoadRequest& /*request*/) const { return nullptr; }

  /// Connects, shuts out any earlier worker of this load, waits for other loads of the place, and checks that the
  /// records will fit. If it throws, no record was written.
  [[nodiscard]] virtual std::unique_ptr<Sink> open(const LoadRequest& request) const = 0;

  /// Decides a delivery that was sealed, and perhaps committed, by a process that has lost its lease since. Returns
  /// whether its records have arrived; if not, they never will. The answer is the same each time, even beside another
  /// caller. `request` has no layout.
  [[nodiscard]] virtual bool settle(const LoadRequest& /*request*/, const std::string& /*ticket*/) const {
    return false;
  }

  /// Removes what this load's deliveries have left behind, for each that `is_abandoned`. `request` has no layout.
  virtual void sweep(const LoadRequest& /*request*/,
                     const std::function<bool(const std::string& delivery)>& /*is_abandoned*/) const {}

  /// The queue that it fills, or "".
  [[nodiscard]] virtual std::string queue() const { return {}; }
};

/// A configured system. What it returns may outlive it.
class Agent {
 public:
  virtual ~Agent() = default;

  /// Tries the connection, changing nothing. Returns what it found, in a few words, or throws.
  [[nodiscard]] virtual std::string check() const = 0;

  /// These take their keys from an extract's or a load's table, and report faults there. They never return null.
  [[nodiscard]] virtual std::unique_ptr<Origin> read_extract(config::Section& section) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Destination> read_load(config::Section& section) const = 0;
};

struct AgentType {
  std::string name;
  std::string summary;

  /// The keys that this type adds to an agent, an extract and a load. It lacks a role whose shape is absent.
  config::Shape agent_shape;
  std::optional<config::Shape> extract_shape;
  std::optional<config::Shape> load_shape;

  std::function<std::unique_ptr<Agent>(config::Section&)> read;

  [[nodiscard]] std::vector<std::string> roles() const {
    std::vector<std::string> names;
    if (extract_shape) names.emplace_back("source");
    if (load_shape) names.emplace_back("destination");
    return names;
  }
};

}  // namespace sluice::connectors
