#pragma once

#include <string>
#include <vector>

#include "connectors/ldap/load_settings.h"
#include "connectors/ldap/messages.h"

namespace sluice::connectors::ldap {

/// How one load's accounts are disabled, and enabled again.
class Switch {
 public:
  Switch(const LoadSettings& settings, bool is_active_directory);

  /// What the others need to know of an entry.
  [[nodiscard]] Values attributes() const;

  /// Whether a load has disabled it, and not someone else. Never, for a load that does not disable.
  [[nodiscard]] bool is_off(const Entry& entry) const;

  /// Has no edits if nothing is to be done. Throws if the account's state cannot be read.
  [[nodiscard]] Request turn_off(const Entry& entry) const;
  /// Takes back what `turn_off` did, if anything.
  [[nodiscard]] std::vector<Edit> turn_on(const Entry& entry) const;

 private:
  enum class Way { none, stated, account_control, password };

  /// By anyone. These two are not for `Way::password`, whose mark only a load makes.
  [[nodiscard]] bool is_disabled(const Entry& entry) const;
  [[nodiscard]] bool has_note(const Entry& entry) const;

  config::Map<std::string> stated_;
  std::string note_in_;
  Way way_ = Way::password;
};

/// Throws if `edits` would lift an administrator's lock on the way.
void check_lock_stays(const Entry& entry, const std::vector<Edit>& edits);

/// Adds what a new user of Active Directory needs in order to be enabled, unless `edits` say otherwise.
void complete_windows_user(std::vector<Edit>& edits);

/// Puts each unicodePwd into the form that Active Directory takes.
void encode_windows_passwords(std::vector<Edit>& edits);

}  // namespace sluice::connectors::ldap
