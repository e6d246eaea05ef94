#include "expr/template.h"

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace sluice::expr {
namespace {

namespace mustache = kainjow::mustache;
using Values = std::map<std::string, std::string>;

/// A template is a list of these. A section's own pieces follow it.
struct Piece {
  enum class Kind { text, line_end, value, section, inverted, section_end, note };

  Kind kind;
  std::string text;
  size_t tag = 0;
  /// For a section, the place of its last piece.
  size_t end = 0;
};

void flatten(const mustache::component<std::string>& parent, std::vector<Piece>& pieces,
             std::vector<std::string>& names) {
  using enum mustache::tag_type;
  using Kind = Piece::Kind;
  for (const auto& part : parent.children) {
    const auto type = part.tag.type;
    if (type == partial) fail("a template cannot include another, as {{{{> {}}}}} does", part.tag.name);
    if (type != variable && type != unescaped_variable && !part.tag.is_section_begin()) {
      pieces.push_back({!part.is_text() ? Kind::note : part.is_newline() ? Kind::line_end : Kind::text, part.text});
      continue;
    }
    if (part.tag.name.empty()) fail("a template has a tag with no name");
    const size_t start = pieces.size();
    pieces.push_back({.kind = Kind::value, .tag = names.size()});
    names.push_back(part.tag.name);
    if (!part.tag.is_section_begin()) continue;
    flatten(part, pieces, names);
    pieces[start].kind = type == section_begin ? Kind::section : Kind::inverted;
    pieces[start].end = pieces.size();
    pieces.push_back({Kind::section_end});
  }
}

/// The library recurses once for each section that is open.
void check_sections(std::string_view text) {
  constexpr size_t most = 2000;
  size_t sections = 0;
  for (size_t at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 2)) {
    const size_t mark = text.find_first_not_of(" \t\r\n", at + 2);
    if (mark != std::string_view::npos && (text[mark] == '#' || text[mark] == '^') && ++sections > most)
      fail("a template has more than {}, which is the limit", counted(most, "section"));
  }
}

/// In Mustache, a line that only opens or closes a section, or holds a comment, leaves no blank line behind.
void drop_lines_of_tags(std::vector<Piece>& pieces) {
  for (auto start = pieces.begin(); start != pieces.end();) {
    const auto last = std::ranges::find(start, pieces.end() - 1, Piece::Kind::line_end, &Piece::kind);
    const std::span line(start, last + 1);
    const auto shows = [](const Piece& piece) { return piece.kind == Piece::Kind::value || !trim(piece.text).empty(); };
    const auto is_tag = [](const Piece& piece) { return piece.text.empty(); };
    if (std::ranges::none_of(line, shows) && std::ranges::any_of(line, is_tag)) {
      for (Piece& piece : line) piece.text.clear();
    }
    start = last + 1;
  }
}

/// The names in a path that are none: "", "." and "..".
ptrdiff_t count_false_names(const std::string& path) {
  return std::ranges::count_if(split(path, '/'),
                               [](const std::string& name) { return name.empty() || name == "." || name == ".."; });
}

}  // namespace

struct Template::Parsed {
  std::string text;
  std::vector<std::string> names;
  std::vector<Piece> pieces;
};

Template::Template(std::string text) {
  check_sections(text);
  mustache::context<std::string> no_values;
  mustache::context_internal<std::string> state(no_values);
  mustache::component<std::string> root;
  std::string problem;
  const mustache::parser<std::string> parser(text, state, root, problem);
  if (!problem.empty()) fail("the template {} is malformed: {}", quoted_value(text), printable(problem));

  Parsed parsed{.text = std::move(text)};
  flatten(root, parsed.pieces, parsed.names);
  drop_lines_of_tags(parsed.pieces);
  parsed_ = std::make_shared<Parsed>(std::move(parsed));
}

const std::string& Template::text() const { return parsed_->text; }

void Template::check_names(const Values& values) const {
  for (const std::string& name : parsed_->names) {
    if (values.contains(name)) continue;
    std::vector<std::string> known;
    for (const auto& entry : values) known.push_back(entry.first);
    const std::string suggestion = suggest(name, known);
    fail("the template {} uses the unknown name {}.{}", quoted_value(text()), quoted_value(name),
         suggestion.empty() ? " The names are: " + printable(join(known), 400) : suggestion);
  }
}

const std::vector<std::string>& Template::names() const { return parsed_->names; }

void Template::append_to(std::string& text, const std::function<bool(size_t)>& is_set,
                         const std::function<void(size_t)>& append_value) const {
  const std::vector<Piece>& pieces = parsed_->pieces;
  for (size_t at = 0; at < pieces.size(); ++at) {
    const Piece& piece = pieces[at];
    text += piece.text;
    if (piece.kind == Piece::Kind::value) append_value(piece.tag);
    if (piece.end != 0 && is_set(piece.tag) != (piece.kind == Piece::Kind::section)) at = piece.end;
  }
}

void Template::check_path(const std::string& rendered) const {
  // An empty value could turn "{{a}}/x" into a path from the root, or ".{{a}}." into "..".
  if (count_false_names(rendered) > count_false_names(text())) {
    fail("an empty value leaves a folder or file without a name in the path {}", quoted_value(text()));
  }
}

std::string Template::render(const Values& values, const Escaper& escape) const {
  check_names(values);
  const auto is_set = [&](size_t tag) { return !values.at(names()[tag]).empty(); };
  std::string rendered;
  append_to(rendered, is_set, [&](size_t tag) {
    if (is_set(tag)) rendered += escape(values.at(names()[tag]));
  });
  return rendered;
}

std::string Template::render(const Values& values, Escape escape) const {
  std::string rendered = render(values, [&](const std::string& value) {
    std::string escaped;
    append_escaped(escaped, value, escape);
    return escaped;
  });
  if (escape == Escape::path) check_path(rendered);
  return rendered;
}

}  // namespace sluice::expr
