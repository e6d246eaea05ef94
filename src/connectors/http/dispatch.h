#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "connectors/http/idempotency.h"
#include "connectors/http/requests.h"
#include "net/http_client.h"

namespace sluice::connectors::http {

/// What the dispatches of one load share.
struct LoadState {
  const LoadSettings settings;
  const LoadRequest request;
  const Requests requests;
  const net::ServerUrl url;

  // Only one dispatch at a time uses these.
  Twins twins;
  bool has_deleted = false;
  size_t missing_deletes = 0;
  /// Why no more may be sent, or "".
  std::string fault;
};

/// Takes one batch of changes through the requests that each needs, to a verdict.
class Dispatch {
 public:
  /// Renders each change's first request. Many may be made at once.
  Dispatch(LoadState& load, const Changes& changes);

  /// The rest is for one dispatch at a time. A call's reply may lead to further calls.
  std::optional<net::Call> next_call();
  /// Changes that have not been sent by now are rejected.
  std::vector<Verdict> finish();

 private:
  struct Change {
    uint32_t row = 0;
    Op op = Op::insert;
    /// The destination may not hold what the baseline says, since an earlier run.
    bool was_in_doubt = false;
    /// A request of this run may have taken effect.
    bool may_have_arrived = false;
    std::string id;
    std::string fingerprint;
    /// One bit for each Verb that it has had, so that it cannot go round in circles.
    unsigned tried = 0;
    Part part;

    [[nodiscard]] bool is_in_doubt() const { return was_in_doubt || may_have_arrived; }
    [[nodiscard]] bool has_tried(Verb verb) const { return (tried >> static_cast<unsigned>(verb) & 1U) != 0; }
  };

  /// The changes that go in one request.
  struct Group {
    Verb verb;
    std::vector<Change*> changes;
    size_t bytes = 0;
  };

  // In dispatch.cpp: making requests.
  [[nodiscard]] const RequestForm* form(Verb verb) const { return load_.requests.form(verb); }
  bool render(Change& change, Verb verb, const Batch& records, size_t row);
  void follow_up(Change& change, std::optional<Verb> verb);
  void accept(const Change& change);
  void refuse(const Change& change, std::string reason);
  [[nodiscard]] std::string words_about(const Group& group, const net::ClientReply& reply) const;

  // In dispatch_rules.cpp: which request comes next. One that gives no Verb has given the change its verdict.
  std::optional<Verb> first_verb(Change& change);
  [[nodiscard]] Verb verb_for_new(const Change& change) const;
  std::optional<Verb> verb_for_existing(Change& change, Verb verb);
  void take_reply(const Group& group, const net::ClientReply& reply);
  void take_success(const Group& group, const net::ClientReply& reply);
  void take_refusal(const Group& group, const net::ClientReply& reply);
  void take_search(Change& change, const net::ClientReply& reply);
  void take_search_by_key(Change& change, const net::ClientReply& reply);
  void take_absence(Change& change);
  void judge_missing_deletes();

  LoadState& load_;
  Batch records_;
  std::vector<Change> changes_;
  std::deque<Group> waiting_;
  bool has_begun_ = false;
  std::vector<const Change*> missing_;
  std::vector<Verdict> verdicts_;
};

}  // namespace sluice::connectors::http
