#include "zone/publish.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "formats/encoder.h"
#include "zone/appender.h"
#include "zone/change_json.h"
#include "zone/provisions.h"
#include "zone/requests.h"

namespace sluice::zone {
namespace {

using Why = Refused::Why;

constexpr size_t most_id_bytes = 255;

template <class... Args>
[[noreturn]] void refuse(Why why, fmt::format_string<Args...> format, Args&&... args) {
  throw Refused(why, fmt::format(format, std::forward<Args>(args)...));
}

/// Some subscribers go by the key and some by the record, so they would come to differ.
void check_key(const JsonChange& change) {
  for (const Member& part : change.key) {
    for (const auto& [name, side] : {std::pair{"before", &change.before}, std::pair{"after", &change.after}}) {
      const Member* same = find_member(*side, part.name);
      if (same == nullptr || same->value.view() == part.value.view()) continue;
      refuse(Why::malformed, "its `key` and its `{}` differ in {}. To change a key, send a delete and an insert", name,
             quoted_value(part.name));
    }
  }
}

/// Checks all that needs no store, and gives the text to be stored.
class Inspector {
 public:
  Inspector(const Config& config, const Subscriber& agent, size_t most_bytes)
      : config_(config), agent_(agent), most_bytes_(most_bytes) {}

  std::string inspect(const Incoming& message) {
    if (message.text.size() + message.label.size() + message.notes.size() > most_bytes_)
      refuse(Why::too_large, "it has more than {}, which is the limit", counted(most_bytes_, "byte"));
    if (message.id.size() > most_id_bytes) refuse(Why::malformed, "its id has more than {} bytes", most_id_bytes);
    if (message.kind != MessageKind::response && !is_topic_name(message.topic)) {
      if (message.topic.empty()) refuse(Why::malformed, "it has no `topic`");
      refuse(Why::malformed, "{} cannot name a topic", quoted_value(message.topic));
    }
    if (message.kind == MessageKind::request && !agent_.may_request(message.topic))
      refuse(Why::forbidden, "{} may not request {}", agent_.name, quoted_value(message.topic));
    if (message.kind == MessageKind::event) return inspect_event(message);
    return message.is_opaque ? message.text : json_object(parsing([&] { return parser_.object(message.text); }));
  }

 private:
  template <class Parse>
  static std::invoke_result_t<Parse> parsing(Parse parse) {
    try {
      return parse();
    } catch (const Error& error) {
      throw Refused(Why::malformed, error.what());
    }
  }

  std::string inspect_event(const Incoming& message) {
    const auto may = [&](Op op) { return agent_.may_publish(message.topic, op); };
    if (!may(Op::insert) && !may(Op::update) && !may(Op::remove))
      refuse(Why::forbidden, "{} may not publish to {}", agent_.name, quoted_value(message.topic));
    const JsonChange change =
        message.is_opaque ? JsonChange{message.op} : parsing([&] { return parser_.change(message.text); });
    check_key(change);
    if (!may(change.op))
      refuse(Why::forbidden, "{} may publish no {} to {}", agent_.name, name_of(change.op),
             quoted_value(message.topic));
    if (!message.to.empty()) {
      const Subscriber* target = config_.find(message.to);
      const Subscription* right = target == nullptr ? nullptr : target->subscription_to(message.topic);
      // An addressed event passes no filter.
      if (right == nullptr || !right->takes_all())
        refuse(Why::no_provider, "{} may not get {}", quoted_value(message.to), quoted_value(message.topic));
    }
    return message.is_opaque ? message.text : change.json();
  }

  const Config& config_;
  const Subscriber& agent_;
  size_t most_bytes_;
  MessageParser parser_;
};

/// A publisher may well number each topic's messages, or each request's responses, from 1. SIF's ids are unique.
std::string hash_of_id(const Incoming& message) {
  if (message.is_opaque) return store::digest(message.id);
  const std::string& scope = message.kind == MessageKind::response ? message.request_id : message.topic;
  return store::digest(fmt::format("{} {} {}", static_cast<int>(message.kind), scope, message.id));
}

/// Says of each message whether its id is new, and remembers it.
std::vector<bool> claim_ids(sql::Connection& transaction, const std::string& agent,
                            std::span<const Incoming> messages) {
  std::set<std::string> used;
  store::Bulk lookup(
      transaction,
      {.head = "SELECT hash FROM sluice_message_ids WHERE agent = ? AND hash IN (", .item = "?", .tail = ")"}, {agent},
      [&](store::Cursor& row) { used.insert(row.text()); });
  for (const Incoming& message : messages) {
    if (!message.id.empty()) lookup.add({sql::Param::blob(hash_of_id(message))});
  }
  lookup.flush();

  std::vector<bool> is_new;
  const int64_t at = store::stored(now());
  store::Bulk rows(transaction, store::Bulk::insert("sluice_message_ids", "agent, hash, at"));
  for (const Incoming& message : messages) {
    const std::string hash = hash_of_id(message);
    is_new.push_back(message.id.empty() || used.insert(hash).second);
    if (is_new.back() && !message.id.empty()) rows.add({agent, sql::Param::blob(hash), at});
  }
  rows.flush();
  return is_new;
}

/// One call of `publish`.
class Publication {
 public:
  Publication(sql::Connection& transaction, const Config& config, const Subscriber& agent, size_t size, bool more)
      : transaction_(transaction), config_(config), agent_(agent), more_(more), appender_(transaction, config) {
    published_.ids.resize(size);
    if (!more) appender_.release(agent.name, number_);
  }

