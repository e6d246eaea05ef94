#include <functional>
#include <set>
#include <span>
#include <utility>

#include "connectors/ldap/entry_load.h"
#include "connectors/ldap/planner.h"

namespace sluice::connectors::ldap {
namespace {

constexpr size_t largest_wave = 1000;

/// How many changes from the start can be under way together: none has the key or DN of another, or is its parent.
size_t count_independent(std::span<const EntryChange> changes) {
  std::set<std::string> keys;
  std::set<std::string> names;
  std::set<std::string> parents;
  size_t count = 0;
  for (; count < changes.size() && count < largest_wave; ++count) {
    const Dn& dn = changes[count].image.dn;
    if (parents.contains(dn.folded()) || names.contains(*parents.insert(dn.folded_parent()).first)) break;
    if (!names.insert(dn.folded()).second || !keys.insert(fold_key(changes[count].image.key)).second) break;
  }
  return count;
}

/// Why the change is rejected, or "" if the reply will do.
std::string refusal_of(const Request& request, const Reply& reply) {
  if (reply.succeeded() || (request.kind == Request::Kind::remove && reply.code == Code::no_such_entry)) return {};
  // What can hold no password cannot bind.
  if (!request.condition.empty() && reply.code == Code::class_violation) return {};
  if (reply.code == Code::condition_failed) return "the agent may not read its userPassword, and so cannot lock it";
  if (reply.code == Code::already_exists)
    return "another entry has its DN or one of its unique values, and was left alone; " + reply.complaint;
  if (reply.code == Code::no_such_entry && request.kind != Request::Kind::modify)
    return "the entry above its DN, or one that it names, does not exist; " + reply.complaint;
  return reply.complaint;
}

class EntrySink final : public Sink {
 public:
  EntrySink(Load load, LoadRequest request)
      : load_(std::move(load)),
        request_(std::move(request)),
        mapping_(load_, request_.layout),
        directory_(load_.server.resolve(), request_.run.oversight.stop),
        accounts_(load_.settings, directory_.is_active_directory()),
        finder_(directory_, load_, mapping_, accounts_),
        planner_(directory_, load_, mapping_, accounts_, request_) {
    directory_.check_attributes(mapping_.attribute_names());
    directory_.require(mapping_.base());
  }

  Delivery upsert(const Changes& changes) override {
    std::vector<EntryChange> prepared;
    std::vector<Verdict> unfit;
    for (uint32_t row = 0; row < changes.size(); ++row) {
      try {
        prepared.push_back(prepare(changes, row));
      } catch (const Error& error) {
        unfit.push_back({row, Outcome::rejected, error.what()});
      }
    }
    return [this, prepared = std::move(prepared), verdicts = std::move(unfit)]() mutable {
      for (std::span<const EntryChange> rest = prepared; !rest.empty();) {
        const std::span<const EntryChange> wave = rest.first(count_independent(rest));
        for (Task& task : send(wave)) verdicts.push_back(std::move(task.verdict));
        rest = rest.subspan(wave.size());
      }
      return std::move(verdicts);
    };
  }

  Delivery remove(const Changes& changes) override { return upsert(changes); }
  void commit() override {}

 private:
  struct Task {
    const EntryChange* change;
    Plan plan;
    Verdict verdict;
    bool was_renamed = false;

    [[nodiscard]] bool stands() const { return verdict.outcome == Outcome::accepted; }
    void reject(std::string reason) { verdict = {change->row, Outcome::rejected, std::move(reason)}; }
  };

  [[nodiscard]] EntryChange prepare(const Changes& changes, uint32_t row) const {
    EntryChange change{.row = row,
                       .op = changes.ops[row],
                       .is_in_doubt = !changes.in_doubt.empty() && changes.in_doubt[row] != 0,
                       .id = changes.ids.empty() ? "" : changes.ids[row]};
    if (change.op == Op::remove) {
      // Its key is enough, if its old values no longer make an entry.
      change.image = mapping_.try_image(changes.before, row)
                         .value_or(Image{.dn = mapping_.base(), .key = mapping_.key_of(changes.before, row)});
      return change;
    }
    change.image = mapping_.image(changes.after, row);
    change.first_values = mapping_.first_values(changes.after, row);
    if (change.op == Op::update) change.before = mapping_.try_image(changes.before, row);
    return change;
  }

