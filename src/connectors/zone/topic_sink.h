#pragma once

#include <memory>
#include <vector>

#include "connectors/zone/zone_agent.h"
#include "formats/encoder.h"
#include "zone/pack.h"

namespace sluice::connectors {

/// Makes packs of one load's changes. Thread-safe.
class ChangePacker {
 public:
  struct Packed {
    std::vector<zone::Pack> packs;
    /// The changes that cannot be messages.
    std::vector<Verdict> rejections;
  };

  ChangePacker(TopicLoad load, Layout layout, const zone::Config& config, store::Database& store);

  /// With a subscription, only what that leaves of them.
  [[nodiscard]] Packed pack(const Changes& changes, const zone::Subscription& subscription = {}) const;

  [[nodiscard]] zone::Envelope envelope(const std::string& job, const std::string& to = {}) const;

 private:
  TopicLoad load_;
  Layout layout_;
  const zone::Config& config_;
  std::unique_ptr<formats::Encoder> encoder_;
  size_t most_bytes_;
};

std::unique_ptr<Sink> open_topic_sink(const TopicLoad& load, const LoadRequest& request);

}  // namespace sluice::connectors