  void add(size_t index, const Incoming& message, const std::string& text) {
    ++published_.accepted;
    if (message.kind == MessageKind::request) return add_request(index, message, text);
    if (message.kind == MessageKind::response) return add_response(index, message, text);
    pack(index, message, message.topic, message.to, text);
  }

  Published finish() {
    flush();
    appender_.finish();
    published_.duplicates = published_.ids.size() - published_.accepted;
    return std::move(published_);
  }

 private:
  void pack(size_t index, const Incoming& message, const std::string& topic, const std::string& to,
            std::string_view text) {
    Envelope envelope{topic, to, message.kind, message.is_opaque, agent_.name, number_};
    if (envelope != envelope_) flush();
    envelope_ = std::move(envelope);
    packer_.add(message.label, text);
    packed_.push_back(index);
  }

  void flush() {
    const std::vector<size_t> packed = std::exchange(packed_, {});
    if (more_ && envelope_.to.empty()) return appender_.keep_back(envelope_, packer_.take());
    MessageId id = appender_.append(envelope_, packer_.take());
    for (const size_t index : packed) published_.ids[index] = id++;
  }

  [[nodiscard]] Instant deadline() const { return store::read_clock(transaction_) + config_.request_timeout; }

  void add_request(size_t index, const Incoming& message, const std::string& text) {
    const Subscriber* responder =
        message.to.empty() ? provider_of(transaction_, config_, message.topic) : config_.find(message.to);
    if (responder == nullptr && message.to.empty())
      refuse(Why::no_provider, "no agent provides {}", quoted_value(message.topic));
    if (responder == nullptr || !responder->may_respond(message.topic))
      refuse(Why::no_provider, "{} may not answer for {}", quoted_value(message.to), quoted_value(message.topic));
    if (responder->speaks_sif() != message.is_opaque)
      refuse(Why::no_provider, "{} answers for {} in another language", responder->name, quoted_value(message.topic));

    std::string json;
    if (!message.is_opaque)
      append_with_members(json, R"("kind":"request","from":)" + formats::json_string(agent_.name), text);
    pack(index, message, message.topic, responder->name, message.is_opaque ? text : json);
    flush();
    const bool has_own_name = message.is_opaque && !message.id.empty();
    const std::string reference = has_own_name ? message.id : std::to_string(published_.ids[index]);
    if (find_request(transaction_, reference)) refuse(Why::malformed, "another agent has an open request with its id");
    save_request(transaction_, {reference, message.id, agent_.name, responder->name, message.topic, message.is_opaque,
                                1, deadline(), message.notes});
  }

  void add_response(size_t index, const Incoming& message, const std::string& text) {
    std::optional<Request> request = find_request(transaction_, message.request_id);
    if (!request || request->responder != agent_.name || request->is_opaque != message.is_opaque)
      refuse(Why::unknown_request, "{} has no open request {}", agent_.name, quoted_value(message.request_id));
    if (!agent_.may_respond(request->topic))
      refuse(Why::forbidden, "{} may not answer for {}", agent_.name, quoted_value(request->topic));
    if (message.packet != request->next_packet)
      refuse(Why::wrong_packet, "it is packet {}, and packet {} is due", message.packet, request->next_packet);

    pack(index, message, request->topic, request->requester,
         message.is_opaque ? text : response_json(*request, agent_.name, message.more_packets, text));
    ++request->next_packet;
    request->expires = deadline();
    if (message.more_packets) return save_request(transaction_, *request);
    close_request(transaction_, request->reference);
  }

  sql::Connection& transaction_;
  const Config& config_;
  const Subscriber& agent_;
  const bool more_;
  const int64_t number_ = random_id();
  Appender appender_;
  Envelope envelope_;
  Packer packer_;
  /// The places of the messages in `packer_`.
  std::vector<size_t> packed_;
  Published published_;
};

}  // namespace

size_t message_limit(const sql::Connection& connection) {
  constexpr size_t room_for_the_rest = 8192;
  // Escaping can double a value.
  return std::min(most_message_bytes, connection.statement_limit() / 2 - room_for_the_rest);
}

Published publish(sql::Connection& transaction, const Config& config, const Subscriber& agent,
                  std::span<const Incoming> messages, bool more) {
  const auto place = [&](size_t index) { return messages.size() == 1 ? "" : fmt::format("message {}", index + 1); };
  Inspector inspector(config, agent, message_limit(transaction));
  std::vector<std::string> texts;
  texts.reserve(messages.size());
  for (const Incoming& message : messages)
    texts.push_back(within(place(texts.size()), [&] { return inspector.inspect(message); }));

  Publication publication(transaction, config, agent, messages.size(), more);
  const std::vector<bool> is_new = claim_ids(transaction, agent.name, messages);
  for (size_t index = 0; index < messages.size(); ++index) {
    if (is_new[index]) within(place(index), [&] { publication.add(index, messages[index], texts[index]); });
  }
  return publication.finish();
}

bool is_duplicate(sql::Connection& connection, const std::string& agent, const std::string& id) {
  return store::scalar(connection, "SELECT 1 FROM sluice_message_ids WHERE agent = ? AND hash = ?",
                       {agent, sql::Param::blob(store::digest(id))}) != 0;
}

void claim_id(sql::Connection& transaction, const std::string& agent, const std::string& id) {
  const Incoming message{.id = id, .is_opaque = true};
  claim_ids(transaction, agent, {&message, 1});
}

MessageId publish_as_zone(sql::Connection& transaction, const Config& config, const Incoming& message) {
  Packer packer;
  packer.add(message.label, message.text);
  Appender appender(transaction, config);
  const MessageId id =
      appender.append({message.topic, message.to, message.kind, message.is_opaque, "", random_id()}, packer.take());
  appender.finish();
  return id;
}

}  // namespace sluice::zone
