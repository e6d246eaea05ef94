#include "connectors/zone/zone_agent.h"

#include <utility>

#include "connectors/arguments.h"
#include "connectors/zone/topic_sink.h"
#include "connectors/zone/topic_source.h"
#include "zone/sif/mapping.h"

namespace sluice::connectors {
namespace {

struct TopicExtractSettings {
  std::string topic;
  std::vector<std::string> columns;

  static void describe(config::Fields<TopicExtractSettings>& fields) {
    fields.required("topic", &TopicExtractSettings::topic,
                    "The topic whose changes are the records. It may use `{{parameter}}`.");
    fields.optional("columns", &TopicExtractSettings::columns,
                    "The members to read; an absent one is NULL. `_op` is the operation, and `_publisher` who sent it. "
                    "By default those of the messages, after `_op` if the job has no `key`.");
  }
};

struct TopicLoadSettings {
  std::string topic;

  static void describe(config::Fields<TopicLoadSettings>& fields) {
    fields.required("topic", &TopicLoadSettings::topic,
                    "The topic that gets a message for each change. It may use `{{parameter}}`.");
  }
};

std::string topic_name(config::Section& section, const std::string& written) {
  std::string name;
  if (written.empty()) return name;
  section.attempt("topic", [&] {
    name = fill_name(written, section.context().arguments);
    zone::check_topic_name(name);
  });
  return name;
}

class TopicOrigin final : public Origin {
 public:
  explicit TopicOrigin(TopicExtract extract) : extract_(std::move(extract)) {}

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const override {
    return open_topic(extract_, request);
  }

  [[nodiscard]] std::optional<Schema> known_columns() const override {
    if (extract_.columns.empty()) return std::nullopt;
    return Schema::untyped(extract_.columns);
  }

  [[nodiscard]] const TopicExtract& extract() const { return extract_; }

 private:
  TopicExtract extract_;
};

class TopicDestination final : public Destination {
 public:
  explicit TopicDestination(TopicLoad load) : load_(std::move(load)) {}

  [[nodiscard]] Traits traits() const override {
    return {.table = true, .atomic = true, .joins_store = true, .hears_of_moves = !load_.outbound};
  }
  [[nodiscard]] std::string place() const override { return "topic:" + load_.topic; }

  void check_layout(const Layout& layout) const override {
    if (load_.outbound) load_.outbound->check_layout(layout);
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    return open_topic_sink(load_, request);
  }

  [[nodiscard]] const TopicLoad& load() const { return load_; }

 private:
  TopicLoad load_;
};

class ZoneAgent final : public Agent {
 public:
  [[nodiscard]] std::string check() const override { return "part of the store"; }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    const auto settings = config::read<TopicExtractSettings>(section);
    TopicExtract extract{topic_name(section, settings.topic), settings.columns, section.context().appends,
                         zone::sif::read_inbound(section)};
    if (extract.inbound && extract.columns.empty()) {
      extract.columns = extract.inbound->columns();
      if (extract.appends) extract.columns.emplace(extract.columns.begin(), formats::op_column);
    }
    if (!section.attempt("columns", [&] { Schema::untyped(extract.columns); })) extract.columns.clear();
    return std::make_unique<TopicOrigin>(std::move(extract));
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    TopicLoad load{topic_name(section, config::read<TopicLoadSettings>(section).topic)};
    load.outbound = zone::sif::read_outbound(section, load.topic);
    return std::make_unique<TopicDestination>(std::move(load));
  }
};

}  // namespace

AgentType zone_type() {
  return {.name = std::string(zone::zone_agent_name),
          .summary = "Built in: topics, whose messages the zone routes to subscribers and jobs.",
          .agent_shape = {},
          .extract_shape = config::shape_of<TopicExtractSettings>().plus(zone::sif::extract_shape()),
          .load_shape = config::shape_of<TopicLoadSettings>().plus(zone::sif::load_shape()),
          .read = [](config::Section& /*section*/) { return std::make_unique<ZoneAgent>(); }};
}

std::unique_ptr<Origin> with_key(TopicExtract extract, std::vector<std::string> key) {
  extract.key = std::move(key);
  return std::make_unique<TopicOrigin>(std::move(extract));
}

const TopicExtract* topic_of(const Origin* origin) {
  const auto* topic = dynamic_cast<const TopicOrigin*>(origin);
  return topic == nullptr ? nullptr : &topic->extract();
}

const TopicLoad* topic_of(const Destination* destination) {
  const auto* topic = dynamic_cast<const TopicDestination*>(destination);
  return topic == nullptr ? nullptr : &topic->load();
}

}  // namespace sluice::connectors
