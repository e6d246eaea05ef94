#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/read_options.h"
#include "formats/text_reader.h"
#include "net/client_message.h"

namespace sluice::connectors::http {

/// Throws if a reply that starts so is a page for people, as a request that is not signed in may get.
void refuse_web_page(std::string_view start);

/// The member by which a JSON reply reports a failure, as many services do with status 200; or "".
std::string sign_of_failure(std::string_view body);

/// The count of all records that a usual header gives.
std::optional<int64_t> total_in_headers(const net::ClientReply& reply);

/// A JSON reply, as its records and what lies around them. No message from it shows a value.
class JsonPage {
 public:
  /// Throws unless the body is whole, and has an array of objects at `options.records`.
  JsonPage(net::ClientReply reply, const formats::ReadOptions& options);
  ~JsonPage();

  [[nodiscard]] const net::ClientReply& reply() const { return reply_; }
  [[nodiscard]] std::span<const std::string_view> records() const { return records_; }
  /// The records with the commas between them.
  [[nodiscard]] std::string_view text() const;

  /// The value at a JSON pointer or in a header; "" if there is none.
  [[nodiscard]] std::string at(const std::string& place) const;

  /// The reply as a server that leaves out an empty list would give it; "" if nothing would be left.
  [[nodiscard]] std::string without_list(const std::string& pointer) const;

  // These go by the names that many services use.
  /// Throws if it reports a failure beside its records.
  void refuse_errors() const;
  /// What says that another page follows, or "".
  [[nodiscard]] std::string sign_of_more() const;
  [[nodiscard]] std::optional<int64_t> likely_total() const;

 private:
  net::ClientReply reply_;
  formats::TextReader text_;
  std::vector<std::string_view> records_;
  /// The reply without its records.
  std::unique_ptr<nlohmann::json> envelope_;
};

/// Whether `body` holds the value that `without_list` gave as `bare`.
bool is_same_json(std::string_view body, const std::string& bare);

/// What tells `record` from others: its values of `key`, or else its `id`, or else all of it.
uint64_t identity_of(std::string_view record, std::span<const std::string> key);

}  // namespace sluice::connectors::http
