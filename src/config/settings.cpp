#include "config/settings.h"

#include "base/text.h"

namespace sluice::config {

void expect(const Node& node, Node::Kind kind) {
  if (node.kind == kind) return;
  std::string_view advice;
  if (kind == Node::Kind::array)
    advice = node.kind == Node::Kind::table ? " Write its header as [[…]], or put its { } in [ ]." : " Put it in [ ].";
  if (kind == Node::Kind::table && node.kind == Node::Kind::array) advice = " Write its header as […], not [[…]].";
  if (kind == Node::Kind::string && node.children.empty()) advice = " Put it in quotes.";
  if (node.kind == Node::Kind::string && (kind == Node::Kind::integer || kind == Node::Kind::boolean)) {
    advice = " Leave out the quotes.";
  }
  fail("expected {}, found {}.{}", name_of(kind), name_of(node.kind), advice);
}

size_t choose(const Node& node, const std::vector<std::string>& choices) {
  expect(node, Node::Kind::string);
  const auto found = std::ranges::find(choices, node.text);
  if (found == choices.end()) {
    fail("{} is not one of: {}.{}", quoted_value(node.text), join(choices), suggest(node.text, choices));
  }
  return found - choices.begin();
}

std::string show_string(const std::string& text) {
  if (text.empty()) return "";
  std::string escaped = text;
  replace_all(escaped, "\\", "\\\\");
  replace_all(escaped, "\"", "\\\"");
  return fmt::format("\"{}\"", escaped);
}

Field& Field::between(int64_t minimum, int64_t maximum) {
  shape_.minimum = minimum;
  shape_.maximum = maximum;
  return *this;
}

Field& Field::one_of(std::vector<std::string> choices) {
  shape_.choices = std::move(choices);
  return *this;
}

Field& Field::shows_default(std::string json) {
  shape_.fallback = std::move(json);
  return *this;
}

void Field::read(Section& section, void* settings) const {
  const Node* node = section.claim(shape_.name);
  if (node == nullptr) {
    if (shape_.required) section.report({}, fmt::format("`{}` is missing. {}", shape_.name, shape_.help));
    return;
  }
  try {
    const bool empty = node->kind != Node::Kind::table && node->text.empty() && node->children.empty();
    if (shape_.required && empty) fail("it is empty. {}", shape_.help);
    if (!shape_.choices.empty()) choose(*node, shape_.choices);
    if (shape_.maximum && node->kind == Node::Kind::integer) {
      const auto number = parse_integer(node->text);
      if (number < shape_.minimum || number > shape_.maximum) {
        fail("{} is not between {} and {}.", node->text, *shape_.minimum, *shape_.maximum);
      }
    }
    store_(settings, *node, section.context());
  } catch (const Error& error) {
    section.report(shape_.name, fmt::format("`{}`: {}", shape_.name, error.what()));
  }
}

std::string Codec<std::string>::decode(const Node& node, Context& /*context*/) {
  expect(node, Node::Kind::string);
  return node.text;
}

bool Codec<bool>::decode(const Node& node, Context& /*context*/) {
  expect(node, Node::Kind::boolean);
  return node.text == "true";
}

int Codec<int>::decode(const Node& node, Context& /*context*/) {
  expect(node, Node::Kind::integer);
  const int64_t number = parse_integer(node.text).value();
  if (!std::in_range<int>(number)) fail("{} is out of range.", number);
  return static_cast<int>(number);
}

Milliseconds Codec<Milliseconds>::decode(const Node& node, Context& /*context*/) {
  if (node.kind != Node::Kind::integer) expect(node, Node::Kind::string);
  return parse_duration(node.text);
}

Text Codec<Text>::decode(const Node& node, Context& context) {
  expect(node, Node::Kind::string);
  return Text(node.text, context.folder, node.location.text());
}

Scalar Codec<Scalar>::decode(const Node& node, Context& /*context*/) {
  if (node.kind == Node::Kind::array || node.kind == Node::Kind::table) {
    fail("expected a single value, found {}.", name_of(node.kind));
  }
  return {node.kind, node.text};
}

}  // namespace sluice::config
