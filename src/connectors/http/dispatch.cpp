#include "connectors/http/dispatch.h"

#include <algorithm>

#include "base/limits.h"
#include "connectors/http/reply_reading.h"

namespace sluice::connectors::http {
namespace {

constexpr size_t most_batch_bytes = 4 * limits::mebibyte;

/// Whether it is spelt the same in a URL, JSON and XML.
bool is_plain(std::string_view value) {
  std::string escaped;
  append_escaped(escaped, value, expr::Escape::url);
  return escaped == value;
}

}  // namespace

Dispatch::Dispatch(LoadState& load, const Changes& changes)
    : load_(load), records_(load.requests.extend(changes)), changes_(changes.size()) {
  std::map<Verb, Group*> latest;
  for (uint32_t row = 0; row < changes.size(); ++row) {
    Change& change = changes_[row];
    change = {.row = row,
              .op = changes.ops[row],
              .was_in_doubt = !changes.in_doubt.empty() && changes.in_doubt[row] != 0,
              .id = changes.ids.empty() ? "" : changes.ids[row],
              .fingerprint = fingerprint(load.request, records_.lines.empty() ? 0 : records_.lines[row],
                                         load.requests.json_of(records_, row))};
    const std::optional<Verb> verb = first_verb(change);
    if (!verb || !render(change, *verb, records_, row)) continue;
    const Part& part = change.part;
    Group*& group = latest[*verb];
    const bool fits = group != nullptr && group->changes.size() < form(*verb)->batch() &&
                      group->bytes + part.body.size() <= most_batch_bytes &&
                      group->changes[0]->part.target == part.target && group->changes[0]->part.headers == part.headers;
    if (!fits) group = &waiting_.emplace_back(Group{*verb});
    group->changes.push_back(&change);
    group->bytes += part.body.size();
  }
}

bool Dispatch::render(Change& change, Verb verb, const Batch& records, size_t row) {
  change.tried |= 1U << static_cast<unsigned>(verb);
  try {
    change.part = form(verb)->render(records, row);
    return true;
  } catch (const Error& error) {
    refuse(change, error.what());
    return false;
  }
}

void Dispatch::follow_up(Change& change, std::optional<Verb> verb) {
  if (verb && render(change, *verb, load_.requests.with_id(records_, change.row, change.id), 0))
    waiting_.push_front({*verb, {&change}});
}

std::optional<net::Call> Dispatch::next_call() {
  if (!std::exchange(has_begun_, true) && load_.request.layout.key.empty()) {
    for (Change& change : changes_) load_.twins.distinguish(change.fingerprint);
  }
  if (waiting_.empty() || !load_.fault.empty()) return std::nullopt;
  Group group = std::move(waiting_.front());
  waiting_.pop_front();
  std::vector<const Part*> parts;
  std::string fingerprints = verb_names.at(static_cast<size_t>(group.verb));
  for (const Change* change : group.changes) {
    parts.push_back(&change->part);
    fingerprints += change->fingerprint;
  }
  net::ClientRequest request = form(group.verb)->assemble(load_.url, parts);
  if (!is_search(group.verb)) add_idempotency_key(request, load_.settings.idempotency_header, std::move(fingerprints));
  return net::Call{std::move(request),
                   [this, group = std::move(group)](const net::ClientReply& reply) { take_reply(group, reply); }};
}

std::vector<Verdict> Dispatch::finish() {
  for (const Group& group : waiting_) {
    for (const Change* change : group.changes) refuse(*change, net::not_sent);
  }
  judge_missing_deletes();
  std::ranges::sort(verdicts_, {}, &Verdict::row);
  return std::move(verdicts_);
}

void Dispatch::accept(const Change& change) {
  if (!change.id.empty()) verdicts_.push_back({.row = change.row, .outcome = Outcome::accepted, .id = change.id});
}

void Dispatch::refuse(const Change& change, std::string reason) {
  verdicts_.push_back({change.row, change.may_have_arrived ? Outcome::unknown : Outcome::rejected, std::move(reason)});
}

/// The run can hide only a record's own sensitive values, and only as they are spelt in it.
std::string Dispatch::words_about(const Group& group, const net::ClientReply& reply) const {
  const Schema& schema = load_.request.layout.schema;
  for (size_t column = 0; column < schema.size(); ++column) {
    if (!schema[column].sensitive) continue;
    const Value value = records_.at(group.changes[0]->row, column);
    if (group.changes.size() > 1 || value.kind == Kind::binary || !is_plain(value.view())) return "";
  }
  return words_of(reply);
}

}  // namespace sluice::connectors::http
