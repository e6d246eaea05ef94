#include "world.h"

#include "base/log.h"
#include "run/decision.h"
#include "store/open.h"

namespace sluice::test {
namespace {

using connectors::Destination;

class FaultyConnection final : public sql::Connection {
 public:
  FaultyConnection(std::unique_ptr<sql::Connection> inner, Faults& faults)
      : inner_(std::move(inner)), faults_(faults) {}

  [[nodiscard]] sql::Dialect dialect() const override { return inner_->dialect(); }
  uint64_t execute(std::string_view statement, sql::Params params) override {
    uint64_t rows = 0;
    faults_.perform([&] { rows = inner_->execute(statement, params); }, !in_transaction_);
    return rows;
  }
  std::unique_ptr<sql::Rows> query(std::string_view statement, sql::Params params) override {
    std::unique_ptr<sql::Rows> rows;
    faults_.perform([&] { rows = inner_->query(statement, params); }, false);
    return rows;
  }
  int64_t last_insert_id() override { return inner_->last_insert_id(); }
  void begin() override {
    faults_.perform([&] { inner_->begin(); }, false);
    in_transaction_ = true;
  }
  void commit() override {
    in_transaction_ = false;
    faults_.perform([&] { inner_->commit(); });
  }
  void rollback() override {
    in_transaction_ = false;
    inner_->rollback();
  }
  [[nodiscard]] size_t statement_limit() const override { return inner_->statement_limit(); }

 private:
  std::unique_ptr<sql::Connection> inner_;
  Faults& faults_;
  bool in_transaction_ = false;
};

class FaultySink final : public Sink {
 public:
  FaultySink(std::unique_ptr<Sink> inner, Faults& faults) : inner_(std::move(inner)), faults_(faults) {}

  Delivery upsert(const Changes& changes) override { return wrap(inner_->upsert(changes)); }
  Delivery remove(const Changes& changes) override { return wrap(inner_->remove(changes)); }
  std::string seal() override {
    std::string ticket;
    faults_.perform([&] { ticket = inner_->seal(); });
    return ticket;
  }
  void commit() override {
    faults_.perform([&] { inner_->commit(); });
  }

 private:
  Delivery wrap(const Delivery& delivery) {
    return [this, delivery] {
      std::vector<Verdict> verdicts;
      faults_.perform([&] { verdicts = delivery(); });
      return verdicts;
    };
  }

  std::unique_ptr<Sink> inner_;
  Faults& faults_;
};

class FaultyDestination final : public Destination {
 public:
  FaultyDestination(std::shared_ptr<const Destination> inner, Faults& faults)
      : inner_(std::move(inner)), faults_(faults) {}

  [[nodiscard]] connectors::Traits traits() const override { return inner_->traits(); }
  [[nodiscard]] std::string place() const override { return inner_->place(); }
  [[nodiscard]] std::unique_ptr<Sink> open(const connectors::LoadRequest& request) const override {
    std::unique_ptr<Sink> sink;
    faults_.perform([&] { sink = inner_->open(request); });
    return std::make_unique<FaultySink>(std::move(sink), faults_);
  }
  [[nodiscard]] bool settle(const connectors::LoadRequest& request, const std::string& ticket) const override {
    return inner_->settle(request, ticket);
  }
  void sweep(const connectors::LoadRequest& request,
             const std::function<bool(const std::string&)>& is_abandoned) const override {
    inner_->sweep(request, is_abandoned);
  }

 private:
  std::shared_ptr<const Destination> inner_;
  Faults& faults_;
};

class DirectorySink final : public Sink {
 public:
  explicit DirectorySink(Directory& directory) : directory_(directory) {}

  Delivery upsert(const Changes& changes) override {
    return [this, &changes] { return apply(changes); };
  }
  Delivery remove(const Changes& changes) override { return upsert(changes); }
  void commit() override {}

 private:
  std::vector<Verdict> apply(const Changes& changes) {
    std::vector<Verdict> verdicts;
    for (uint32_t row = 0; row < changes.size(); ++row) {
      const std::string id(changes.records().at(row, 0).view());
      ++directory_.writes;
      if (directory_.refused.contains(id)) {
        verdicts.push_back({row, Outcome::rejected, "not today"});
      } else if (changes.ops[row] == Op::remove) {
        directory_.people.erase(id);
      } else {
        directory_.people[id] = changes.after.at(row, 1).view();
      }
    }
    return verdicts;
  }

  Directory& directory_;
};

class DirectoryDestination final : public Destination {
 public:
  explicit DirectoryDestination(Directory& directory) : directory_(directory) {}

