#include "connectors/ldap/accounts.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>

#include "base/ascii.h"
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"

namespace sluice::connectors::ldap {
namespace {

constexpr const char* account_control = "userAccountControl";
constexpr int64_t disabled_bit = 0x2;
constexpr int64_t normal_account = 0x200;

/// No password gives a crypt(3) hash that starts with "!". The old value follows in base64. A scheme of our own would
/// not do: a password policy could take it for a new password, and hash it.
constexpr std::string_view lock_mark = "{CRYPT}!disabled!";

bool is_locked(const std::string& password) { return password.starts_with(lock_mark); }

int64_t control_bits(const Entry& entry) { return parse_integer(entry.first(account_control)).value_or(0); }

Edit set_control_bits(int64_t bits) { return {Edit::Kind::replace, account_control, {std::to_string(bits)}}; }

Request lock_passwords(const Entry& entry) {
  Request request{.kind = Request::Kind::modify, .dn = entry.dn};
  Values passwords = entry.values("userPassword");
  if (passwords.empty()) {
    // It may have one that we may not read, which would be lost.
    request.condition = "(!(userPassword=*))";
    passwords.emplace_back();
  }
  if (std::ranges::all_of(passwords, is_locked)) return request;
  for (std::string& password : passwords) {
    if (!is_locked(password)) password = std::string(lock_mark) + to_text(password, Form::binary);
  }
  request.edits.push_back({Edit::Kind::replace, "userPassword", passwords});
  return request;
}

Edit unlock_passwords(const Entry& entry) {
  Values passwords = entry.values("userPassword");
  for (std::string& password : passwords) {
    if (is_locked(password)) password = from_text(password.substr(lock_mark.size()), Form::binary);
  }
  std::erase(passwords, "");
  return {Edit::Kind::replace, "userPassword", passwords};
}

}  // namespace

Switch::Switch(const LoadSettings& settings, bool is_active_directory) : stated_(settings.disable) {
  if (is_active_directory) way_ = Way::account_control;
  if (!stated_.empty()) way_ = Way::stated;
  if (settings.on_delete != OnDelete::disable) way_ = Way::none;
}

Values Switch::attributes() const {
  if (way_ == Way::account_control) return {account_control, "objectClass"};
  if (way_ == Way::password) return {"userPassword"};
  Values names;
  for (const auto& mark : stated_) names.push_back(mark.first);
  return names;
}

bool Switch::is_off(const Entry& entry) const {
  if (way_ == Way::account_control) return (control_bits(entry) & disabled_bit) != 0;
  if (way_ == Way::password) return std::ranges::any_of(entry.values("userPassword"), is_locked);
  return way_ == Way::stated && std::ranges::all_of(stated_, [&](const auto& mark) {
           return std::ranges::count(entry.values(mark.first), fold_value(mark.second), fold_value) != 0;
         });
}

Request Switch::turn_off(const Entry& entry) const {
  if (way_ == Way::password) return lock_passwords(entry);
  Request request{.kind = Request::Kind::modify, .dn = entry.dn};
  if (is_off(entry)) return request;
  for (const auto& [name, value] : stated_) request.edits.push_back({Edit::Kind::replace, name, {value}});
  if (way_ == Way::account_control && names_attribute(entry.values("objectClass"), "user")) {
    if (entry.values(account_control).empty()) fail("the agent may not read its {}", account_control);
    request.edits.push_back(set_control_bits(control_bits(entry) | disabled_bit));
  }
  return request;
}

std::vector<Edit> Switch::turn_on(const Entry& entry) const {
  if (way_ == Way::account_control) return {set_control_bits(control_bits(entry) & ~disabled_bit)};
  if (way_ == Way::password) return {unlock_passwords(entry)};
  std::vector<Edit> edits;
  for (const auto& mark : stated_) edits.push_back({Edit::Kind::replace, mark.first});
  return edits;
}

/// Left to itself it would be disabled, and once enabled would need no password.
void complete_windows_user(std::vector<Edit>& edits) {
  if (!touches(edits, "unicodePwd"))
    edits.push_back({Edit::Kind::add, "unicodePwd", {fmt::format("Aa1!{:x}{:x}", random_id(), random_id())}});
  if (!touches(edits, account_control))
    edits.push_back({Edit::Kind::add, account_control, {std::to_string(normal_account)}});
}

/// In double quotes, and in UTF-16 with the low byte first.
void encode_windows_passwords(std::vector<Edit>& edits) {
  for (Edit& edit : edits) {
    if (fold_attribute(edit.attribute) != "unicodepwd") continue;
    for (std::string& value : edit.values) {
      const icu::UnicodeString wide = icu::UnicodeString::fromUTF8('"' + value + '"');
      value.clear();
      for (int32_t at = 0; at < wide.length(); ++at)
        value.append({static_cast<char>(wide[at]), static_cast<char>(wide[at] >> 8)});
    }
  }
}

}  // namespace sluice::connectors::ldap
