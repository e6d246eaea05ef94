#pragma once

#include <map>
#include <span>
#include <string>

#include "store/statements.h"
#include "zone/config.h"
#include "zone/pack.h"

namespace sluice::zone {

/// Holds the blobs that packs are parts of.
constexpr const char* pack_holder = "messages";

/// Adds packs to streams in one transaction, which has the zone locked from here on. Nothing else may append meanwhile.
class Appender {
 public:
  Appender(sql::Connection& transaction, const Config& config);

  /// Returns the id of the first message. The rest follow it without a gap.
  MessageId append(const Envelope& envelope, std::span<const Pack> packs);

  /// Stores events where nobody reads them, until `release`.
  void keep_back(const Envelope& envelope, std::span<const Pack> packs);
  /// Appends all that this publisher has had kept back, as part of `publication`.
  void release(const std::string& publisher, int64_t publication);

  void finish();

 private:
  struct Stream {
    MessageId last_id = 0;
    /// How many messages it has ever had.
    int64_t total = 0;
    /// A hash of what the config said of its subscribers when its spans were last brought in line, or 0.
    int64_t routing = 0;
  };

  Stream& stream(const std::string& name);
  Stream& routed_stream(const std::string& topic);

  void open_span(const std::string& agent, const std::string& name, const std::string& selection);
  void insert(const std::string& name, const Envelope& envelope, const Pack& pack, MessageId last);

  sql::Connection& transaction_;
  const Config& config_;
  store::Bulk packs_;
  std::map<std::string, Stream> streams_;
  Instant now_;
  MessageId last_id_ = 0;
};

}  // namespace sluice::zone
