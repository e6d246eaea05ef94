#include <algorithm>

#include "connectors/http/dispatch.h"
#include "connectors/http/reply_reading.h"

namespace sluice::connectors::http {
namespace {

bool is_absence(const net::ClientReply& reply) { return reply.status == 404 || reply.status == 410; }

/// Whether the server has turned down what was in the request.
bool is_refusal(const net::ClientReply& reply) {
  return reply.status / 100 == 4 && !net::is_transient(reply) && reply.status != 401 && reply.status != 407;
}

}  // namespace

std::optional<Verb> Dispatch::first_verb(Change& change) {
  if (change.op == Op::remove) return verb_for_existing(change, Verb::remove);
  // An insert that has an id has arrived before.
  const bool may_be_new = form(Verb::update) != nullptr ? change.op == Op::insert && change.id.empty()
                                                        : change.op == Op::insert || change.was_in_doubt;
  if (!may_be_new) return verb_for_existing(change, Verb::update);
  return form(Verb::find_by_key) != nullptr ? Verb::find_by_key : verb_for_new(change);
}

Verb Dispatch::verb_for_new(const Change& change) const {
  return change.was_in_doubt && form(Verb::find) != nullptr ? Verb::find : Verb::insert;
}

std::optional<Verb> Dispatch::verb_for_existing(Change& change, Verb verb) {
  if (verb == Verb::update && load_.settings.ignores_updates) {
    accept(change);
  } else if (form(verb) == nullptr) {
    refuse(change, fmt::format(R"(the load has no `{0}` request. Add one, or set `{0} = "ignore"`)",
                               verb_names.at(static_cast<size_t>(verb))));
  } else if (!form(verb)->needs_id() || !change.id.empty()) {
    return verb;
  } else if (form(Verb::find) != nullptr) {
    return Verb::find;
  } else {
    refuse(change, "the destination may hold it, but its id is not known. Add a `find` request to the load");
  }
  return std::nullopt;
}

void Dispatch::take_reply(const Group& group, const net::ClientReply& reply) {
  if (group.verb == Verb::find && (reply.is_success() || is_absence(reply)))
    return take_search(*group.changes[0], reply);
  if (group.verb == Verb::find_by_key && (reply.is_success() || is_refusal(reply)))
    return take_search_by_key(*group.changes[0], reply);
  for (Change* change : group.changes) change->may_have_arrived |= reply.is_in_doubt && !is_search(group.verb);
  if (reply.is_success()) return take_success(group, reply);
  if (is_refusal(reply)) return take_refusal(group, reply);
  const std::string reason = reply.summary() + words_about(group, reply);
  for (const Change* change : group.changes) refuse(*change, reason);
}

void Dispatch::take_success(const Group& group, const net::ClientReply& reply) {
  const RequestForm& request = *form(group.verb);
  const size_t size = group.changes.size();
  const std::vector<Verdict> verdicts = judge_success(request.settings(), group.changes[0]->part.body, reply, size);
  const auto ids = request.id() ? ids_in(*request.id(), reply, size) : std::vector<std::string>();
  const bool has_any_id = std::ranges::any_of(ids, [](const std::string& id) { return !id.empty(); });
  load_.has_deleted |= group.verb == Verb::remove;
  for (size_t index = 0; index < size; ++index) {
    Change& change = *group.changes[index];
    if (verdicts[index].outcome != Outcome::accepted) {
      change.may_have_arrived |= verdicts[index].outcome == Outcome::unknown;
      refuse(change, verdicts[index].reason + words_about(group, reply));
      continue;
    }
    if (request.id()) change.id = ids[index];
    if (!request.id() || !change.id.empty()) {
      accept(change);
    } else if (has_any_id || !reply.failure.empty()) {
      change.may_have_arrived = true;
      refuse(change,
             "the reply has no id for it" + (reply.failure.empty() ? words_about(group, reply) : ": " + reply.failure));
    } else if (form(Verb::find) == nullptr) {
      // The record stays accepted, as sending it again would make a second one. But no more may lose their ids.
      load_.fault = fmt::format(
          "the reply to an insert has no id at {}. Correct `id`, and add a `find` request for the "
          "records that have been inserted without one.",
          request.id()->written());
    }
  }
}

void Dispatch::take_refusal(const Group& group, const net::ClientReply& reply) {
  if (group.changes.size() > 1) {
    const auto middle = group.changes.begin() + std::ssize(group.changes) / 2;
    waiting_.push_front({group.verb, {middle, group.changes.end()}});
    waiting_.push_front({group.verb, {group.changes.begin(), middle}});
    return;
  }
  Change& change = *group.changes[0];
  const bool is_own_record = group.verb == Verb::insert && reply.status == 409 &&
                             (change.is_in_doubt() || load_.settings.if_exists == IfExists::update) &&
                             !load_.request.layout.key.empty() && !change.has_tried(Verb::update) &&
                             !change.has_tried(Verb::find);
  if (is_own_record) return follow_up(change, verb_for_existing(change, Verb::update));
  if (group.verb == Verb::update && is_absence(reply) && change.was_in_doubt && !change.has_tried(Verb::insert))
    return follow_up(change, Verb::insert);
  if (group.verb == Verb::remove && reply.status == 410) return accept(change);
  if (group.verb == Verb::remove && reply.status == 404) return take_absence(change);
  refuse(change, reply.summary() + words_about(group, reply));
}

void Dispatch::take_search(Change& change, const net::ClientReply& reply) {
  const ReplyPlace& place = *form(Verb::find)->id();
  try {
    const auto found = reply.is_success() ? place.values_in(reply) : std::vector<std::string>();
    if (found.size() > 1) fail("{} records match, where one at most may", found.size());
    if (found.empty() || (found[0].empty() && !place.has_star())) return take_absence(change);
    check_owner(form(Verb::find)->settings(), reply, change.part.owner);
    change.id = ids_in(place, reply, 1)[0];
    if (change.id.empty()) fail("the reply has no id at {}", place.written());
  } catch (const Error& error) {
    return refuse(change, fmt::format("`find`: {}", error.what()));
  }
  follow_up(change, verb_for_existing(change, change.op == Op::remove ? Verb::remove : Verb::update));
}

/// A service may refuse or ignore a filter that it does not know, so only the record's own `owner` counts as found.
void Dispatch::take_search_by_key(Change& change, const net::ClientReply& reply) {
  if (reply.is_success()) change.id = id_of_owner(form(Verb::find_by_key)->settings(), reply, change.part.owner);
  follow_up(change, change.id.empty() ? verb_for_new(change) : Verb::update);
}

void Dispatch::take_absence(Change& change) {
  if (change.op == Op::remove) return change.is_in_doubt() ? accept(change) : missing_.push_back(&change);
  if (change.has_tried(Verb::insert)) return refuse(change, "HTTP 409, and `find` does not find it");
  if (!change.was_in_doubt) return refuse(change, "`find` does not find it");
  follow_up(change, Verb::insert);
}

/// A wrong path gets 404 too, and would make every delete look done.
void Dispatch::judge_missing_deletes() {
  constexpr size_t too_many = 5;
  load_.missing_deletes += missing_.size();
  const IfMissing rule = load_.settings.if_missing;
  const bool is_suspect = !load_.has_deleted && load_.missing_deletes >= too_many;
  if (rule == IfMissing::accept || (rule == IfMissing::guess && !is_suspect)) return;
  for (const Change* change : missing_) {
    refuse(*change, rule == IfMissing::reject
                        ? "it was not found"
                        : R"(no delete of this run has found its record, so the path may be wrong. If they are really )"
                          R"(gone, set `if_missing = "accept"`)");
  }
}

}  // namespace sluice::connectors::http
