#include "expr/escape.h"

#include <fmt/core.h>

#include <iterator>

#include "base/ascii.h"

namespace sluice::expr {
namespace {

bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

template <class Test>
void append_percent_encoded(std::string& text, std::string_view value, Test needs_it) {
  for (const unsigned char byte : value) {
    if (needs_it(byte)) {
      fmt::format_to(std::back_inserter(text), "%{:02X}", byte);
    } else {
      text += static_cast<char>(byte);
    }
  }
}

/// Percent signs are escaped too, so that different values never give the same name.
void append_for_path(std::string& text, std::string_view value) {
  const bool only_dots = value.find_first_not_of('.') == std::string_view::npos;
  append_percent_encoded(text, value, [&](unsigned char byte) {
    return only_dots || byte < ' ' || byte == '/' || byte == '\\' || byte == '%';
  });
}

void append_for_url(std::string& text, std::string_view value) {
  append_percent_encoded(text, value, [](unsigned char byte) {
    return byte >= 0x80 || (std::isalnum(byte) == 0 && byte != '-' && byte != '.' && byte != '_' && byte != '~');
  });
}

void append_for_html(std::string& text, std::string_view value) {
  for (const char byte : value) {
    switch (byte) {
      case '&': text += "&amp;"; break;
      case '<': text += "&lt;"; break;
      case '>': text += "&gt;"; break;
      case '"': text += "&quot;"; break;
      case '\'': text += "&#39;"; break;
      // Written plainly, XML would read these as a space in an attribute, and the last as a line feed anywhere.
      case '\t': text += "&#9;"; break;
      case '\n': text += "&#10;"; break;
      case '\r': text += "&#13;"; break;
      default: text += is_control(byte) ? "\uFFFD" : std::string_view(&byte, 1);
    }
  }
}

void append_for_header(std::string& text, std::string_view value) {
  bool is_in_run = false;
  for (const char byte : value) {
    if (!is_control(byte) || !is_in_run) text += is_control(byte) ? ' ' : byte;
    is_in_run = is_control(byte);
  }
}

void append_for_json(std::string& text, std::string_view value) {
  for (const unsigned char byte : value) {
    if (byte < ' ') {
      fmt::format_to(std::back_inserter(text), "\\u{:04x}", byte);
    } else {
      if (byte == '"' || byte == '\\') text += '\\';
      text += static_cast<char>(byte);
    }
  }
}

/// RFC 4514. A value may be only a part of what a name holds, so a space is escaped at either end of it.
void append_for_dn(std::string& text, std::string_view value) {
  for (size_t i = 0; i < value.size(); ++i) {
    const char byte = value[i];
    if (is_control(byte)) {
      fmt::format_to(std::back_inserter(text), "\\{:02X}", byte);
      continue;
    }
    const bool is_outer_space = byte == ' ' && (i == 0 || i + 1 == value.size());
    if (is_outer_space || std::string_view("\"#+,;<=>\\").find(byte) != std::string_view::npos) text += '\\';
    text += byte;
  }
}

}  // namespace

void append_escaped(std::string& text, std::string_view value, Escape escape) {
  switch (escape) {
    case Escape::none: text += value; break;
    case Escape::path: append_for_path(text, value); break;
    case Escape::url: append_for_url(text, value); break;
    case Escape::html: append_for_html(text, value); break;
    case Escape::header: append_for_header(text, value); break;
    case Escape::json: append_for_json(text, value); break;
    case Escape::dn: append_for_dn(text, value); break;
  }
}

}  // namespace sluice::expr
