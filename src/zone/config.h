#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.h"
#include "net/client_settings.h"
#include "record/change.h"

/// What the config says of the zone. Wherever it lists topics, one that ends in `*` stands for all that start so.
namespace sluice::zone {

/// Of the built-in agent, and of its type.
constexpr std::string_view zone_agent_name = "zone";

enum class Mode { pull, push };
enum class Language { json, xml, sif };

inline std::vector<std::string> choices_of(Mode /*unused*/) { return {"pull", "push"}; }
inline std::vector<std::string> choices_of(Language /*unused*/) { return {"json", "xml", "sif"}; }

struct Subscription {
  std::string topic;
  /// Empty for every message.
  std::string where;
  /// Empty for all. The key is always sent.
  std::vector<std::string> columns;

  static void describe(config::Fields<Subscription>& fields);
  [[nodiscard]] bool takes_all() const { return where.empty() && columns.empty(); }
};

struct PublishRight {
  std::string topic;
  /// Names of operations; empty for all.
  std::vector<std::string> ops;

  static void describe(config::Fields<PublishRight>& fields);
};

/// An agent of the type `subscriber`.
struct Subscriber {
  std::string name;
  std::string description;
  /// For a SIF agent these are rights, and it gets a topic only once it has subscribed to it. So with `provide`.
  std::vector<Subscription> subscribe;
  std::vector<PublishRight> publish;
  std::vector<std::string> provide;
  std::vector<std::string> request;
  /// Beside those that it may provide.
  std::vector<std::string> respond;

  config::SecretText token;
  std::vector<std::string> allow_from;
  /// As written; see `Config::source_id_for`.
  std::string source_id;
  Language language = Language::json;
  /// Push if there is a `url`, unless it says otherwise. A SIF agent chooses when it registers.
  Mode mode = Mode::pull;
  int max_messages = 100;
  int max_buffer = 8 << 20;
  bool gzip = false;
  /// Signs what is pushed.
  config::SecretText secret;
  /// Another zone's address for this one, from which messages are pulled and then published as this agent.
  config::Text pull_from;
  /// Its `url` is empty unless it was written.
  net::ClientSettings client;

  static void describe(config::Fields<Subscriber>& fields);
  /// Of all its keys but `description`.
  static config::Shape shape();
  /// Also reports what is wrong between the keys.
  static Subscriber read(config::Section& section);

  [[nodiscard]] bool speaks_sif() const { return language == Language::sif; }
  /// The one that names the topic, or else the first that matches it, or null.
  [[nodiscard]] const Subscription* subscription_to(std::string_view topic) const;
  [[nodiscard]] bool may_publish(std::string_view topic, Op op) const;
  [[nodiscard]] bool may_provide(std::string_view topic) const;
  [[nodiscard]] bool may_request(std::string_view topic) const;
  [[nodiscard]] bool may_respond(std::string_view topic) const;
};

/// The table `[zone]`.
struct Settings {
  std::string state;
  std::string district;
  std::vector<std::string> trusted_proxies;
  /// Of messages that have not been delivered.
  Milliseconds retention = std::chrono::days(3650);
  Milliseconds request_timeout = std::chrono::days(1);

  static void describe(config::Fields<Settings>& fields);
};

/// `Catalog::zone`, which is never null. Immutable.
struct Config : Settings {
  std::map<std::string, Subscriber, std::less<>> subscribers;
  /// The topic of each job that extracts from one, by `queue_of_job`.
  std::map<std::string, std::string> consumers;

  /// Null if there is none.
  [[nodiscard]] const Subscriber* find(std::string_view name) const;
  [[nodiscard]] bool has_queue(const std::string& name) const {
    return subscribers.contains(name) || consumers.contains(name);
  }
  /// `state` + `district` + "DIS".
  [[nodiscard]] std::string source_id() const { return state + district + "DIS"; }
  [[nodiscard]] std::string source_id_for(const Subscriber& agent) const {
    return agent.source_id.empty() ? source_id() : agent.source_id;
  }
};

/// A job that extracts from a topic has a queue as an agent does, under this name, which no agent can have.
std::string queue_of_job(const std::string& job);
/// The job that a queue or a publisher is, or nothing for an agent.
std::optional<std::string_view> job_named_by(std::string_view name);

/// Up to 200 letters, digits and `_-./:`, starting with a letter or digit.
bool is_topic_name(std::string_view name);
/// Throws unless it is one.
void check_topic_name(std::string_view name);
bool topic_matches(std::string_view pattern, std::string_view topic);

}  // namespace sluice::zone

/// These two are a topic's name, or a table.
template <>
struct sluice::config::Codec<sluice::zone::Subscription> {
  static Shape shape();
  static zone::Subscription decode(const Node& node, Context& context);
};

template <>
struct sluice::config::Codec<sluice::zone::PublishRight> {
  static Shape shape();
  static zone::PublishRight decode(const Node& node, Context& context);
};
