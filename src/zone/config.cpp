#include "zone/config.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/ascii.h"
#include "base/text.h"
#include "expr/expression.h"
#include "net/addresses.h"
#include "store/message_queues.h"
#include "zone/selector.h"

namespace sluice::zone {
namespace {

constexpr size_t most_topic_bytes = 200;

/// A subscriber has one request at a time, and is tried for as long as it takes.
constexpr std::array<std::string_view, 2> unused_client_keys{"concurrency", "attempts"};

bool matches_any(const std::vector<std::string>& patterns, std::string_view topic) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return topic_matches(pattern, topic); });
}

void check_pattern(std::string_view pattern) {
  if (pattern != "*") check_topic_name(pattern.ends_with('*') ? pattern.substr(0, pattern.size() - 1) : pattern);
}

config::Shape client_shape() {
  config::Shape shape = config::shape_of<net::ClientSettings>();
  std::erase_if(shape.parts,
                [](const config::Shape& key) { return std::ranges::count(unused_client_keys, key.name) != 0; });
  config::Shape& url = *std::ranges::find(shape.parts, "url", &config::Shape::name);
  url.required = false;
  url.help = "The http or https address that its messages are pushed to.";
  return shape;
}

net::ClientSettings read_client(config::Section& section) {
  section.excuse(client_shape());
  config::Node keys = section.table();
  // The client's keys also serve `pull_from` and a SIF agent's own address, so they are read without a `url` too.
  if (!section.has("url"))
    keys.children.push_back({.kind = config::Node::Kind::string, .key = "url", .text = "${URL}"});
  config::Section own(keys, section.context());
  net::ClientSettings client = net::ClientSettings::read(own);
  if (!section.has("url")) client.url = {};
  return client;
}

void check_topics(const Subscriber& agent, config::Section& section) {
  std::set<std::string> subscribed;
  for (const Subscription& subscription : agent.subscribe) {
    if (!subscription.topic.empty() && !subscribed.insert(subscription.topic).second)
      section.report("subscribe", fmt::format("`subscribe` has the topic {} twice.", quoted_value(subscription.topic)));
    if (agent.speaks_sif() && !subscription.takes_all())
      section.report("subscribe", "a SIF agent gets whole events, so `subscribe` can have no `where` or `columns`.");
  }
  for (const auto& [key, topics] : {std::pair{"provide", &agent.provide}, std::pair{"request", &agent.request},
                                    std::pair{"respond", &agent.respond}}) {
    for (const std::string& topic : *topics) {
      const bool is_exact = topics == &agent.provide && !agent.speaks_sif();
      section.attempt(key, [&] { is_exact ? check_topic_name(topic) : check_pattern(topic); });
    }
  }
}

void check_mode(Subscriber& agent, config::Section& section) {
  if (!section.has("mode") && section.has("url")) agent.mode = Mode::push;
  if (agent.mode == Mode::pull && section.has("url"))
    section.report("url", R"(an agent that pulls has no `url`. Remove it, or set mode = "push".)");
  if (agent.mode == Mode::push && !section.has("url") && !agent.speaks_sif())
    section.report("mode", R"(mode = "push" needs the `url` that messages are sent to.)");
  if (!agent.pull_from.empty() && !agent.pull_from.has_references())
    section.attempt("pull_from", [&] { static_cast<void>(agent.client.resolve(agent.pull_from)); });
  if (section.has("pull_from") && agent.publish.empty())
    section.report("pull_from", "what is pulled is published as this agent, so it needs `publish`.");
}

/// A SIF agent expects to ask for the objects whose events it gets, and to answer for those that it publishes.
void imply_sif_rights(Subscriber& agent, const config::Section& section) {
  for (const Subscription& subscription : agent.subscribe) {
    if (!section.has("request")) agent.request.push_back(subscription.topic);
  }
  for (const PublishRight& right : agent.publish) {
    if (!section.has("provide") && right.ops.empty()) agent.provide.push_back(right.topic);
  }
}

