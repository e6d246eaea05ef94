#include "zone/sif/grammar.h"

#include <algorithm>
#include <map>

#include "base/ascii.h"
#include "base/text.h"
#include "zone/sif/protocol.h"

namespace sluice::zone::sif {
namespace {

using Rules = std::map<std::string_view, std::string_view>;

constexpr std::string_view any_content = "*";

/// What each element holds, in order, with no "SIF_" before any name. One that is not here holds only text.
const Rules& content_rules() {
  static const Rules rules{
      {"Header", "MsgId Timestamp Security? SourceId DestinationId? Contexts?"},
      {"Security", "SecureChannel"},
      {"SecureChannel", "AuthenticationLevel EncryptionLevel"},
      {"Contexts", "Context+"},
      {"Event", "Header ObjectData"},
      {"Request", "Header Version+ MaxBufferSize Query|ExtendedQuery"},
      {"Query", "QueryObject ConditionGroup|Example?"},
      {"QueryObject", "Element*"},
      {"ConditionGroup", "Conditions+"},
      {"Conditions", "Condition+"},
      {"Condition", "Element Operator Value"},
      {"ExtendedQuery", "DestinationProvider? Select From Where? OrderBy?"},
      {"Select", "Element+"},
      {"From", "Join*"},
      {"Join", "JoinOn+"},
      {"JoinOn", "LeftElement RightElement"},
      {"Where", "ConditionGroup"},
      {"OrderBy", "Element+"},
      {"Response", "Header RequestMsgId PacketNumber MorePackets Error|ObjectData|ExtendedQueryResults"},
      {"Error", "Category Code Desc ExtendedDesc?"},
      {"ExtendedQueryResults", "ColumnHeaders Rows"},
      {"ColumnHeaders", "Element+"},
      {"ObjectData", any_content},
      {"Example", any_content},
      {"Rows", any_content},
  };
  return rules;
}

bool is_among(std::string_view choices, std::string_view word) {
  return std::ranges::count(split(choices, '|'), word) != 0;
}

/// Takes digits wherever `form` has a 9, and its other characters as they are.
bool take_form(std::string_view& text, std::string_view form) {
  const auto suits = [](char wanted, char byte) { return wanted == '9' ? is_digit(byte) : byte == wanted; };
  if (!std::ranges::equal(form, text.substr(0, form.size()), suits)) return false;
  text.remove_prefix(form.size());
  return true;
}

bool is_timestamp(std::string_view text) {
  if (!take_form(text, "9999-99-99T99:99:99") || (take(text, ".") && take_digits(text).empty())) return false;
  return text.empty() || text == "Z" ||
         ((take(text, "+") || take(text, "-")) && take_form(text, "99:99") && text.empty());
}

bool is_fit_value(std::string_view name, std::string_view text) {
  static const Rules choices{{"AuthenticationLevel", "0|1|2|3"},
                             {"EncryptionLevel", "0|1|2|3|4"},
                             {"MorePackets", "Yes|No"},
                             {"Operator", "EQ|LT|GT|LE|GE|NE"},
                             {"Category", "0|1|2|3|4|5|6|7|8|9|10|11|12|13|14"}};
  if (const auto found = choices.find(name); found != choices.end()) return is_among(found->second, text);
  if (name == "MsgId" || name == "RequestMsgId") return is_id(text);
  if (name == "Timestamp") return is_timestamp(text);
  if (name == "Version") return is_version_pattern(text);
  if (is_among("MaxBufferSize|PacketNumber", name)) {
    const int64_t number = parse_integer(text).value_or(-1);
    return number >= 0 && number <= UINT32_MAX;
  }
  return !is_among("SourceId|DestinationId|Context", name) || (!text.empty() && text.size() <= most_name_bytes);
}

/// Empty unless it is one of SIF's own.
std::string_view short_name(const Element& element) {
  std::string_view name = element.name;
  return !element.is_foreign && take(name, "SIF_") ? name : "";
}

void check_children(const Element& element, std::string_view rule) {
  auto child = element.children.begin();
  for (std::string choices : split(rule, ' ')) {
    const char mark = choices.back();
    const bool is_optional = mark == '?' || mark == '*';
    const bool repeats = mark == '+' || mark == '*';
    if (is_optional || repeats) choices.pop_back();
    const auto suits = [&](const Element& each) { return is_among(choices, short_name(each)); };
    const auto first = child;
    while (child != element.children.end() && suits(*child) && (repeats || child == first)) check_grammar(*child++);
    if (child != first || is_optional) continue;
    if (std::ranges::any_of(element.children, suits))
      refuse(invalid, "{} has SIF_{} out of place", element.name, choices);
    refuse(missing, "{} has no SIF_{}", element.name, choices);
  }
  if (child != element.children.end())
    refuse(invalid, "{} cannot have {} there", element.name, quoted_value(child->name));
}

}  // namespace

void check_grammar(const Element& element) {
  const auto rule = content_rules().find(short_name(element));
  if (rule == content_rules().end()) {
    if (!element.children.empty()) refuse(invalid, "{} can hold only text", element.name);
    if (!is_fit_value(short_name(element), trim(element.text)))
      refuse(bad_value, "{} has no valid value", element.name);
    return;
  }
  if (!trim(element.text).empty()) refuse(invalid, "{} can hold no text", element.name);
  if (rule->second != any_content) check_children(element, rule->second);
}

}  // namespace sluice::zone::sif
