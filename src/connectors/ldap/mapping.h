#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/ldap/field.h"
#include "connectors/ldap/load_settings.h"
#include "record/change.h"

namespace sluice::connectors::ldap {

/// The entry that a record stands for.
struct Image {
  Dn dn;
  /// In the order of `Mapping::fields`.
  std::vector<Values> values;
  /// In the order of `Layout::key`.
  Values key;
};

/// Starts a cell that says what a directory holds, where no value of that column would account for it.
constexpr std::string_view held_mark = R"({"in the directory":)";

/// Equal for keys that a directory takes for one.
std::string fold_key(const Values& key);

/// How a load's records become entries. Thread-safe.
class Mapping {
 public:
  /// Throws if the load does not suit such records. One that reads no references serves only to find that out.
  Mapping(const Load& load, const Layout& layout, bool reads_references = true);

  [[nodiscard]] const Dn& base() const { return base_; }
  [[nodiscard]] const Field& dn() const { return dn_; }
  /// The attributes that are kept in step.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  /// Those, and the ones that only a new entry gets.
  [[nodiscard]] Values attribute_names() const;

  /// These three throw, and quote no value, if the record can be no entry.
  [[nodiscard]] Image image(const Batch& records, size_t row) const;
  [[nodiscard]] std::vector<Edit> first_values(const Batch& records, size_t row) const;
  [[nodiscard]] Values key_of(const Batch& records, size_t row) const;

  [[nodiscard]] std::optional<Image> try_image(const Batch& records, size_t row) const;

  /// The attribute that holds each column of the key.
  [[nodiscard]] const Values& key_attributes() const { return key_attributes_; }
  /// Whether the key is no more than a name, which another person could have too.
  [[nodiscard]] bool has_only_a_name() const { return has_only_a_name_; }
  /// The keys that an entry has: several if such an attribute has several values.
  [[nodiscard]] std::vector<Values> keys_of(const Entry& entry) const;

 private:
  void add_fields(const Load& load, const Binding& binding);
  void add_naming_field(const Load& load, const Binding& binding);
  void choose_key_attributes(const Load& load, const Layout& layout);
  void check_passwords(const Schema& schema) const;

  Dn base_;
  Field dn_;
  std::vector<Field> fields_;
  std::vector<Field> first_fields_;
  std::vector<size_t> key_fields_;
  Values key_attributes_;
  bool has_only_a_name_ = true;
};

/// The attribute that `dn` starts with, folded; or "" if a record chooses that.
std::string naming_attribute(const LoadSettings& settings);

}  // namespace sluice::connectors::ldap
