#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "store/blobs.h"
#include "store/encoding.h"
#include "zone/message.h"

/// Messages are stored in packs. Those of one pack have consecutive ids, which are not in its bytes, so it can be
/// written before they are given.
namespace sluice::zone {

class Selector;

/// What the messages of a pack have in common.
struct Envelope {
  std::string topic;
  /// The one agent that gets them, or "" for the topic's subscribers.
  std::string to;
  MessageKind kind = MessageKind::event;
  bool is_opaque = false;
  std::string publisher;
  int64_t publication = 0;

  bool operator==(const Envelope&) const = default;
};

struct Pack {
  int64_t messages = 0;
  /// Empty if they are this part of a blob.
  std::string bytes;
  store::BlobId blob = 0;
  uint32_t part = 0;
};

class Packer {
 public:
  /// `text` is opaque, or a JSON object that lacks `id` and `topic`.
  void add(std::string_view label, std::string_view text);
  /// Leaves this empty.
  std::vector<Pack> take();

 private:
  void close_pack();

  store::Encoder body_;
  int64_t messages_ = 0;
  std::vector<Pack> packs_;
};

/// A pack's messages, as one agent gets them.
class OpenPack {
 public:
  struct Entry {
    MessageId id = 0;
    std::string_view label;
    std::string_view text;
    /// Why it must be set aside, if so.
    std::string_view fault;
  };

  /// Throws if `bytes` are damaged.
  OpenPack(Envelope envelope, MessageId last, int64_t messages, std::string_view bytes);

  /// What a subscription leaves of `whole`. Throws as `Selector::select` does for an unknown column.
  OpenPack(const OpenPack& whole, Selector& selector);

  OpenPack(const OpenPack&) = delete;
  OpenPack& operator=(const OpenPack&) = delete;
  ~OpenPack() = default;

  [[nodiscard]] const Envelope& envelope() const { return envelope_; }
  /// By rising id.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// About how much memory it takes.
  [[nodiscard]] size_t weight() const { return sizeof *this + bytes_.size() + entries_.size() * sizeof(Entry); }

 private:
  void append(MessageId id, std::string_view label, std::string_view text, std::string_view fault);
  void point_entries();

  Envelope envelope_;
  std::string bytes_;
  std::vector<Entry> entries_;
};

}  // namespace sluice::zone
