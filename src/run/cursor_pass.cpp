#include "run/cursor_pass.h"

#include <algorithm>
#include <map>
#include <utility>

#include "connectors/tables/cursor_source.h"
#include "run/append_extract.h"
#include "run/open_extract.h"
#include "run/tickets.h"

namespace sluice::run {
namespace {

class CursorPass {
 public:
  CursorPass(AppendSession& session, std::span<const CursorLoad> loads)
      : session_(session),
        job_(session.job()),
        loads_(loads),
        source_(open_extract(job_, 0, session.turn().info(session.run(), job_, job_.extract.agent),
                             loads.front().cursor.checkpoint)) {}

  void run() {
    Consignment consignment{.source = source_.get()};
    for (const CursorLoad& load : loads_) {
      consignment.loads.push_back(load.place);
      if (const auto ticket = find_ticket(load.cursor.progress, load.cursor.load))
        latest_ = with_ticket(latest_, *ticket);
    }
    consignment.progress = latest_;
    consignment.save_progress = std::bind_front(&CursorPass::save, this);
    consignment.on_refusals = std::bind_front(&CursorPass::note_refusals, this);
    consignment.withholds_refused_lines = std::ranges::any_of(job_.nodes, &job::Node::repeats_lines);
    // A row that came again could be counted a second time by a step that it had reached.
    if (!job_.loses_lines()) consignment.on_unfit = std::bind_front(&CursorPass::note_unfit, this);
    append(session_, consignment);

    session_.run().invalid += unfit_.count();
    session_.turn().journal().warn_of_each(unfit_.count(), "rejected by a step", {},
                                           [&](size_t i) { return reasons_[i]; });
  }

 private:
  /// What one load has not had, and so where it will stand once the rest has arrived.
  struct Outcome {
    Bitmap refused;
    std::optional<std::string> next;
  };

  void note_unfit(uint32_t line, const std::string& reason) {
    if (!unfit_.has(line) && reasons_.size() < Journal::most_listed) {
      reasons_.push_back(fmt::format("{}: {}", source_->locate(line), reason));
    }
    unfit_.add(line);
  }

  void note_refusals(size_t place, std::span<const Refusal> refusals) {
    Outcome& outcome = outcomes_[place];
    for (const Refusal& refusal : refusals) {
      if (refusal.line <= Flow::last_own_line) {
        outcome.refused.add(refusal.line);
      } else if (job_.loses_lines()) {
        fail("it rejected a record that a step made from many rows, so its cursor stays, and they all come again");
      }
    }
    outcome.next = checkpoint_owing(outcome.refused);
  }

  [[nodiscard]] std::string checkpoint_owing(const Bitmap& refused) const {
    return dynamic_cast<const connectors::tables::CursorSource&>(*source_).checkpoint_owing(unfit_ | refused);
  }

  /// Its transaction may be run again, so it goes by how `progress` differs from the last that was not the same.
  void save(const store::Fenced& transaction, const std::string& progress) {
    if (progress != latest_) earlier_ = std::exchange(latest_, progress);
    for (const CursorLoad& load : loads_) {
      const std::string& name = load.cursor.load;
      const std::optional<Ticket> ticket = find_ticket(progress, name);
      if (!ticket) continue;
      const std::string own = with_ticket({}, *ticket);
      const std::optional<Ticket> before = find_ticket(earlier_, name);
      if (before && with_ticket({}, *before) == own) continue;

      store::LoadCursor cursor{job_.name, name, load.cursor.place};
      const std::optional<std::string>& next = outcomes_[load.place].next;
      if (ticket->delivery.empty()) {
        cursor.checkpoint = next ? *next : checkpoint_owing({});
      } else {
        cursor.checkpoint = load.cursor.checkpoint;
        cursor.progress = own;
        cursor.next = next.value_or(cursor.checkpoint);
      }
      store::save_cursor(transaction, cursor);
    }
  }

  AppendSession& session_;
  const job::Job& job_;
  std::span<const CursorLoad> loads_;
  std::unique_ptr<Source> source_;
  /// The lines that a step has rejected, and the first of their reasons.
  Bitmap unfit_;
  std::vector<std::string> reasons_;
  std::map<size_t, Outcome> outcomes_;
  std::string earlier_;
  std::string latest_;
};

}  // namespace

void append_from_checkpoint(AppendSession& session, std::span<const CursorLoad> loads) {
  CursorPass(session, loads).run();
}

}  // namespace sluice::run