  std::vector<Task> send(std::span<const EntryChange> wave) {
    std::vector<Task> tasks = plan(wave);
    request_.check_lease();
    rename(tasks);
    write(tasks);
    take_renames_back(tasks);
    learn_ids(tasks);
    return tasks;
  }

  std::vector<Task> plan(std::span<const EntryChange> wave) {
    std::vector<Finder::Sought> sought;
    for (const EntryChange& change : wave)
      sought.push_back({change.before ? &*change.before : &change.image, change.id});
    const std::vector<Finder::Found> found = finder_.find(sought);
    std::vector<Task> tasks;
    for (size_t index = 0; index < wave.size(); ++index) {
      Task& task = tasks.emplace_back(Task{.change = &wave[index], .verdict = {wave[index].row, Outcome::accepted}});
      if (found[index].entry) task.verdict.id = directory_.id_of(*found[index].entry);
      try {
        task.plan = planner_.plan(wave[index], found[index]);
      } catch (const Error& error) {
        task.reject(error.what());
      }
    }
    return tasks;
  }

  /// Sends together the request that each task has, if any, and gives it the reply.
  void exchange(std::vector<Task>& tasks, const std::function<std::optional<Request>(Task&)>& request_of,
                const std::function<void(Task&, const Request&, const Reply&)>& take) {
    std::vector<Request> requests;
    std::vector<Task*> owners;
    for (Task& task : tasks) {
      std::optional<Request> request = request_of(task);
      if (!request) continue;
      requests.push_back(std::move(*request));
      owners.push_back(&task);
    }
    const std::vector<Reply> replies = directory_.exchange(requests);
    for (size_t index = 0; index < replies.size(); ++index) take(*owners[index], requests[index], replies[index]);
  }

  void rename(std::vector<Task>& tasks) {
    exchange(
        tasks, [](Task& task) { return std::move(task.plan.rename); },
        [&](Task& task, const Request& request, const Reply& reply) {
          if (!reply.succeeded()) return task.reject(refusal_of(request, reply));
          task.was_renamed = true;
          finder_.note(task.change->image);
        });
  }

  void write(std::vector<Task>& tasks) {
    exchange(
        tasks, [](Task& task) { return task.stands() ? std::move(task.plan.write) : std::nullopt; },
        [&](Task& task, const Request& request, const Reply& reply) {
          if (std::string reason = refusal_of(request, reply); !reason.empty()) return task.reject(std::move(reason));
          if (request.kind != Request::Kind::add) return;
          task.verdict.id = reply.id;
          finder_.note(task.change->image);
        });
  }

  /// A rejected record's entry must be as it was.
  void take_renames_back(std::vector<Task>& tasks) {
    exchange(
        tasks,
        [](Task& task) {
          return task.was_renamed && !task.stands() ? std::optional(task.plan.rename_back) : std::nullopt;
        },
        [](Task& task, const Request&, const Reply& reply) {
          if (!reply.succeeded()) task.verdict.outcome = Outcome::unknown;
        });
  }

  void learn_ids(std::vector<Task>& tasks) {
    exchange(
        tasks,
        [&](Task& task) -> std::optional<Request> {
          if (!task.stands() || !task.verdict.id.empty() || task.change->op == Op::remove) return {};
          return Request{.dn = task.change->image.dn.text(), .attributes = {directory_.id_attribute()}};
        },
        [&](Task& task, const Request&, const Reply& reply) {
          if (!reply.entries.empty()) task.verdict.id = directory_.id_of(reply.entries[0]);
        });
  }

  const Load load_;
  const LoadRequest request_;
  const Mapping mapping_;
  Directory directory_;
  const Switch accounts_;
  Finder finder_;
  const Planner planner_;
};

}  // namespace

std::unique_ptr<Sink> open_entry_sink(const Load& load, const LoadRequest& request) {
  return std::make_unique<EntrySink>(load, request);
}

}  // namespace sluice::connectors::ldap
