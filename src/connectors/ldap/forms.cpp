#include "connectors/ldap/forms.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "connectors/ldap/dn.h"
#include "formats/base64.h"
#include "formats/unicode.h"
#include "net/tls.h"

namespace sluice::connectors::ldap {
namespace {

/// Where each pair of digits lies in a GUID's bytes: Windows stores the first three groups backwards.
constexpr std::array<size_t, 16> guid_order{3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};

std::string guid_text(const std::string& bytes) {
  if (bytes.size() != guid_order.size()) fail("a value is not a GUID");
  std::string text;
  for (const size_t place : guid_order) {
    if (place == 5 || place == 7 || place == 8 || place == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<uint8_t>(bytes[place]));
  }
  return text;
}

std::string guid_bytes(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  std::string bytes(guid_order.size(), '\0');
  for (size_t pair = 0; pair < guid_order.size() && 2 * pair + 2 <= digits.size(); ++pair) {
    uint8_t byte = 0;
    std::from_chars(&digits[2 * pair], &digits[2 * pair + 2], byte, 16);
    bytes[guid_order.at(pair)] = static_cast<char>(byte);
  }
  if (guid_text(bytes) != ascii_lower(text)) fail("a value is not a GUID");
  return bytes;
}

/// A revision, a count, an authority of 6 bytes with the highest first, and then numbers of 4 with the lowest first.
std::string sid_text(const std::string& bytes) {
  const auto at = [&](size_t place) { return uint64_t{static_cast<uint8_t>(bytes[place])}; };
  if (bytes.size() < 8 || bytes.size() != 8 + 4 * at(1)) fail("a value is not a SID");
  uint64_t authority = 0;
  for (size_t place = 2; place < 8; ++place) authority = authority << 8 | at(place);
  std::string text = fmt::format("S-{}-{}", at(0), authority);
  for (size_t place = 8; place < bytes.size(); place += 4)
    text += fmt::format("-{}", at(place) | at(place + 1) << 8 | at(place + 2) << 16 | at(place + 3) << 24);
  return text;
}

std::string sid_bytes(std::string_view text) {
  const Values parts = split(text, '-');
  if (parts.size() < 3) fail("a value is not a SID");
  const auto number = [&](size_t part) { return static_cast<uint64_t>(parse_integer(parts[part]).value_or(0)); };
  std::string bytes{static_cast<char>(number(1)), static_cast<char>(parts.size() - 3)};
  for (int shift = 40; shift >= 0; shift -= 8) bytes += static_cast<char>(number(2) >> shift);
  for (size_t part = 3; part < parts.size(); ++part) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number(part) >> shift);
  }
  if (sid_text(bytes) != text) fail("a value is not a SID");
  return bytes;
}

std::string base64_bytes(std::string_view text) {
  std::string bytes = net::from_base64(text);
  if (formats::base64(bytes) != text) fail("a value is not in base64");
  return bytes;
}

/// `names` are folded, and each stands between spaces.
bool is_among(std::string_view names, const std::string& name) {
  return names.find(' ' + fold_attribute(name) + ' ') != std::string_view::npos;
}

Form usual_form(const std::string& name) {
  if (is_among(" objectguid ms-ds-consistencyguid msexchmailboxguid ", name)) return Form::guid;
  if (is_among(" objectsid sidhistory tokengroups ", name)) return Form::sid;
  if (is_among(" member uniquemember memberof manager managedby owner secretary seealso roleoccupant ", name))
    return Form::dn;
  const bool is_binary = ascii_lower(name).ends_with(";binary") ||
                         is_among(
                             " jpegphoto thumbnailphoto photo audio usercertificate cacertificate userpkcs12 "
                             "usersmimecertificate logonhours ntsecuritydescriptor ",
                             name);
  return is_binary ? Form::binary : Form::text;
}

}  // namespace

std::string to_text(const std::string& stored, Form form) {
  if (form == Form::guid) return guid_text(stored);
  if (form == Form::sid) return sid_text(stored);
  if (form == Form::binary) return formats::base64(stored);
  if (formats::find_invalid_utf8(stored)) fail("a value is not text. Name the attribute in `binary`");
  return stored;
}

std::string from_text(std::string_view text, Form form) {
  if (form == Form::guid) return guid_bytes(text);
  if (form == Form::sid) return sid_bytes(text);
  return form == Form::binary ? base64_bytes(text) : std::string(text);
}

std::string fold_member(const std::string& value, Form form) {
  const std::optional<Dn> dn = form == Form::dn ? Dn::parse(value) : std::nullopt;
  return dn ? dn->folded() : value;
}

Value Attribute::to_cell(const Values& stored, Arena& arena) const {
  if (!is_list && stored.empty()) return Value::null();
  if (!is_list && form == Form::binary) {
    if (stored.size() > 1) fail("it has {} values. Name the attribute in `lists`", stored.size());
    return arena.copy(Kind::binary, stored[0]);
  }
  if (!is_list && stored.size() == 1) return arena.copy(Kind::text, to_text(stored[0], form));
  Values texts;
  for (const std::string& value : stored) {
    // The empty name only keeps a group from having no member.
    if (!value.empty() || !holds_members) texts.push_back(to_text(value, form));
  }
  std::ranges::sort(texts);
  return arena.copy(Kind::json, nlohmann::json(texts).dump());
}

std::optional<Values> Attribute::items_of(Value cell) const {
  if (cell.kind != Kind::json && !(is_list && cell.kind == Kind::text && cell.view().starts_with('['))) return {};
  const auto array = nlohmann::json::parse(cell.view(), nullptr, false);
  if (!array.is_array()) fail("a value is not a JSON array");
  Values items;
  for (const nlohmann::json& item : array) {
    if (item.is_structured()) fail("an array holds more than text and numbers");
    if (!item.is_null()) items.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  }
  std::erase(items, "");
  return items;
}

void FormSettings::describe(config::Fields<FormSettings>& fields) {
  fields.optional("lists", &FormSettings::lists,
                  "Attributes that are always a JSON array, besides `member`, `memberOf` and the like.");
  fields.optional("binary", &FormSettings::binary, "Attributes that hold bytes, besides photos and certificates.");
}

Attribute FormSettings::attribute(const std::string& name) const {
  const auto is_allowed = [](char letter) { return is_word_at({&letter, 1}, 0) || letter == '-' || letter == ';'; };
  if (!is_word_at(name, 0) || is_digit(name[0]) || !std::ranges::all_of(name, is_allowed))
    fail("{} cannot be the name of an attribute, which has only letters, digits and dashes", quoted_value(name));
  const bool holds_members = is_among(" member uniquemember memberuid ", name);
  return {.name = name,
          .form = names_attribute(binary, name) ? Form::binary : usual_form(name),
          .is_list = holds_members || names_attribute(lists, name) ||
                     is_among(" memberof objectclass proxyaddresses sidhistory tokengroups ", name),
          .holds_members = holds_members,
          .is_password = is_among(" userpassword unicodepwd sambantpassword ", name)};
}

bool names_attribute(const Values& names, std::string_view attribute) {
  return std::ranges::count(names, fold_attribute(attribute), fold_attribute) != 0;
}

}  // namespace sluice::connectors::ldap
