#include "run/append_extract.h"

#include <exception>
#include <numeric>

#include "base/bitmap.h"
#include "base/text.h"
#include "diff/pace.h"
#include "diff/spool.h"
#include "run/tickets.h"
#include "store/triggers.h"

namespace sluice::run {
namespace {

void add_paced(Parcel& parcel, size_t batches, const std::function<Batch(size_t)>& read) {
  // A batch holds up to about a mebibyte.
  constexpr size_t most_parts = diff::Pace::most_bytes >> 20;
  diff::Pace pace;
  for (size_t next = 0; next < batches;) {
    std::vector<Batch> parts;
    for (size_t records = 0; next < batches && records < pace.records() && parts.size() < most_parts;)
      records += parts.emplace_back(read(next++)).rows();
    pace.time([&] { parcel.add(Batch::joined(parts))(); });
  }
}

class Appender {
 public:
  Appender(AppendSession& session, const Consignment& consignment)
      : session_(session),
        turn_(session.turn()),
        job_(session.job()),
        run_(session.run()),
        consignment_(consignment),
        progress_(consignment.progress) {}

  bool run() {
    find_owed();
    if (loads_.empty()) return !has_failed_;
    Feed feed{consignment_.source};
    Bitmap unfit;
    if (consignment_.on_unfit) {
      feed.on_unfit = [&](uint32_t line, const std::string& reason) {
        unfit.add(line);
        consignment_.on_unfit(line, reason);
      };
    }
    const Reading reading = turn_.reading(run_, job_, feed);
    const uint64_t earlier = run_.extracted;
    Extraction extraction(reading, loads_);
    std::vector<std::unique_ptr<Share>> shares(loads_.size());
    extraction.read_all([&](size_t load, const Layout& layout) {
      shares[load] = std::make_unique<Share>(Share{layout, diff::Spool(layout.schema)});
      return receiver(*loads_[load], *shares[load]);
    });
    turn_.journal().info("extracted " + counted(run_.extracted - earlier, "record"), job_.extract.agent);
    turn_.end_stage(run_, "extract");

    for (size_t i = 0; i < loads_.size(); ++i) {
      attempt(places_[i], [&] {
        Bitmap withheld = unfit;
        while (!deliver(places_[i], *loads_[i], *shares[i], extraction.flow(), withheld)) continue;
      });
      turn_.end_stage(run_, "load");
    }
    return !has_failed_;
  }

 private:
  struct Share {
    Layout layout;
    diff::Spool records;
    /// Takes the records in place of the spool. Its fault is kept, as it must not stop the other loads.
    std::unique_ptr<Parcel> draft;
    std::exception_ptr fault;
  };

  Flow::Receive receiver(const job::Load& load, Share& share) {
    const bool may_change = consignment_.on_unfit || consignment_.withholds_refused_lines;
    if (!load.destination->traits().drafts || may_change || share.layout.schema.empty())
      return [&share](const Batch& records) { return share.records.add(records); };
    keeping_fault(share, [&] { share.draft = std::make_unique<Parcel>(turn_, run_, job_, load, share.layout); });
    return [&share](const Batch& records) -> Finish {
      Finish write;
      try {
        if (share.draft) write = share.draft->add(records);
      } catch (const Error&) {
        write = [fault = std::current_exception()] { std::rethrow_exception(fault); };
      }
      return [&share, write = std::move(write)] { keeping_fault(share, write); };
    };
  }

  static void keeping_fault(Share& share, const std::function<void()>& action) {
    try {
      if (!share.fault) action();
    } catch (const Error&) {
      share.fault = std::current_exception();
    }
  }

  void find_owed() {
    const std::vector<const job::Load*> enabled = job_.enabled_loads();
    std::vector<size_t> places = consignment_.loads;
    if (places.empty()) {
      places.resize(enabled.size());
      std::iota(places.begin(), places.end(), 0);
    }
    for (const size_t place : places) {
      attempt(place, [&] {
        if (session_.has_arrived(progress_, *enabled[place])) return;
        places_.push_back(place);
        loads_.push_back(enabled[place]);
      });
    }
  }

  void attempt(size_t place, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      has_failed_ = true;
      if (consignment_.on_failure(place, error)) session_.fail_load(place, error);
    }
  }

