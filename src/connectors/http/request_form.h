#pragma once

#include <optional>
#include <span>
#include <string>

#include "connectors/http/load_settings.h"
#include "connectors/record_template.h"

namespace sluice::connectors::http {

/// Names that templates may use beside the columns.
constexpr const char* record_name = "_record";
constexpr const char* id_name = "_id";

/// What a load's templates are bound to.
struct Binding {
  const LoadSettings& load;
  /// The load's columns, then the whole record as JSON, then its id if ids are kept.
  Schema schema;
  /// How many of those are the load's.
  size_t width = 0;
  std::map<std::string, std::string> constants;
  /// Reads a `${REFERENCE}`, given what is between its braces.
  std::function<std::string(const std::string&)> resolve;
  bool is_bytes = false;
};

/// One record's share of a request.
struct Part {
  std::string target;
  net::Headers headers;
  std::string body;
  /// A value for each of `RequestSettings::owner`.
  std::vector<std::string> owner;
};

/// One of a load's requests, bound to its columns. Thread-safe.
class RequestForm {
 public:
  /// Throws if the request does not suit the columns.
  RequestForm(Verb verb, const Binding& binding);

  /// `records` have the binding's schema. Throws, quoting no value, if the record cannot be sent.
  [[nodiscard]] Part render(const Batch& records, size_t row) const;

  /// The parts must have one target and the same headers.
  [[nodiscard]] net::ClientRequest assemble(const net::ServerUrl& url, std::span<const Part* const> parts) const;

  [[nodiscard]] const RequestSettings& settings() const { return settings_; }
  /// The most records in a request, or 0 if each goes alone and not in an array.
  [[nodiscard]] size_t batch() const { return batch_; }
  [[nodiscard]] bool needs_id() const { return needs_id_; }
  [[nodiscard]] const std::optional<ReplyPlace>& id() const { return id_; }

 private:
  RecordTemplate bind(const expr::Template& pattern, const Schema& schema, const Binding& binding);
  [[nodiscard]] bool address_names_a_column() const;
  void bind_body(const Binding& binding);
  void bind_batch(const Binding& binding);
  void check(const Binding& binding) const;
  [[nodiscard]] std::string render_body(const Batch& records, size_t row) const;

  Verb verb_;
  RequestSettings settings_;
  Format format_;
  bool needs_id_ = false;
  RecordTemplate path_;
  config::Map<RecordTemplate> headers_;
  std::vector<RecordTemplate> owner_;
  size_t batch_ = 0;
  std::optional<RecordTemplate> body_;
  /// For a form with no `body`: the start of each column's field.
  std::vector<std::string> form_labels_;
  std::string content_type_;
  std::optional<RecordTemplate> wrapper_;
  std::optional<ReplyPlace> id_;
};

}  // namespace sluice::connectors::http
