#include "zone/consumer.h"

#include <algorithm>
#include <utility>

#include "store/encoding.h"
#include "zone/config.h"
#include "zone/queue.h"

namespace sluice::zone {
namespace {

constexpr std::string_view checkpoint_mark = "\xFFtopic";

}  // namespace

bool Checkpoint::wants(MessageId id) const { return id > through || std::ranges::binary_search(owed, id); }

std::string Checkpoint::encode() const {
  store::Encoder encoder;
  encoder.number(through).number(owed.size());
  MessageId previous = 0;
  for (const MessageId id : owed) encoder.number(id - std::exchange(previous, id));
  for (const std::string& column : columns) encoder.text(column);
  return std::string(checkpoint_mark) + encoder.take();
}

Checkpoint Checkpoint::decode(std::string_view bytes) {
  if (!bytes.starts_with(checkpoint_mark)) return {};
  store::Decoder decoder(bytes.substr(checkpoint_mark.size()), "the checkpoint of a topic");
  Checkpoint checkpoint{static_cast<MessageId>(decoder.number())};
  MessageId id = 0;
  for (uint64_t left = decoder.number(); left > 0; --left)
    checkpoint.owed.push_back(id += static_cast<MessageId>(decoder.number()));
  while (!decoder.at_end()) checkpoint.columns.emplace_back(decoder.text());
  return checkpoint;
}

void consume(sql::Connection& transaction, const std::string& job, MessageId through) {
  if (through != 0) acknowledge_one(transaction, queue_of_job(job), {.events = through});
}

}  // namespace sluice::zone
