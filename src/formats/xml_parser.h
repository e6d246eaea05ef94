#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/xml_splitter.h"

namespace sluice::formats {

constexpr std::string_view xsi_namespace = "http://www.w3.org/2001/XMLSchema-instance";

struct XmlAttribute {
  std::string_view name;
  std::string_view value;
  /// It is of `xsi_namespace`.
  bool is_xsi;
};

/// The value of the attribute `name`, or "".
std::string_view value_of(std::span<const XmlAttribute> attributes, std::string_view name);

/// Is told what records hold, and nothing of what lies around them. Names come without their prefixes, and a record is
/// at depth 0. What it is given lasts only for the call.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  virtual void open(size_t depth, std::string_view name, std::span<const XmlAttribute> attributes) = 0;
  /// One run of text may come in several calls.
  virtual void text(std::string_view /*text*/) {}
  virtual void close(size_t /*depth*/) {}

  /// Comes just before each `open`.
  virtual void note_namespace(std::string_view /*prefix*/, std::string_view /*space*/) {}
  /// Such as a prefix that is not declared, which otherwise passes.
  virtual void note_namespace_fault() {}
};

/// Checks all of `piece`, which was cut from `file`. Thread-safe.
void parse_xml(const XmlText& piece, const TextReader& file, XmlHandler& handler);

/// Returns false if `text` holds a character that XML cannot. Line ends and tabs become references, since a parser
/// would change them.
bool append_xml_text(Buffer& xml, std::string_view text);

/// Whether an element or attribute can have this name, with no prefix.
bool is_xml_name(const std::string& name);

}  // namespace sluice::formats
