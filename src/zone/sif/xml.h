#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// XML as small trees, and as text.
namespace sluice::zone::sif {

struct Element {
  /// Without its prefix.
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::string text;
  std::vector<Element> children;
  bool is_nil = false;
  /// It is of another namespace than the root.
  bool is_foreign = false;

  /// These two give the first of that name, or null.
  [[nodiscard]] const Element* find(std::string_view child) const;
  [[nodiscard]] const std::string* attribute(std::string_view wanted) const;

  /// These three throw the Fault for a missing item. Text comes trimmed.
  [[nodiscard]] const Element& need(std::string_view child) const;
  [[nodiscard]] std::string need_text(std::string_view child) const;
  [[nodiscard]] std::string need_attribute(std::string_view wanted) const;

  /// Trimmed. Empty if there is no such child.
  [[nodiscard]] std::string text_of(std::string_view child) const;
  [[nodiscard]] std::vector<std::string> texts_of(std::string_view child) const;

  /// Throws if it holds a character that XML cannot.
  [[nodiscard]] std::string xml() const;
};

struct Document {
  Element root;
  /// The root's namespace, if that is the default one.
  std::string space;
  /// From the root on, in UTF-8, so that it can stand within another document.
  std::string text;
};

enum class Keep {
  /// Nothing that lies within a data object.
  envelope,
  all,
};

/// Throws a Fault that quotes none of `bytes`. A DOCTYPE is one.
Document read_xml(std::string_view bytes, Keep keep);

/// These two throw if `text` holds a character that XML cannot.
std::string escaped(std::string_view text);
std::string leaf(std::string_view name, std::string_view text);

/// Both `xml` and `attributes` are written already. Each attribute starts with a space.
std::string tag(std::string_view name, std::string_view xml, std::string_view attributes = {});

}  // namespace sluice::zone::sif
