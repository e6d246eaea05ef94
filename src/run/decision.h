#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "run/environment.h"

/// The two ways out of a hold. A run that fails is returned as failed; these throw only if none could start.
namespace sluice::run {

class Turn;

struct Decision {
  /// The held runs that were reviewed; none for whichever are held. Any run of a family stands for all of them.
  std::vector<int64_t> runs;
  std::string by;
  std::string reason;
  /// It is for a child alone, whose family stays held.
  bool child = false;

  /// The rest are for an approval.
  bool skip_deletes = false;
  /// An expr::ChangeCondition, or "" for every change.
  std::string where;
  /// The date until which the deletes wait, or "".
  std::string defer_deletes;

  [[nodiscard]] bool is_whole() const { return !skip_deletes && where.empty() && defer_deletes.empty(); }

  /// For a worker.
  [[nodiscard]] std::string encode() const;
  static Decision decode(std::string_view bytes);
};

/// Loads the held change sets of a job and of those below it. The result is the first run's, parents first.
/// After an approval that was cut short, it sends the rest of that.
Result approve(const Environment& environment, const job::Job& job, const Decision& decision);

/// The same in a turn that has been taken. `on_clear` is part of the transaction in which the approval takes effect.
Result approve_in(Turn& turn, const Decision& decision,
                  const std::function<void(const store::Fenced&, int64_t run)>& on_clear);

/// Discards them. The jobs need not be in the config any more.
Result roll_back(const Environment& environment, const std::string& job, const Decision& decision);

}  // namespace sluice::run
