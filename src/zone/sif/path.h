#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "zone/sif/xml.h"

namespace sluice::zone::sif {

/// The way from an object to one of its values, as "Name[@Type='04']/LastName" or "@RefId". A dot does for a slash.
class Path {
 public:
  /// Throws if it is malformed.
  explicit Path(std::string_view text);

  /// NULL if there is no text.
  using Value = std::optional<std::string>;

  /// Nothing if the object does not mention it. It is NULL if an element on the way is nil or is being deleted.
  [[nodiscard]] std::optional<Value> read(const Element& object) const;
  /// Adds the elements that `object` lacks. NULL makes an element nil, and leaves an attribute out.
  void write(Element& object, std::optional<std::string_view> value) const;

  /// Empty unless it leads to an attribute of the object itself.
  [[nodiscard]] std::string_view own_attribute() const { return steps_.empty() ? attribute_ : std::string_view(); }

  bool operator==(const Path&) const = default;

 private:
  struct Step {
    std::string name;
    /// The attributes that the element has.
    std::vector<std::pair<std::string, std::string>> marks;

    [[nodiscard]] bool suits(const Element& element) const;
    bool operator==(const Step&) const = default;
  };

  [[nodiscard]] std::optional<Value> read_from(const Element& element, size_t step) const;

  std::vector<Step> steps_;
  std::string attribute_;
};

}  // namespace sluice::zone::sif
