#include "connectors/zone/topic_source.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "base/limits.h"
#include "base/log.h"
#include "connectors/tables/cursor_source.h"
#include "connectors/zone/column_survey.h"
#include "connectors/zone/message_rows.h"
#include "zone/agents.h"
#include "zone/consumer.h"
#include "zone/known_objects.h"
#include "zone/reader.h"
#include "zone/set_aside.h"

namespace sluice::connectors {
namespace {

using Messages = std::vector<zone::Message>;

zone::Checkpoint starting_point(const TopicExtract& extract, const std::string& checkpoint) {
  zone::Checkpoint start = zone::Checkpoint::decode(checkpoint);
  // With a key the queue alone says what is consumed: a run whose changes one load could not keep leaves it as it was.
  if (!extract.appends) start = {.columns = std::move(start.columns)};
  return start;
}

class TopicSource final : public tables::CursorSource {
 public:
  TopicSource(TopicExtract extract, const ExtractRequest& request)
      : extract_(std::move(extract)),
        run_(request.run),
        queue_(zone::queue_of_job(run_.job)),
        start_(starting_point(extract_, request.checkpoint)),
        reader_(*run_.store, no_subscribers_),
        end_(std::max(start_.through, run_.store->get(zone::find_agent, queue_).newest.events)),
        position_{.events = start_.settled()} {
    schema_ = Schema::untyped(extract_.columns.empty() ? survey_columns() : extract_.columns);
    if (!extract_.inbound) return;
    inbound_columns_ = extract_.inbound->columns();
    known_.emplace(*run_.store, run_.lease, run_.job, inbound_columns_, extract_.key,
                   run_.store->get(zone::find_agent, queue_).acknowledged.events);
  }

  [[nodiscard]] const Schema& schema() const override { return schema_; }

  Piece next() override {
    Messages messages = schema_.empty() ? Messages() : read_on(position_);
    if (messages.empty()) return {};
    std::vector<zone::DecodedEvent> events = decode_opaque(messages);
    const std::lock_guard lock(mutex_);
    const auto first_line = static_cast<uint32_t>(ids_.size() + 1);
    std::ranges::transform(messages, std::back_inserter(ids_), &zone::Message::id);
    return [this, first_line, messages = std::move(messages), events = std::move(events)] {
      return records_of(messages, events, first_line);
    };
  }

  [[nodiscard]] std::string locate(uint32_t line) const override {
    const std::lock_guard lock(mutex_);
    if (line == 0 || line > ids_.size()) return "topic " + extract_.topic;
    return fmt::format("topic {}, message {}", extract_.topic, ids_[line - 1]);
  }

  [[nodiscard]] std::string checkpoint() const override { return checkpoint_owing({}); }

  [[nodiscard]] std::string checkpoint_owing(const Bitmap& lines) const override {
    zone::Checkpoint next{.through = end_, .columns = schema_.names()};
    const std::lock_guard lock(mutex_);
    for (size_t index = 0; !lines.empty() && index < ids_.size(); ++index) {
      if (lines.has(index + 1)) next.owed.push_back(ids_[index]);
    }
    return next.encode();
  }

 private:
  /// Empty only at the end.
  Messages read_on(zone::Position& position) {
    constexpr zone::PacketLimits batch{2048, limits::mebibyte};
    Messages messages;
    while (messages.empty() && position.events < end_) {
      if (run_.oversight.stop.stop_requested()) fail("the extract was stopped");
      zone::Packet packet = reader_.peek(queue_, batch, position);
      position.events = packet.messages.empty() ? end_ : packet.through.events;
      messages = std::move(packet.messages);
      std::erase_if(messages,
                    [&](const zone::Message& message) { return message.id > end_ || !start_.wants(message.id); });
    }
    std::ranges::for_each(messages, [&](const zone::Message& message) { check(message); });
    return messages;
  }

  void check(const zone::Message& message) const {
    if (message.topic != extract_.topic) {
      fail(
          "messages of the topic {} still wait for this job. Extract from that once more, or drop them with "
          "`sluice agent purge {} --queue`",
          message.topic, queue_);
    }
    if (message.is_opaque && !extract_.inbound)
      fail("message {} of the topic {} is a SIF event, and the extract has no `sif.paths` to read it by", message.id,
           message.topic);
  }

