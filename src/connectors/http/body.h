#pragma once

#include <optional>
#include <string>

#include "connectors/record_template.h"
#include "net/client_settings.h"

/// The body of a request, from a config's words to its bytes.
namespace sluice::connectors::http {

enum class Format { json, form, xml, text };

/// A string, or a table or array that holds anything, while its config is being read. Null if it is absent.
struct Document {
  const config::Node* node = nullptr;
};

/// What a `Content-Type` among a request's own headers, or else its agent's, says; nothing if there is none.
std::optional<Format> declared_format(const net::Headers& own, const net::ClientSettings& client);

const char* content_type_of(Format format);

/// Throws if it is malformed, or cannot be written in that format.
std::optional<expr::Template> pattern_of(const Document& document, Format format);

std::string render_body(const RecordTemplate& pattern, Format format, const Batch& records, size_t row);

}  // namespace sluice::connectors::http

template <>
struct sluice::config::Codec<sluice::connectors::http::Document> {
  static Shape shape();
  static connectors::http::Document decode(const Node& node, Context& context);
};
