#include "run/portion.h"

#include <algorithm>

#include "base/text.h"
#include "diff/find_changes.h"
#include "expr/change_condition.h"
#include "job/zone.h"
#include "record/time_text.h"
#include "run/outcome.h"
#include "store/baselines.h"
#include "store/scratch_blobs.h"

namespace sluice::run {
namespace {

class Apportioner {
 public:
  Apportioner(const Environment& environment, const Decision& decision)
      : environment_(environment), decision_(decision), blobs_(environment.store) {}

  Portion divide(const store::RunRecord& run, const store::LoadRecord& load) {
    const diff::ChangeSet changes = diff::ChangeSet::load(blobs_, load.change_set);
    Portion portion{run.job, load.name};
    Bitmap approved = decision_.where.empty() ? changes.all() : matching(run, changes, portion);
    if (decision_.skip_deletes) approved -= changes.delete_numbers();
    if (!decision_.defer_deletes.empty()) {
      portion.deferred = approved & changes.delete_numbers();
      portion.due = due_time(run);
    }
    portion.unapproved = changes.all() - approved;
    portion.loaded = changes.count(approved - portion.deferred);
    portion.left = changes.count(portion.unapproved);
    const bool is_divided = !portion.unapproved.empty() || !portion.deferred.empty();
    if (!decision_.is_whole() && (is_divided || has_tripped(run, load)) && starts_from_nothing(run, load))
      undividable_ = run.job + "." + load.name;
    return portion;
  }

  /// After the last load. A fault in the condition comes first, since the rest may only follow from it.
  void conclude() const {
    if (!decision_.where.empty() && !was_bound_) throw UsageError("--where: " + unknown_column_);
    if (!undividable_.empty()) {
      fail<UsageError>(
          "load {} starts a new baseline, as after a change of `key`, so it can be approved only whole. Leave out "
          "--where, --skip-deletes and --defer-deletes, or roll back.",
          undividable_);
    }
    if (!decision_.where.empty() && !has_matched_)
      fail<UsageError>("--where matches none of the held changes. `sluice rollback` discards them all.");
  }

 private:
  /// A load that lacks a column has no match: nobody has said that its changes are right.
  Bitmap matching(const store::RunRecord& run, const diff::ChangeSet& changes, Portion& portion) {
    Schema schema = changes.layout.schema;
    if (environment_.catalog.jobs.contains(run.job))
      schema.mark_sensitive(environment_.catalog.job(run.job).sensitive_columns());
    const expr::Context context{.now = run.started, .timezone = timezone_of(run)};
    try {
      // The audit log keeps the condition, and the counts would tell of the values.
      if (expr::ChangeCondition(decision_.where, schema, context).reads_sensitive())
        fail("it cannot name a sensitive column.");
      was_bound_ = true;
      Bitmap found = diff::find_changes(blobs_, changes, changes.all(), decision_.where, context, environment_.threads);
      has_matched_ |= !found.empty();
      return found;
    } catch (const UnknownColumn& error) {
      if (unknown_column_.empty()) unknown_column_ = error.what();
      if (!changes.all().empty())
        portion.note =
            fmt::format("it has no column {}, so --where matches none of its changes", quoted_value(error.column()));
      return {};
    } catch (const sql::SqlError&) {
      throw;
    } catch (const store::Damaged&) {
      throw;
    } catch (const Error& error) {
      fail<UsageError>("--where, for load {}.{}: {}", portion.job, portion.load, error.what());
    }
  }

  [[nodiscard]] std::string timezone_of(const store::RunRecord& run) const {
    return environment_.catalog.jobs.contains(run.job) ? environment_.catalog.job(run.job).timezone : "UTC";
  }

  [[nodiscard]] Instant due_time(const store::RunRecord& run) const {
    const std::string& text = decision_.defer_deletes;
    const std::optional<Moment> moment = read_moment(text);
    if (!moment) fail<UsageError>("--defer-deletes takes a date such as 2027-07-01, not {}.", quoted_value(text));
    const job::Zone zone(timezone_of(run));
    const job::Second due = moment->offset ? job::Second(moment->clock.time_since_epoch() - *moment->offset)
                                           : zone.showing(moment->clock).first;
    // A mistyped year would send them with the very next run.
    if (zone.day_of(due) < zone.day_of(std::chrono::floor<std::chrono::seconds>(environment_.clock())))
      fail<UsageError>("--defer-deletes: {} is in the past.", quoted_value(text));
    return due;
  }

  [[nodiscard]] bool starts_from_nothing(const store::RunRecord& run, const store::LoadRecord& load) const {
    // What was adopted is a baseline like any other, unless that is itself in question.
    if (load.adopted != 0) return has_tripped(run, load, {"adoption", "key", "place", "renamed"});
    const std::vector<store::BaselineRecord> baselines = environment_.store.get(store::baselines_of_job, run.job);
    const store::BaselineRecord* baseline = store::find_load(baselines, load.name);
    return load.first_load || (baseline != nullptr && baseline->untried);
  }

  const Environment& environment_;
  const Decision& decision_;
  const store::ScratchBlobs blobs_;
  /// Some load has every column of the condition.
  bool was_bound_ = false;
  bool has_matched_ = false;
  std::string unknown_column_;
  std::string undividable_;
};

}  // namespace

std::vector<Portion> apportion(const Environment& environment, std::span<const store::RunRecord> held,
                               const Decision& decision) {
  if (decision.skip_deletes && !decision.defer_deletes.empty())
    fail<UsageError>("give --skip-deletes or --defer-deletes, not both.");
  Apportioner apportioner(environment, decision);
  std::vector<Portion> portions;
  for (const store::RunRecord& run : held) {
    for (const store::LoadRecord& load : run.loads) portions.push_back(apportioner.divide(run, load));
  }
  apportioner.conclude();
  return portions;
}

std::string counts_in_words(const ChangeCounts& counts) {
  return fmt::format("{}, {}, {}", counted(counts.inserts, "insert"), counted(counts.updates, "update"),
                     counted(counts.deletes, "delete"));
}

}  // namespace sluice::run