  std::vector<std::string> survey_columns() {
    ColumnSurvey survey(start_.columns);
    zone::Position position = position_;
    for (Messages messages = read_on(position); !messages.empty(); messages = read_on(position)) {
      for (const zone::Message& message : messages) survey.add(message);
    }
    return extract_.appends ? survey.for_appending() : survey.for_key();
  }

  /// One for each opaque message that stays. Those that cannot be decoded are set aside.
  std::vector<zone::DecodedEvent> decode_opaque(Messages& messages) {
    std::vector<zone::DecodedEvent> events;
    if (!known_) return events;
    Messages readable;
    for (zone::Message& message : messages) {
      try {
        if (message.is_opaque) events.push_back(extract_.inbound->decode(message.text));
        readable.push_back(std::move(message));
      } catch (const Error& error) {
        set_aside(message, error.what());
      }
    }
    messages = std::move(readable);
    std::vector<zone::KnownObjects::Completion> completions = known_->complete(events);
    if (!extract_.appends) keep_whole(messages, events, completions);
    return events;
  }

  /// Loading a partial event would blank what it omits, in a record that the destination may well have. A message that
  /// changes its object's key stands once more for each delete.
  void keep_whole(Messages& messages, std::vector<zone::DecodedEvent>& events,
                  std::vector<zone::KnownObjects::Completion>& completions) const {
    std::vector<zone::DecodedEvent> given = std::exchange(events, {});
    size_t index = 0;
    for (zone::Message& message : std::exchange(messages, {})) {
      if (message.is_opaque) {
        auto& [is_whole, deletes] = completions[index];
        zone::DecodedEvent& event = given[index++];
        if (!is_whole) {
          set_aside(message, "it omits columns, and the job has never had its object whole");
          continue;
        }
        messages.insert(messages.end(), deletes.size(), message);
        std::ranges::move(deletes, std::back_inserter(events));
        events.push_back(std::move(event));
      }
      messages.push_back(std::move(message));
    }
  }

  void set_aside(const zone::Message& message, const std::string& reason) const {
    log::write(log::Level::warning, fmt::format("message {} cannot be read: {}", message.id, reason),
               {.job = run_.job});
    if (run_.lease == nullptr) return;
    run_.lease->write(
        [&](const store::Fenced& transaction) { zone::keep_aside(transaction.connection(), queue_, message, reason); });
  }

  [[nodiscard]] zone::JsonChange change_of(const zone::DecodedEvent& event) const {
    zone::JsonChange change{event.op};
    zone::Members& record = event.op == Op::remove ? change.before : change.after;
    for (const auto& [column, text] : event.values)
      record.push_back({inbound_columns_.at(column), text ? Value::of(Kind::text, *text) : Value::null()});
    return change;
  }

  [[nodiscard]] Batch records_of(const Messages& messages, const std::vector<zone::DecodedEvent>& events,
                                 uint32_t line) const {
    MessageRows rows(schema_, !extract_.appends);
    zone::MessageParser parser;
    auto event = events.begin();
    for (const zone::Message& message : messages)
      rows.add(message, message.is_opaque ? change_of(*event++) : parser.change(message.text), line++);
    return rows.take();
  }

  const TopicExtract extract_;
  const RunInfo run_;
  const std::string queue_;
  const zone::Checkpoint start_;
  const zone::Config no_subscribers_{};
  zone::Reader reader_;
  /// A run is published whole, so this cuts none in two.
  const zone::MessageId end_;
  zone::Position position_;
  Schema schema_;
  std::vector<std::string> inbound_columns_;
  std::optional<zone::KnownObjects> known_;

  mutable std::mutex mutex_;
  /// By line.
  std::deque<zone::MessageId> ids_;
};

}  // namespace

std::unique_ptr<Source> open_topic(const TopicExtract& extract, const ExtractRequest& request) {
  if (request.run.store == nullptr) fail("the topic {} cannot be read here", extract.topic);
  return std::make_unique<TopicSource>(extract, request);
}

}  // namespace sluice::connectors