  /// False if it must be made anew, since it has added lines to `withheld`.
  bool deliver(size_t place, const job::Load& load, Share& share, const Flow& flow, Bitmap& withheld) {
    // A source with no records may have named no columns.
    if (share.layout.schema.empty()) {
      note({load.name}, {});
      return true;
    }
    const connectors::Traits traits = load.destination->traits();
    const Ticket first = find_ticket(progress_, load.name).value_or(Ticket{load.name, new_delivery(turn_)});
    if (traits.immediate) note(first, {});
    std::unique_ptr<Parcel> own = std::move(share.draft);
    if (share.fault) std::rethrow_exception(share.fault);
    const auto identify = [&](uint32_t line) { return fmt::format("{} {}", first.delivery, line); };
    if (!own) own = std::make_unique<Parcel>(turn_, run_, job_, load, share.layout, identify);
    Parcel& parcel = *own;
    store::LoadRecord& record = run_.loads[place];
    try {
      const auto read = [&](size_t batch) {
        const Batch records = share.records.read(batch);
        return withheld.empty() ? records : keep_lines(records, [&](uint32_t line) { return !withheld.has(line); });
      };
      if (traits.immediate) {
        add_paced(parcel, share.records.batches(), read);
      } else {
        run_ordered(turn_.environment().threads, share.records.batches(),
                    [&](size_t batch) { return parcel.add(read(batch)); });
      }
    } catch (const Error&) {
      if (traits.immediate) parcel.count_into(record);
      throw;
    }
    if (traits.immediate) parcel.count_into(record);

    const std::vector<Refusal>& refusals = parcel.refusals();
    record.rejected += refusals.size();
    turn_.journal().warn_of_each(refusals.size(), "not accepted by " + load.label(), load.agent, [&](size_t i) {
      return fmt::format("{}: {} was rejected: {}", load.label(), flow.locate(refusals[i].line), refusals[i].reason);
    });
    consignment_.on_refusals(place, refusals);
    if (job_.kind == job::JobKind::action && !refusals.empty() && parcel.accepted() == 0)
      throw Error(refusals[0].reason);
    if (consignment_.withholds_refused_lines && !traits.immediate) {
      const size_t earlier = withheld.count();
      for (const Refusal& refusal : refusals) {
        if (refusal.line <= Flow::last_own_line) withheld.add(refusal.line);
      }
      if (withheld.count() != earlier) return false;
    }

    if (!traits.joins_store && !traits.immediate) note({load.name, parcel.delivery(), parcel.seal()}, {});
    const uint64_t in_doubt = traits.immediate ? 0 : parcel.accepted();
    record.in_doubt += in_doubt;
    parcel.commit();
    note({load.name}, parcel.store_writes());
    record.in_doubt -= in_doubt;
    parcel.count_into(record);
    return true;
  }

  void note(const Ticket& ticket, std::span<const store::Action> store_writes) {
    const std::string progress = with_ticket(progress_, ticket);
    session_.commit([&](const store::Fenced& transaction) {
      consignment_.save_progress(transaction, progress);
      for (const store::Action& write : store_writes) write(transaction.connection());
      return true;
    });
    progress_ = progress;
  }

  AppendSession& session_;
  Turn& turn_;
  const job::Job& job_;
  store::RunRecord& run_;
  const Consignment& consignment_;
  std::string progress_;
  /// The loads that are owed it, and their places among the enabled ones.
  std::vector<const job::Load*> loads_;
  std::vector<size_t> places_;
  bool has_failed_ = false;
};

}  // namespace

bool append(AppendSession& session, const Consignment& consignment) { return Appender(session, consignment).run(); }

Result append_extract(Turn& turn, const job::Job& job, const Occasion& occasion) {
  AppendSession session(turn, job, occasion.run);
  return session.perform([&] {
    session.begin();
    sweep_loads(turn, session.run(), job, [&](sql::Connection& connection, const std::string& delivery) {
      return store::is_mentioned(connection, store::trigger_queue(job.name), delivery);
    });
    append(session, {.progress = occasion.progress, .save_progress = occasion.save_progress});
  });
}

void count_appends(const Reading& reading) {
  std::vector<store::LoadRecord> loads;
  for (const job::Load* load : reading.job.enabled_loads())
    loads.push_back({.name = load->name, .place = load->known_place()});
  Extraction(reading).read_all([&](size_t load, const Layout& layout) -> Flow::Receive {
    if (const job::Load& own = *reading.job.enabled_loads()[load]; own.destination->traits().acts) {
      reading.journal.warn(fmt::format("only a run can tell how much {} changes", own.label()), own.agent);
      return [](const Batch&) -> Finish { return [] {}; };
    }
    return [&count = loads[load].inserted, is_one = layout.schema.is_bytes()](const Batch& share) -> Finish {
      return [&count, is_one, rows = share.rows()] { count = is_one ? 1 : count + rows; };
    };
  });
  reading.run.loads = std::move(loads);
}

}  // namespace sluice::run
