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

/// No password gives a crypt(3) hash that starts with "!". A scheme of our own would not do: a password policy could
/// take it for a new password, and hash it. In case a server does so all the same, a random number follows, and then
/// "!" and the old value in base64.
constexpr std::string_view lock_mark = "{CRYPT}!disabled!";

/// Tells an account that a load disabled from one that an administrator did, where both look the same.
constexpr const char* note = "Disabled by Sluice";

constexpr const char* policy_lock = "pwdAccountLockedTime";

/// OpenLDAP's password policy lifts this lock whenever the password is written.
bool is_locked_by_hand(const Entry& entry) { return entry.first(policy_lock) == "000001010000Z"; }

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
  if (is_locked_by_hand(entry) || std::ranges::all_of(passwords, is_locked)) return request;
  for (std::string& password : passwords) {
    if (!is_locked(password))
      password = fmt::format("{}{:x}!{}", lock_mark, random_id(), to_text(password, Form::binary));
  }
  request.edits.push_back({Edit::Kind::replace, "userPassword", passwords});
  return request;
}

Edit unlock_passwords(const Entry& entry) {
  Values passwords = entry.values("userPassword");
  for (std::string& password : passwords) {
    if (is_locked(password)) password = from_text(password.substr(password.rfind('!') + 1), Form::binary);
  }
  std::erase(passwords, "");
  return {Edit::Kind::replace, "userPassword", passwords};
}

}  // namespace

Switch::Switch(const LoadSettings& settings, bool is_active_directory)
    : stated_(settings.disable), note_in_(settings.note_in) {
  // Both take several values, so the note displaces none.
  if (note_in_.empty()) note_in_ = is_active_directory ? "extensionName" : "description";
  if (is_active_directory) way_ = Way::account_control;
  if (!stated_.empty()) way_ = Way::stated;
  if (settings.on_delete != OnDelete::disable) way_ = Way::none;
}

Values Switch::attributes() const {
  if (way_ == Way::none) return {policy_lock};
  if (way_ == Way::password) return {"userPassword", policy_lock};
  if (way_ == Way::account_control) return {account_control, "objectClass", note_in_};
  Values names{note_in_, policy_lock};
  for (const auto& mark : stated_) {
    if (!names_attribute(names, mark.first)) names.push_back(mark.first);
  }
  return names;
}

bool Switch::is_disabled(const Entry& entry) const {
  if (way_ == Way::account_control) return (control_bits(entry) & disabled_bit) != 0;
  return way_ == Way::stated && std::ranges::all_of(stated_, [&](const auto& mark) {
           return std::ranges::count(entry.values(mark.first), fold_value(mark.second), fold_value) != 0;
         });
}

bool Switch::has_note(const Entry& entry) const {
  return way_ != Way::none && std::ranges::count(entry.values(note_in_), std::string(note)) != 0;
}

bool Switch::is_off(const Entry& entry) const {
  if (way_ == Way::password) return std::ranges::any_of(entry.values("userPassword"), is_locked);
  return has_note(entry) && is_disabled(entry);
}

Request Switch::turn_off(const Entry& entry) const {
  if (way_ == Way::password) return lock_passwords(entry);
  Request request{.kind = Request::Kind::modify, .dn = entry.dn};
  if (is_disabled(entry)) return request;
  for (const auto& [name, value] : stated_) request.edits.push_back({Edit::Kind::replace, name, {value}});
  if (way_ == Way::account_control && names_attribute(entry.values("objectClass"), "user")) {
    if (entry.values(account_control).empty()) fail("the agent may not read its {}", account_control);
    request.edits.push_back(set_control_bits(control_bits(entry) | disabled_bit));
  }
  if (!request.edits.empty() && (!has_note(entry) || touches(request.edits, note_in_)))
    request.edits.push_back({Edit::Kind::add, note_in_, {note}});
  return request;
}

std::vector<Edit> Switch::turn_on(const Entry& entry) const {
  std::vector<Edit> edits;
  if (way_ == Way::password) {
    if (is_off(entry) && !is_locked_by_hand(entry)) edits.push_back(unlock_passwords(entry));
    return edits;
  }
  if (is_off(entry)) {
    if (way_ == Way::account_control) edits.push_back(set_control_bits(control_bits(entry) & ~disabled_bit));
    for (const auto& mark : stated_) edits.push_back({Edit::Kind::replace, mark.first});
  }
  if (has_note(entry) && !touches(edits, note_in_)) edits.push_back({Edit::Kind::remove, note_in_, {note}});
  return edits;
}

void check_lock_stays(const Entry& entry, const std::vector<Edit>& edits) {
  if (is_locked_by_hand(entry) && touches(edits, "userPassword") && !touches(edits, policy_lock))
    fail("its {} is set, and writing its password would unlock it", policy_lock);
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