  [[nodiscard]] connectors::Traits traits() const override { return {.table = true}; }
  [[nodiscard]] std::string place() const override { return "memory"; }
  [[nodiscard]] std::unique_ptr<Sink> open(const connectors::LoadRequest& /*request*/) const override {
    if (directory_.down) fail("the directory is down");
    return std::make_unique<DirectorySink>(directory_);
  }

 private:
  Directory& directory_;
};

constexpr std::string_view config = R"(
[agents.files]
type = "files"
[jobs.people]
key = ["id"]
timezone = "America/Chicago"
extract = { agent = "files", path = "people.csv" }
[[jobs.people.loads]]
name = "directory"
agent = "files"
path = "replaced-by-the-directory.csv"
)";

}  // namespace

People make_people(int first, int end) {
  People people;
  for (int id = first; id < end; ++id) people[std::to_string(id)] = "name" + std::to_string(id);
  return people;
}

void Faults::arm(const Plan& plan) {
  plan_ = plan;
  count_ = 0;
}

void Faults::perform(const std::function<void()>& operation, bool is_lasting) {
  const bool is_chosen = (is_lasting || !plan_.only_lasting) && ++count_ == plan_.operation;
  const bool strikes = is_chosen || (plan_.crash && has_struck());
  if (!strikes || (is_chosen && plan_.after)) operation();
  if (strikes) throw sql::SqlError(sql::SqlError::Cause::disconnected, "injected fault");
}

namespace {

void for_every_operation(Faults::Plan plan, const FaultyAttempt& attempt) {
  for (plan.operation = 1; !::testing::Test::HasFailure(); ++plan.operation) {
    SCOPED_TRACE(fmt::format("operation {}, after {}, crash {}", plan.operation, plan.after, plan.crash));
    if (!attempt(plan)) break;
  }
  EXPECT_GT(plan.operation, plan.only_lasting ? 3 : 30);
}

}  // namespace

// A crash anywhere else leaves what one of these does.
void for_every_crash(const FaultyAttempt& attempt) {
  for_every_operation({.crash = true, .only_lasting = true}, attempt);
  for_every_operation({.after = true, .crash = true, .only_lasting = true}, attempt);
}

void for_every_fault(const FaultyAttempt& attempt) {
  for_every_operation({}, attempt);
  for_every_operation({.after = true, .only_lasting = true}, attempt);
  for_every_crash(attempt);
}

World::World(sql::Dialect dialect, const std::string& more_toml)
    : store(dialect), database_([this, connect = store::connector(store.url())] {
        return std::make_unique<FaultyConnection>(connect(), faults_);
      }) {
  log::set_threshold(log::Level::off);
  store.database();
  folder.write("config.toml", std::string(config) + more_toml);
  catalog_ = job::Catalog::read(folder.path());
  job().loads.front().destination = std::make_shared<DirectoryDestination>(directory);
  for (auto& [name, each] : catalog_.jobs) {
    for (job::Load& load : each.loads) redirect(load, load.destination);
  }
}

void World::redirect(job::Load& load, std::shared_ptr<const Destination> destination) {
  load.destination = std::make_shared<FaultyDestination>(std::move(destination), faults_);
}

void World::reset() {
  store.wipe();
  directory = {};
}

void World::feed(const People& people) const {
  std::string text = "id,name\n";
  for (const auto& [id, name] : people) text += fmt::format("{},{}\n", id, name);
  folder.write("people.csv", text);
}

run::Environment World::environment() {
  return {.store = database_, .catalog = catalog_, .threads = 1, .clock = [this] { return time; }};
}

store::RunRecord World::run(const run::Options& options) { return run::run_job(environment(), job(), options).run; }

store::RunRecord World::run(const std::string& name) { return run::run_job(environment(), job(name)).run; }

run::Found World::take_trigger(const std::string& name) { return run::run_trigger(environment(), job(name), {}); }

store::RunRecord World::approve(const std::string& name) {
  return run::approve(environment(), job(name), {.by = "test"}).run;
}

store::RunRecord World::roll_back(const std::string& name) {
  return run::roll_back(environment(), name, {.by = "test"}).run;
}

bool World::under_fault(const Faults::Plan& plan, const std::function<void()>& action) {
  faults_.arm(plan);
  try {
    action();
  } catch (const Error& error) {
    EXPECT_TRUE(faults_.has_struck()) << error.what();
  }
  const bool struck = faults_.has_struck();
  faults_.arm({});
  store.expire_leases();
  return struck;
}

}  // namespace sluice::test