template <class Entry>
Entry decode_topic_entry(const config::Node& node, config::Context& context) {
  Entry entry;
  if (node.kind == config::Node::Kind::table) {
    config::Section section(node, context);
    entry = config::read<Entry>(section);
    section.finish();
    if (entry.topic.empty()) return entry;
  } else {
    entry.topic = config::Codec<std::string>::decode(node, context);
  }
  check_pattern(entry.topic);
  return entry;
}

template <class Entry>
config::Shape topic_entry_shape() {
  return {.kind = config::Shape::Kind::either,
          .parts = {config::Codec<std::string>::shape(), config::shape_of<Entry>()}};
}

}  // namespace

void Subscription::describe(config::Fields<Subscription>& fields) {
  fields.required("topic", &Subscription::topic, "A topic's name.");
  fields.optional("where", &Subscription::where, "Only records for which this expression is true are sent.");
  fields.optional("columns", &Subscription::columns, "Only these are sent, with the key. By default all.");
}

void PublishRight::describe(config::Fields<PublishRight>& fields) {
  fields.required("topic", &PublishRight::topic, "A topic's name.");
  fields.optional("ops", &PublishRight::ops, "Any of `insert`, `update` and `delete`. By default all.");
}

void Subscriber::describe(config::Fields<Subscriber>& fields) {
  using Self = Subscriber;
  fields.optional("subscribe", &Self::subscribe,
                  "The topics that it gets or, if it speaks SIF, may subscribe to. Here and below, a name that ends "
                  "in `*` stands for all that start so.");
  fields.optional("publish", &Self::publish, "The topics that it may publish to.");
  fields.optional("provide", &Self::provide,
                  "The topics whose requests come to it or, if it speaks SIF, that it may provide; by default those "
                  "that it may publish with no limit on `ops`.");
  fields.optional("request", &Self::request,
                  "The topics that it may send requests for. For a SIF agent, by default those in `subscribe`.");
  fields.optional("respond", &Self::respond, "More topics for which it may answer a request that is addressed to it.");
  fields.optional("token", &Self::token, "The bearer token with which it speaks to the zone.");
  fields.optional("allow_from", &Self::allow_from, "The host names, addresses and ranges that may speak as it.");
  fields.optional(
      "source_id", &Self::source_id,
      "In place of the one that `[zone]` makes. For a SIF agent: its own SIF_SourceId, by default its name.");
  fields.optional("language", &Self::language, "The form of its messages.");
  fields.optional("mode", &Self::mode, R"(How it gets its messages. By default "push" if it has a `url`.)");
  fields.optional("max_messages", &Self::max_messages, "The most messages in one packet.").between(1, 100'000);
  fields.optional("max_buffer", &Self::max_buffer, "The most bytes in one packet, before compression.")
      .between(128, 64 << 20);
  fields.optional("gzip", &Self::gzip, "Compress what is sent to it.");
  fields.optional("secret", &Self::secret, "The key with which pushed packets are signed.");
  fields.optional("pull_from", &Self::pull_from,
                  "Another zone's `/v1/agents/NAME`, whose messages are fetched and published as this agent.");
}

config::Shape Subscriber::shape() { return config::shape_of<Subscriber>().plus(client_shape()); }

Subscriber Subscriber::read(config::Section& section) {
  auto agent = config::read<Subscriber>(section);
  agent.name = section.table().key;
  if (const config::Node* description = section.table().find("description")) agent.description = description->text;
  agent.client = read_client(section);
  check_topics(agent, section);
  check_mode(agent, section);
  if (agent.speaks_sif()) imply_sif_rights(agent, section);
  for (const std::string& rule : agent.allow_from)
    section.attempt("allow_from", [&] { net::AddressRule::parse(rule); });
  return agent;
}

const Subscription* Subscriber::subscription_to(std::string_view topic) const {
  auto found = std::ranges::find(subscribe, topic, &Subscription::topic);
  if (found == subscribe.end())
    found = std::ranges::find_if(subscribe, [&](const Subscription& each) { return topic_matches(each.topic, topic); });
  return found == subscribe.end() ? nullptr : &*found;
}

bool Subscriber::may_publish(std::string_view topic, Op op) const {
  return std::ranges::any_of(publish, [&](const PublishRight& right) {
    return topic_matches(right.topic, topic) && (right.ops.empty() || std::ranges::count(right.ops, name_of(op)) != 0);
  });
}

bool Subscriber::may_provide(std::string_view topic) const { return matches_any(provide, topic); }
bool Subscriber::may_request(std::string_view topic) const { return matches_any(request, topic); }
bool Subscriber::may_respond(std::string_view topic) const { return matches_any(respond, topic) || may_provide(topic); }

void Settings::describe(config::Fields<Settings>& fields) {
  fields.optional("state", &Settings::state, "The first part of the zone's source id, which ends in `DIS`.");
  fields.optional("district", &Settings::district, "Its second part.");
  fields.optional("trusted_proxies", &Settings::trusted_proxies,
                  "The host names, addresses and ranges whose forwarded headers are believed.");
  fields.optional("retention", &Settings::retention,
                  "How long a message may wait to be delivered. Dropping one raises the alarm `undelivered`.");
  fields.optional("request_timeout", &Settings::request_timeout, "How long a request may wait for its next packet.");
}

const Subscriber* Config::find(std::string_view name) const {
  const auto found = subscribers.find(name);
  return found == subscribers.end() ? nullptr : &found->second;
}

std::string queue_of_job(const std::string& job) { return std::string(store::job_queue_mark) + job; }

std::optional<std::string_view> job_named_by(std::string_view name) {
  if (!name.starts_with(store::job_queue_mark)) return std::nullopt;
  return name.substr(store::job_queue_mark.size());
}

bool is_topic_name(std::string_view name) {
  const auto is_plain = [](char byte) {
    return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
  };
  return !name.empty() && name.size() <= most_topic_bytes && is_plain(name.front()) &&
         std::ranges::all_of(name, [&](char byte) {
           return is_plain(byte) || std::string_view("_-./:").find(byte) != std::string_view::npos;
         });
}

void check_topic_name(std::string_view name) {
  if (is_topic_name(name)) return;
  fail("{} cannot name a topic. Use up to {} letters, digits and \"_-./:\", starting with a letter or digit.",
       quoted_value(name), most_topic_bytes);
}

bool topic_matches(std::string_view pattern, std::string_view topic) {
  return pattern.ends_with('*') ? topic.starts_with(pattern.substr(0, pattern.size() - 1)) : pattern == topic;
}

}  // namespace sluice::zone

