#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <map>

#include "base/characters.h"
#include "base/error.h"
#include "expr/function.h"

namespace sluice::expr {
namespace {

/// Runs an ICU operation, and throws if it failed.
template <class Operation>
auto checked(Operation operation) {
  UErrorCode status = U_ZERO_ERROR;
  auto result = operation(status);
  if (U_FAILURE(status) != 0) fail("cannot apply the Unicode tables: {}", u_errorName(status));
  return result;
}

Datum keep(Call& call, const icu::UnicodeString& text) {
  std::string bytes;
  return call.keep(text.toUTF8String(bytes));
}

enum class Case { lower, upper, folded };

/// By Unicode's rules for no language in particular, so that every worker gives the same answer.
template <Case Target>
Datum change_case(Call& call) {
  const std::string_view text = call.text(0);
  if (is_ascii(text)) {
    constexpr char first = Target == Case::upper ? 'a' : 'A';
    char* start = call.allocate(text.size());
    const auto flip = [](char letter) {
      return static_cast<char>(letter ^ (static_cast<unsigned char>(letter - first) < 26 ? 32 : 0));
    };
    return Datum::text(start, std::ranges::transform(text, start, flip).out);
  }
  return call.keep(checked([&](UErrorCode& status) {
    std::string changed;
    icu::StringByteSink<std::string> sink(&changed);
    if (Target == Case::lower) icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
    if (Target == Case::upper) icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, status);
    if (Target == Case::folded) icu::CaseMap::utf8Fold(0, text, sink, nullptr, status);
    return changed;
  }));
}

bool is_mark(UChar32 character) { return (U_GET_GC_MASK(character) & U_GC_M_MASK) != 0; }

/// Made for names: an apostrophe starts a word only after a single letter, as in O'Brien.
Datum title(Call& call) {
  const auto text = icu::UnicodeString::fromUTF8(change_case<Case::lower>(call).bytes);
  icu::UnicodeString titled;
  size_t letters = 0;
  for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 character = text.char32At(at);
    titled.append(letters == 0 ? u_totitle(character) : character);
    const bool is_inner_apostrophe = (character == U'\'' || character == U'’') && letters > 1;
    if (u_isalnum(character) != 0) {
      ++letters;
    } else if (!is_mark(character) && !is_inner_apostrophe) {
      letters = 0;
    }
  }
  return keep(call, titled);
}

/// Letters that Unicode does not take apart. ICU's Latin-ASCII knows them, but loads more slowly than a small job runs.
const std::map<UChar32, const char16_t*>& plain_letters() {
  static const std::map<UChar32, const char16_t*> letters{
      {U'ß', u"ss"}, {U'ẞ', u"SS"}, {U'æ', u"ae"}, {U'Æ', u"AE"},  {U'œ', u"oe"},  {U'Œ', u"OE"}, {U'ø', u"o"},
      {U'Ø', u"O"},  {U'đ', u"d"},  {U'Đ', u"D"},  {U'ð', u"d"},   {U'Ð', u"D"},   {U'ł', u"l"},  {U'Ł', u"L"},
      {U'þ', u"th"}, {U'Þ', u"TH"}, {U'ħ', u"h"},  {U'Ħ', u"H"},   {U'ı', u"i"},   {U'ĸ', u"k"},  {U'ŋ', u"n"},
      {U'Ŋ', u"N"},  {U'ŧ', u"t"},  {U'Ŧ', u"T"},  {U'ŀ', u"l"},   {U'Ŀ', u"L"},   {U'ĳ', u"ij"}, {U'Ĳ', u"IJ"},
      {U'ſ', u"s"},  {U'ə', u"e"},  {U'Ə', u"E"},  {U'ɛ', u"e"},   {U'Ɛ', u"E"},   {U'ɔ', u"o"},  {U'Ɔ', u"O"},
      {U'ɓ', u"b"},  {U'Ɓ', u"B"},  {U'ɗ', u"d"},  {U'Ɗ', u"D"},   {U'ƙ', u"k"},   {U'Ƙ', u"K"},  {U'ƒ', u"f"},
      {U'ﬀ', u"ff"}, {U'ﬁ', u"fi"}, {U'ﬂ', u"fl"}, {U'ﬃ', u"ffi"}, {U'ﬄ', u"ffl"}, {U'’', u"'"}};
  return letters;
}

icu::UnicodeString normalized(const icu::Normalizer2* (*form)(UErrorCode&), const icu::UnicodeString& text) {
  const icu::Normalizer2* normalizer = checked(form);
  return checked([&](UErrorCode& status) { return normalizer->normalize(text, status); });
}

/// Marks are accents only on Latin and Greek letters. Elsewhere they are vowels, or make another letter.
Datum unaccent(Call& call) {
  if (is_ascii(call.text(0))) return call.keep(call.text(0));
  const auto text = normalized(icu::Normalizer2::getNFDInstance, icu::UnicodeString::fromUTF8(call.text(0)));
  icu::UnicodeString plain;
  bool drops_marks = false;
  for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 character = text.char32At(at);
    if (!is_mark(character)) {
      drops_marks =
          uscript_hasScript(character, USCRIPT_LATIN) != 0 || uscript_hasScript(character, USCRIPT_GREEK) != 0;
    } else if (drops_marks) {
      continue;
    }
    const auto letter = plain_letters().find(character);
    plain += letter == plain_letters().end() ? icu::UnicodeString(character) : icu::UnicodeString(letter->second);
  }
  return keep(call, normalized(icu::Normalizer2::getNFCInstance, plain));
}

Datum from_code_points(Call& call) {
  icu::UnicodeString text;
  for (const Datum& code : call.arguments) {
    if (code.integer < 0 || code.integer > UCHAR_MAX_VALUE || (code.integer >= 0xD800 && code.integer <= 0xDFFF)) {
      fail("char() has no character {}", call.show(call.spell(code)));
    }
    text.append(static_cast<UChar32>(code.integer));
  }
  return keep(call, text);
}

}  // namespace

std::vector<Function> unicode_functions() {
  return {
      {"lower", "t", Type::text, change_case<Case::lower>},
      {"upper", "t", Type::text, change_case<Case::upper>},
      {"_fold", "t", Type::text, change_case<Case::folded>},
      {"title", "t", Type::text, title},
      {"initcap", "t", Type::text, title},
      {"unaccent", "t", Type::text, unaccent},
      {"char", "i*", Type::text, from_code_points},
      {.name = "unicode", .parameters = "t", .result = Type::integer, .sql = "unicode({0})", .small = true},
  };
}

}  // namespace sluice::expr
