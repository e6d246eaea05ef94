#include "formats/json_parser.h"

#include <simdjson.h>

#include "formats/input_limits.h"
#include "formats/json_envelope.h"

namespace sluice::formats {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= Buffer::slack);

[[noreturn]] void fail_on(simdjson::error_code error) {
  switch (error) {
    case simdjson::UNESCAPED_CHARS: fail("the record is not valid JSON: a string holds a raw control character");
    case simdjson::STRING_ERROR: fail("the record is not valid JSON: a string holds a bad escape");
    case simdjson::NUMBER_ERROR: fail("the record is not valid JSON: a number is malformed");
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      fail("the record is not valid JSON: it is cut short, spans lines, or has text after its end");
    default: fail("the record is not valid JSON: look for a missing or extra comma, quote or bracket, or a comment");
  }
}

template <class T>
simdjson_inline T must(simdjson::simdjson_result<T> result) {
  if (result.error() != simdjson::SUCCESS) fail_on(result.error());
  return std::move(result).value_unsafe();
}

/// A scalar as it is written.
simdjson_inline std::string_view token_of(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && is_json_space(token.back())) token.remove_suffix(1);
  return token;
}

Value read_literal(std::string_view token) {
  if (token == "null") return Value::null();
  if (token == "true" || token == "false") return Value::boolean(token == "true");
  if (is_json_number(token)) return Value::of(Kind::number, token);
  if (token == "NaN" || token.ends_with("Infinity")) fail("the record is not valid JSON, which has no NaN or Infinity");
  fail_on(token.find_first_of("-0123456789") == 0 ? simdjson::NUMBER_ERROR : simdjson::TAPE_ERROR);
}

/// The name of `field` as written, without its quotes.
simdjson_inline std::string_view written_name(ondemand::field& field) {
  const char* start = field.key().raw();
  const char* end = field.value().raw_json_token().data();
  while (*--end != '"') {
  }
  return {start, end};
}

}  // namespace

class JsonParser::Engine {
 public:
  explicit Engine(Arena& arena) : arena_(arena) {}

  std::span<const JsonMember> parse(std::string_view record, bool with_values) {
    if (!record.starts_with('{')) {
      if (record.substr(0, 2).find('\0') != std::string_view::npos) throw Error(std::string(nul_advice));
      fail(
          R"(a line must hold one JSON object, and no comment or other text. For an array of them, set `format = "json"`.)");
    }
    if (!record.ends_with('}')) {
      if (record.find('\0') != std::string_view::npos) throw Error(std::string(nul_advice));
      fail_on(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    }
    members_.clear();
    has_escapes_ = record.find('\\') != std::string_view::npos;
    ondemand::document document = must(parser_.iterate(record, record.size() + Buffer::slack));
    for (auto next : must(document.get_object())) {
      // In place: a copy of either would read what has just been written in pieces, which stalls the processor.
      if (next.error() != simdjson::SUCCESS) fail_on(next.error());
      ondemand::field& field = next.value_unsafe();
      JsonMember& member = members_.emplace_back();
      member.name = written_name(field);
      if (is_escaped(member.name)) member.name = must(field.unescaped_key());
      member.value = with_values ? read_value(field.value()) : Value::null();
      if (members_.size() > limits::columns) {
        fail("the record has more than {}, which is the limit", counted(limits::columns, "member"));
      }
    }
    if (document.current_location().error() == simdjson::SUCCESS) fail_on(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    return members_;
  }

  std::span<const JsonMember> parse_items(std::string_view array) {
    if (!array.ends_with(']')) fail_on(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    members_.clear();
    has_escapes_ = array.find('\\') != std::string_view::npos;
    ondemand::document document = must(parser_.iterate(array, array.size() + Buffer::slack));
    for (auto next : must(document.get_array())) {
      ondemand::value item = must(next);
      members_.push_back({{}, read_value(item)});
    }
    if (document.current_location().error() == simdjson::SUCCESS) fail_on(simdjson::INCOMPLETE_ARRAY_OR_OBJECT);
    return members_;
  }

 private:
  [[nodiscard]] bool is_escaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }

  simdjson_inline Value read_value(ondemand::value& value) {
    const std::string_view token = token_of(value);
    if (token.starts_with('"')) {
      if (is_escaped(token)) return arena_.copy(Kind::text, must(value.get_string()));
      // Consumed, or a colon after it would make the parser take it for a name.
      must(value.get_raw_json_string());
      return Value::of(Kind::text, token.substr(1, token.size() - 2));
    }
    if (token != "{" && token != "[") return read_literal(token);
    nested_.clear();
    minify(value, 2);
    return arena_.copy(Kind::json, nested_.view());
  }

  /// The parser checks only what is visited, and its own minifier checks nothing.
  void minify(ondemand::value& value, size_t depth) {
    const std::string_view token = token_of(value);
    nested_.append(token);
    if (token != "{" && token != "[") {
      if (token.starts_with('"')) {
        must(value.get_string());
      } else {
        read_literal(token);
      }
      return;
    }
    if (depth > limits::json_depth)
      fail("the record is nested more than {} deep, which is the limit", limits::json_depth);
    if (token == "{") {
      minify_members(value, depth);
    } else {
      minify_items(value, depth);
    }
    if (nested_.view().ends_with(',')) nested_.resize(nested_.size() - 1);
    nested_.push_back(token == "{" ? '}' : ']');
  }

  void minify_members(ondemand::value& value, size_t depth) {
    for (auto next : must(value.get_object())) {
      ondemand::field field = must(next);
      nested_.push_back('"');
      nested_.append(written_name(field));
      nested_.append("\":");
      must(field.unescaped_key());
      minify(field.value(), depth + 1);
      nested_.push_back(',');
    }
  }

  void minify_items(ondemand::value& value, size_t depth) {
    for (auto next : must(value.get_array())) {
      ondemand::value item = must(next);
      minify(item, depth + 1);
      nested_.push_back(',');
    }
  }

  Arena& arena_;
  ondemand::parser parser_;
  std::vector<JsonMember> members_;
  Buffer nested_;
  bool has_escapes_ = false;
};

JsonParser::JsonParser(Arena& arena) : engine_(std::make_unique<Engine>(arena)) {}

JsonParser::~JsonParser() = default;

std::span<const JsonMember> JsonParser::parse(std::string_view record) { return engine_->parse(record, true); }

std::span<const JsonMember> JsonParser::parse_names(std::string_view record) { return engine_->parse(record, false); }

std::span<const JsonMember> JsonParser::parse_items(std::string_view array) { return engine_->parse_items(array); }

}  // namespace sluice::formats
