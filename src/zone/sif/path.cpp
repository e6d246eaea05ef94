#include "zone/sif/path.h"

#include <algorithm>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/xml_parser.h"

namespace sluice::zone::sif {
namespace {

constexpr size_t most_steps = 32;

class PathReader {
 public:
  explicit PathReader(std::string_view text) : whole_(text), rest_(text) {}

  bool takes(std::string_view text) { return take(rest_, text); }

  void expect(bool is_fit) const {
    if (!is_fit)
      fail(R"({} is no path such as "LocalId", "@RefId" or "Name[@Type='04']/LastName")", quoted_value(whole_));
  }
  void expect_end() const { expect(rest_.empty()); }

  std::string name() {
    std::string name = until("/.[=");
    expect(formats::is_xml_name(name) && name != "xmlns");
    return name;
  }

  std::string quoted() {
    const std::string_view quote = rest_.starts_with('"') ? "\"" : "'";
    expect(takes(quote));
    std::string text = until(quote);
    expect(takes(quote));
    return text;
  }

 private:
  std::string until(std::string_view enders) {
    std::string text(rest_.substr(0, rest_.find_first_of(enders)));
    rest_.remove_prefix(text.size());
    return text;
  }

  std::string_view whole_;
  std::string_view rest_;
};

bool is_gone(const Element& element) {
  const std::string* action = element.attribute("SIF_Action");
  return action != nullptr && *action == "Delete";
}

}  // namespace

Path::Path(std::string_view text) {
  PathReader reader(text);
  do {
    if (reader.takes("@")) {
      attribute_ = reader.name();
      break;
    }
    Step& step = steps_.emplace_back(Step{reader.name()});
    while (reader.takes("[@")) {
      std::string name = reader.name();
      reader.expect(reader.takes("=") &&
                    std::ranges::count(step.marks, name, [](const auto& mark) { return mark.first; }) == 0);
      step.marks.emplace_back(std::move(name), reader.quoted());
      reader.expect(reader.takes("]"));
    }
    reader.expect(steps_.size() <= most_steps);
  } while (reader.takes("/") || reader.takes("."));
  reader.expect_end();
}

bool Path::Step::suits(const Element& element) const {
  return element.name == name && std::ranges::all_of(marks, [&](const auto& mark) {
           const std::string* value = element.attribute(mark.first);
           return value != nullptr && *value == mark.second;
         });
}

std::optional<Path::Value> Path::read(const Element& object) const { return read_from(object, 0); }

std::optional<Path::Value> Path::read_from(const Element& element, size_t step) const {
  const auto null = [] { return std::optional<Value>(std::in_place); };
  if (is_gone(element)) return null();
  if (step == steps_.size()) {
    if (attribute_.empty()) return element.is_nil ? null() : std::optional<Value>(element.text);
    if (const std::string* value = element.attribute(attribute_)) return Value(*value);
  }
  if (element.is_nil) return null();
  if (step == steps_.size()) return std::nullopt;
  // A list may delete one item and give another.
  std::optional<Value> found;
  for (const Element& child : element.children) {
    if (!steps_[step].suits(child)) continue;
    if (std::optional<Value> value = read_from(child, step + 1)) found = std::move(value);
    if (found && *found) break;
  }
  return found;
}

void Path::write(Element& object, std::optional<std::string_view> value) const {
  if (!value && !attribute_.empty()) return;
  Element* element = &object;
  for (const Step& step : steps_) {
    std::vector<Element>& children = element->children;
    const auto found = std::ranges::find_if(children, [&](const Element& child) { return step.suits(child); });
    element = found != children.end() ? &*found : &children.emplace_back(Element{step.name, step.marks});
  }
  if (attribute_.empty()) {
    element->text = value.value_or("");
    element->is_nil = !value;
    return;
  }
  std::erase_if(element->attributes, [&](const auto& each) { return each.first == attribute_; });
  element->attributes.emplace_back(attribute_, *value);
}

}  // namespace sluice::zone::sif
