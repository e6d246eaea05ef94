#include <re2/re2.h>

#include <array>

#include "base/characters.h"
#include "base/error.h"
#include "base/text.h"
#include "expr/function.h"

namespace sluice::expr {
namespace {

/// A match cannot be interrupted. At worst it takes a step for each byte and instruction.
constexpr size_t most_steps = size_t{1} << 30;
constexpr int most_groups = 10;

using Groups = std::array<re2::StringPiece, most_groups>;

std::shared_ptr<RE2> compile(std::string_view pattern, bool hidden) {
  for (size_t at = pattern.find('\\'); at != std::string_view::npos; at = pattern.find('\\', at + 2)) {
    if (pattern.substr(at).starts_with("\\C")) fail("a pattern cannot use \\C, which would split a character");
  }
  auto regex = std::make_shared<RE2>(pattern, RE2::Quiet);
  if (regex->ok()) return regex;
  if (hidden) fail("a pattern is not valid");
  fail("the pattern {} is not valid: {}", quoted_value(pattern), printable(regex->error(), 100));
}

std::string_view take_character(std::string_view& text) {
  const std::string_view character = text.substr(0, size_of_characters(text, 1));
  text.remove_prefix(character.size());
  return character;
}

std::string like_as_regex(std::string_view pattern, std::string_view escape) {
  std::string regex = "(?is)^";
  while (!pattern.empty()) {
    const std::string_view character = take_character(pattern);
    if (character == escape) {
      if (pattern.empty()) fail("a LIKE pattern ends with its ESCAPE character");
      regex += RE2::QuoteMeta(take_character(pattern));
    } else {
      regex += character == "%" ? ".*" : character == "_" ? "." : RE2::QuoteMeta(character);
    }
  }
  return regex + '$';
}

std::string glob_as_regex(std::string_view pattern) {
  std::string regex = "(?s)^";
  while (!pattern.empty()) {
    const std::string_view character = take_character(pattern);
    if (character != "[") {
      regex += character == "*" ? ".*" : character == "?" ? "." : RE2::QuoteMeta(character);
      continue;
    }
    regex += character;
    if (pattern.starts_with('^')) regex += take_character(pattern);
    // The first member of a set may be "]".
    do {
      const std::string_view member = take_character(pattern);
      regex += member == "-" ? "-" : RE2::QuoteMeta(member);
    } while (!pattern.empty() && pattern[0] != ']');
    regex += take_character(pattern);
  }
  return regex + '$';
}

const RE2& regex_of(Call& call, size_t index) {
  return call.cached<RE2>('r', call.text(index), [&] { return compile(call.text(index), call.sensitive()); });
}

bool search(Call& call, const RE2& regex, std::string_view text, size_t from = 0,
            std::span<re2::StringPiece> groups = {}) {
  const size_t steps = (text.size() - from + 1) * regex.ProgramSize();
  if (steps > most_steps) fail("a pattern is too complex for a text of {}", counted(text.size(), "byte"));
  call.spend(steps);
  return regex.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
}

Datum like(Call& call) {
  const std::string_view escape = call.size() > 2 ? call.text(2) : "";
  const RE2& regex = call.cached<RE2>(escape.empty() ? 'l' : 'e', std::string(escape).append(call.text(0)),
                                      [&] { return compile(like_as_regex(call.text(0), escape), call.sensitive()); });
  return Datum::of(search(call, regex, call.text(1)) ? 1 : 0);
}

Datum glob(Call& call) {
  const RE2& regex =
      call.cached<RE2>('g', call.text(0), [&] { return compile(glob_as_regex(call.text(0)), call.sensitive()); });
  return Datum::of(search(call, regex, call.text(1)) ? 1 : 0);
}

template <size_t Pattern, size_t Text>
Datum matches(Call& call) {
  return Datum::of(search(call, regex_of(call, Pattern), call.text(Text)) ? 1 : 0);
}

Datum extract(Call& call) {
  const RE2& regex = regex_of(call, 1);
  const int64_t group = call.size() > 2 ? call.integer(2) : std::min(regex.NumberOfCapturingGroups(), 1);
  if (group < 0 || group > regex.NumberOfCapturingGroups())
    fail("regexp_extract() names a group that its pattern lacks");
  std::vector<re2::StringPiece> groups(group + 1);
  if (!search(call, regex, call.text(0), 0, groups) || groups.back().data() == nullptr) return Datum::null();
  return call.keep({groups.back().data(), groups.back().size()});
}

void check_replacement(const RE2& regex, std::string_view replacement) {
  std::string problem;
  if (!regex.CheckRewriteString(replacement, &problem)) {
    fail(R"(in a replacement, a backslash must come before another or before the number of a group, as in \1)");
  }
}

/// RE2::GlobalReplace would heed neither the limit on size nor the one on time.
Datum replace(Call& call) {
  const RE2& regex = regex_of(call, 1);
  const std::string_view text = call.text(0);
  const std::string_view replacement = call.text(2);
  check_replacement(regex, replacement);
  Groups groups;
  const int count = RE2::MaxSubmatch(replacement) + 1;
  const auto references = static_cast<size_t>(std::ranges::count(replacement, '\\'));
  std::string result;
  size_t copied = 0;
  bool has_matched = false;
  for (size_t from = 0; from <= text.size() && search(call, regex, text, from, std::span(groups).first(count));) {
    const size_t start = groups[0].data() - text.data();
    const size_t end = start + groups[0].size();
    // An empty match that touches the one before is no new match.
    if (!has_matched || end > copied) {
      Call::check_size(std::max(result.size(), references * groups[0].size()));
      result += text.substr(copied, start - copied);
      regex.Rewrite(&result, replacement, groups.data(), count);
      copied = end;
    }
    has_matched = true;
    from = end > start ? end : end + std::max<size_t>(size_of_characters(text.substr(end), 1), 1);
  }
  return call.keep(result.append(text.substr(copied)));
}

template <size_t Pattern>
void check_pattern(Literals literals) {
  if (literals[Pattern]) compile(*literals[Pattern], false);
}

void check_replace(Literals literals) {
  check_pattern<1>(literals);
  if (!literals[1] || !literals[2]) return;
  const auto regex = compile(*literals[1], false);
  check_replacement(*regex, *literals[2]);
  if (regex->NumberOfCapturingGroups() > 0 && literals[2]->find("$1") != std::string::npos) {
    fail(R"(a replacement names a group as \1, not $1. For the text "$1", write '$' || '1')");
  }
}

void check_like(Literals literals) {
  if (literals.size() > 2 && count_characters(*literals[2]) != 1) fail("ESCAPE takes one character");
}

}  // namespace

std::vector<Function> pattern_functions() {
  return {
      {"like", "tt?l", Type::boolean, like, check_like},
      {"glob", "tt", Type::boolean, glob},
      {"regexp", "tt", Type::boolean, matches<0, 1>, check_pattern<0>},
      {"regexp_like", "tt", Type::boolean, matches<1, 0>, check_pattern<1>},
      {"regexp_extract", "tt?i", Type::text, extract, check_pattern<1>},
      {"regexp_replace", "ttt", Type::text, replace, check_replace},
  };
}

}  // namespace sluice::expr