namespace sluice::config {

Shape Codec<zone::Subscription>::shape() { return zone::topic_entry_shape<zone::Subscription>(); }

zone::Subscription Codec<zone::Subscription>::decode(const Node& node, Context& context) {
  auto subscription = zone::decode_topic_entry<zone::Subscription>(node, context);
  if (node.find("where") != nullptr) {
    expr::check_syntax(subscription.where);
    const zone::Selector trial(subscription);
  }
  if (const Node* columns = node.find("columns");
      columns != nullptr && columns->kind == Node::Kind::array && columns->children.empty())
    fail("`columns` is empty. Leave it out for all.");
  if (names_column(subscription.columns, "*")) subscription.columns.clear();
  return subscription;
}

Shape Codec<zone::PublishRight>::shape() { return zone::topic_entry_shape<zone::PublishRight>(); }

zone::PublishRight Codec<zone::PublishRight>::decode(const Node& node, Context& context) {
  auto right = zone::decode_topic_entry<zone::PublishRight>(node, context);
  if (const Node* ops = node.find("ops"); ops != nullptr && ops->kind == Node::Kind::array) {
    if (ops->children.empty()) fail("`ops` is empty. Leave it out for all.");
    for (const Node& op : ops->children) choose(op, {"insert", "update", "delete"});
  }
  return right;
}

}  // namespace sluice::config
