#include "formats/json_envelope.h"

#include <simdjson.h>

#include "formats/input_limits.h"

namespace sluice::formats {
namespace {

constexpr size_t window_bytes = 256;

/// Consumes bytes while `accept` does, and adds them to `kept`, if given, until that is past the limit of a field.
template <class Accept>
void skip_while(TextReader& text, std::string* kept, Accept accept) {
  for (;;) {
    const std::string_view window = text.peek(window_bytes);
    size_t size = 0;
    while (size < window.size() && accept(window[size])) ++size;
    if (kept != nullptr && kept->size() <= limits::field_bytes) *kept += window.substr(0, size);
    text.skip(size);
    if (size < window_bytes) return;
  }
}

bool skip_digits(std::string_view& token) {
  const size_t size = token.size();
  while (!token.empty() && token.front() >= '0' && token.front() <= '9') token.remove_prefix(1);
  return token.size() < size;
}

bool skip_either(std::string_view& token, char one, char other) {
  const bool found = token.starts_with(one) || token.starts_with(other);
  if (found) token.remove_prefix(1);
  return found;
}

}  // namespace

std::vector<std::string> parse_pointer(std::string_view pointer) {
  if (pointer.empty()) return {};
  if (!pointer.starts_with('/')) fail(R"(`records` is a JSON pointer, which starts with a slash, as in "/data/users")");
  std::vector<std::string> steps = split(pointer.substr(1), '/');
  for (std::string& step : steps) {
    replace_all(step, "~1", "/");
    replace_all(step, "~0", "~");
  }
  return steps;
}

bool is_json_number(std::string_view token) {
  skip_either(token, '-', '-');
  if (!skip_either(token, '0', '0') && !skip_digits(token)) return false;
  if (skip_either(token, '.', '.') && !skip_digits(token)) return false;
  if (!skip_either(token, 'e', 'E')) return token.empty();
  skip_either(token, '+', '-');
  return skip_digits(token) && token.empty();
}

char JsonEnvelope::look() {
  skip_while(text_, nullptr, is_json_space);
  const std::string_view next = text_.peek(1);
  if (next.starts_with('\0')) fail("{}: {}", text_.name(), nul_advice);
  return next.empty() ? '\0' : next[0];
}

void JsonEnvelope::enter() {
  if (look() == '\0') fail("{} is empty. A file without records holds [].", text_.name());
  if (text_.peek(2).ends_with('\0')) fail("{}: {}", text_.name(), nul_advice);
  for (const std::string& step : steps_) enter_step(step);
  if (look() == '\0') fail_on_syntax();
  if (look() != '[') {
    if (steps_.empty() && look() != '{')
      fail("{} must start with [, and have no comment or other text before it", text_.name());
    if (!steps_.empty()) fail("{}: `records` points at {}, which is not an array", text_.name(), pointer_);
    fail(R"({} is not a JSON array. Point `records` at the array, as in "/users"; for one object a line, set )"
         R"(`format = "jsonl"`.)",
         text_.name());
  }
  text_.skip(1);
}

void JsonEnvelope::enter_step(const std::string& step) {
  const char opener = look();
  if (opener == '{' || opener == '[') {
    text_.skip(1);
    closers_ += opener == '{' ? '}' : ']';
    for (size_t index = 0; has_next(closers_.back(), index == 0); ++index) {
      if ((opener == '{' ? read_name() : std::to_string(index)) == step) return;
      skip_value(closers_.size());
    }
  }
  fail("{}: `records` points at {}, but there is no {}", text_.name(), pointer_, quoted_value(step));
}

void JsonEnvelope::leave() {
  is_past_records_ = true;
  for (; !closers_.empty(); closers_.pop_back()) {
    while (has_next(closers_.back(), false)) {
      const std::string& step = steps_[closers_.size() - 1];
      if (closers_.back() == '}' && read_name() == step) {
        fail("{}: the member {}, which `records` points through, appears twice", text_.name(), quoted_value(step));
      }
      skip_value(closers_.size());
    }
  }
  if (look() != '\0') fail("{}: text follows the end of the JSON", text_.name());
}

bool JsonEnvelope::has_next(char closer, bool is_first) {
  const char next = look();
  if (next != closer && is_first) return true;
  if (next != closer && next != ',') fail_on_syntax();
  text_.skip(1);
  return next != closer;
}

std::string JsonEnvelope::read_name() {
  std::string token;
  skip_string(&token);
  if (look() != ':') fail_on_syntax();
  text_.skip(1);
  if (token.find('\\') == std::string::npos) return token;
  simdjson::dom::parser parser;
  std::string_view name;
  if (parser.parse('"' + token + '"').get(name) != simdjson::SUCCESS) fail_on_syntax();
  return std::string(name);
}

void JsonEnvelope::skip_value(size_t depth) {
  const char first = look();
  if (first == '"') return skip_string(nullptr);
  if (first != '{' && first != '[') return skip_scalar();
  if (depth >= limits::json_depth) {
    fail("{} is nested more than {} deep, which is the limit", text_.name(), limits::json_depth);
  }
  text_.skip(1);
  for (bool is_first = true; has_next(first == '{' ? '}' : ']', is_first); is_first = false) {
    if (first == '{') read_name();
    skip_value(depth + 1);
  }
}

void JsonEnvelope::skip_string(std::string* kept) {
  if (look() != '"') fail_on_syntax();
  text_.skip(1);
  bool is_escaped = false;
  skip_while(text_, kept, [&](unsigned char byte) {
    if (byte < 0x20 || (byte == '"' && !is_escaped)) return false;
    is_escaped = byte == '\\' && !is_escaped;
    return true;
  });
  if (text_.peek(1) != "\"") fail_on_syntax();
  text_.skip(1);
}

void JsonEnvelope::skip_scalar() {
  std::string token;
  skip_while(text_, &token,
             [](char byte) { return byte != ',' && byte != '}' && byte != ']' && !is_json_space(byte); });
  if (token != "true" && token != "false" && token != "null" && !is_json_number(token)) fail_on_syntax();
}

void JsonEnvelope::fail_on_syntax() {
  if (text_.peek(1).empty()) fail("{} is cut short: its JSON has no end", text_.name());
  fail("{} is not valid JSON {} the records", text_.name(), is_past_records_ ? "after" : "before");
}

}  // namespace sluice::formats
