#pragma once

#include <optional>

#include "e2e/one_worker.h"
#include "holds/repair_support.h"
#include "store/open.h"
#include "support/mysql/mysql_database.h"
#include "zone/agents.h"
#include "zone/queue.h"
#include "zone/reader.h"
#include "zone/set_aside.h"

namespace sluice::test {

/// The job "people" publishes to the topic of that name, for the subscribers "lms" and "library".
class OperatedZone : public OneWorker {
 protected:
  OperatedZone() { environment["SLUICE_STORE"] = "sqlite:" + (folder / "state.db"); }

  void SetUp() override { subscribe("'people'"); }

  /// `subscription` is that of "lms".
  void subscribe(const std::string& subscription, const std::string& more = {}) const {
    configure(fmt::format(R"(
[agents.lms]
type = "subscriber"
subscribe = [{}]

[agents.library]
type = "subscriber"
subscribe = ["people"]

[jobs.people]
key = ["id"]
sensitive = ["pin"]
safeguard.enabled = false
extract = {{ agent = "files", path = "people.csv" }}
loads = [{{ agent = "zone", topic = "people", columns = ["id", "name", "pin"] }}]
{})",
                          subscription, more));
  }

  /// Rows such as "1,ann,7001 2,bob,7002".
  void publish(const std::string& rows) {
    feed_people(*this, rows, "id,name,pin");
    const Ended ended = run();
    ASSERT_EQ(ended.exit, 0) << ended.all();
  }

  Ended json(const std::string& words) { return sluice(words + " --json"); }

  /// "green enabled 2".
  std::string standing(const std::string& agent) {
    const Ended shown = json("agent show " + agent);
    return fmt::format("{} {} {}", shown.json("/light"), shown.json("/state"), shown.json("/queued"));
  }

  store::Database& store() {
    if (!store_) store_ = store::open(environment.at("SLUICE_STORE"));
    return *store_;
  }

  void execute(const std::string& statement) {
    store().transact([&](sql::Connection& transaction) { transaction.execute(statement); });
  }

  /// Takes all that waits, as delivery does, and returns the messages' text. It sets aside any that has `refused`.
  std::string take(const std::string& agent, const std::string& refused = "nothing") {
    const zone::Config none{};
    const zone::Packet packet = zone::Reader(store(), none).read(agent, {1000});
    std::string taken;
    store().transact([&](sql::Connection& transaction) {
      for (const zone::Message& message : packet.messages) {
        const std::string text(message.text);
        if (contains(text, refused)) {
          zone::set_aside(transaction, agent, message, "HTTP 422");
        } else {
          taken += text + "\n";
        }
      }
      const zone::Acknowledgement all{agent, packet.through};
      zone::acknowledge(transaction, {&all, 1});
      zone::note_contact(transaction, agent);
    });
    return taken;
  }

  void fail_to_reach(const std::string& agent) {
    store().transact([&](sql::Connection& transaction) { zone::note_failure(transaction, agent, "HTTP 503"); });
  }

  void use_mysql() { environment["SLUICE_STORE"] = mysql_.emplace().url(); }

 private:
  std::optional<MysqlDatabase> mysql_;
  std::unique_ptr<store::Database> store_;
};

}  // namespace sluice::test
