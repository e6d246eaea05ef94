#include "config/folder.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "config/file_name.h"

namespace sluice::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view environments_folder = "env";
constexpr int most_depth = 32;

template <class Printable>
std::string streamed(const Printable& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

void check_depth(int depth) {
  if (depth > most_depth) fail("tables are nested more than {} deep", most_depth);
}

Node convert(const toml::node& source, const std::string& file, int depth) {
  check_depth(depth);
  Node node{.location = {file, source.source().begin.line}};
  const auto scalar = [&](Node::Kind kind, std::string text) {
    node.kind = kind;
    node.text = std::move(text);
  };
  if (const toml::table* table = source.as_table()) {
    // toml++ sorts a table by key.
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, value] : *table) entries.emplace_back(&key, &value);
    std::ranges::sort(entries, [](const auto& left, const auto& right) {
      return left.first->source().begin < right.first->source().begin;
    });
    for (const auto& [key, value] : entries)
      node.children.emplace_back(convert(*value, file, depth + 1)).key = key->str();
  } else if (const toml::array* array = source.as_array()) {
    node.kind = Node::Kind::array;
    for (const toml::node& item : *array) node.children.push_back(convert(item, file, depth + 1));
  } else if (const auto* text = source.as_string()) {
    scalar(Node::Kind::string, text->get());
  } else if (const auto* integer = source.as_integer()) {
    scalar(Node::Kind::integer, std::to_string(integer->get()));
  } else if (const auto* real = source.as_floating_point()) {
    scalar(Node::Kind::real, fmt::to_string(real->get()));
  } else if (const auto* truth = source.as_boolean()) {
    scalar(Node::Kind::boolean, truth->get() ? "true" : "false");
  } else if (const auto* date = source.as_date()) {
    scalar(Node::Kind::date, streamed(date->get()));
  } else if (const auto* time = source.as_time()) {
    scalar(Node::Kind::date, streamed(time->get()));
  } else if (const auto* moment = source.as_date_time()) {
    scalar(Node::Kind::date, streamed(moment->get()));
  }
  return node;
}

/// Where the string that starts at `at` ends.
size_t string_end(std::string_view toml, size_t at) {
  const char quote = toml[at];
  const std::string mark(toml.substr(at, 3) == std::string(3, quote) ? 3 : 1, quote);
  for (at += mark.size(); at < toml.size(); at += quote == '"' && toml[at] == '\\' ? 2 : 1) {
    if (toml.substr(at).starts_with(mark)) return at + mark.size();
    if (mark.size() == 1 && toml[at] == '\n') break;
  }
  return at;
}

/// toml++ bounds the nesting of values, but recurses without bound through the parts of a dotted key.
void check_dotted_keys(std::string_view toml) {
  int dots = 0;
  for (size_t at = 0; at < toml.size();) {
    const char byte = toml[at];
    if (byte == '.') check_depth(++dots);
    if (byte == '=' || byte == ',' || byte == '\n') dots = 0;
    at = byte == '#' ? toml.find('\n', at) : byte == '"' || byte == '\'' ? string_end(toml, at) : at + 1;
  }
}

/// The parser's words, with advice on the slips that people make most.
std::string explain(const toml::parse_error& error) {
  constexpr std::string_view quotes = "Text needs straight quotes, as in \"10%\", and true and false need lower case.";
  constexpr std::string_view backslashes = "Put text with backslashes in 'single quotes'.";
  constexpr std::string_view one_line =
      "A table in { } must stand on one line. Give a longer one a [header] of its own.";
  constexpr auto advice = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"could not determine value type", quotes},
      {"expected 'true'", quotes},
      {"expected 'false'", quotes},
      {"expected 'inf'", quotes},
      {"expected 'nan'", quotes},
      {"expected digit", quotes},
      {"expected a comment or whitespace", quotes},
      {"unescaped control characters", "The closing quote may be missing."},
      {"escape sequence", backslashes},
      {"unicode scalar", backslashes},
      {R"(closing '}', saw '\n')", one_line},
      {R"(closing '}', saw '\r')", one_line},
      {"utf-8", "Save the file as UTF-8."},
      {"cannot redefine existing table",
       "A header may stand only once in a file; that of a step or a load is written [[…]]."},
  });
  const std::string_view text = error.description();
  for (const auto& [sign, words] : advice) {
    if (text.find(sign) != std::string_view::npos) return fmt::format("{}. {}", text, words);
  }
  return std::string(text);
}

/// Tables merge key by key. Anything else that two sides define goes to `clash`. All are taken at once, so that a
/// table spread over many files is indexed once.
template <class Clash>
void merge(Node& into, std::vector<Node> tables, const std::string& prefix, const Clash& clash) {
  std::unordered_map<std::string, size_t> places;
  for (const Node& entry : into.children) places.emplace(entry.key, places.size());
  std::map<size_t, std::vector<Node>> additions;
  for (Node& table : tables) {
    for (Node& entry : table.children) {
      const auto [place, is_new] = places.emplace(entry.key, into.children.size());
      if (is_new) {
        into.children.push_back(std::move(entry));
      } else if (Node& existing = into.children[place->second];
                 existing.kind == Node::Kind::table && entry.kind == Node::Kind::table) {
        additions[place->second].push_back(std::move(entry));
      } else {
        clash(existing, std::move(entry), prefix + place->first);
      }
    }
  }
  for (auto& [place, parts] : additions) {
    Node& existing = into.children[place];
    merge(existing, std::move(parts), prefix + existing.key + ".", clash);
  }
}

void list_files(const fs::path& folder, const fs::path& skipped, std::set<fs::path>& visited,
                std::set<fs::path>& files) {
  if (!visited.insert(fs::canonical(folder)).second) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.') || entry.path() == skipped) continue;
    std::error_code ignored;
    if (entry.is_directory(ignored)) {
      list_files(entry.path(), skipped, visited, files);
    } else if (is_toml_name(entry.path().native()) || is_toml_saved_as_text(entry.path().native())) {
      files.insert(entry.path().lexically_normal());
    }
  }
}

std::set<fs::path> list_files(const fs::path& folder) {
  std::set<fs::path> visited;
  std::set<fs::path> files;
  try {
    if (fs::is_directory(folder)) list_files(folder, folder / environments_folder, visited, files);
  } catch (const fs::filesystem_error& error) {
    fail<UsageError>("cannot read {}: {}", error.path1().string(), error.code().message());
  }
  return files;
}

bool has_toml_file(const fs::path& folder) {
  std::error_code code;
  for (fs::directory_iterator entry(folder, code); entry != fs::directory_iterator(); entry.increment(code)) {
    if (is_toml_name(entry->path().native())) return true;
  }
  return false;
}

std::string why_no_config(const fs::path& folder) {
  const std::string name = quoted_value(folder.string());
  std::error_code ignored;
  if (fs::is_directory(folder, ignored))
    return fmt::format("there are no *.toml files in {}. Name another folder with --config, or run `sluice init`.",
                       name);
  if (fs::exists(folder, ignored))
    return fmt::format("{} is a file. --config names the folder that holds the *.toml files.", name);
  for (fs::path above = fs::current_path(ignored); above.has_relative_path();) {
    above = above.parent_path();
    if (has_toml_file(above / folder))
      return fmt::format("there is no folder {} here. Run sluice in {}, which has one.", name,
                         printable(above.string()));
  }
  return fmt::format("there is no folder {}. Name the config folder with --config, or make one with `sluice init`.",
                     name);
}

Node parse_file(const fs::path& path, Problems& problems) {
  Node root;
  // It may as well be a copy that was set aside, so it is neither read nor passed over.
  if (is_toml_saved_as_text(path.native())) {
    problems.add({path},
                 fmt::format("only *.toml files are read. Rename it to {}, or move it out of the config folder.",
                             quoted_value(path.stem().string())));
    return root;
  }
  problems.attempt({path}, [&] { root = parse(read_file(path, limits::config_file_bytes), path, problems); });
  return root;
}

fs::path environment_file(const fs::path& folder, const std::string& name) {
  std::vector<std::string> known;
  for (const fs::path& path : list_files(folder / environments_folder)) {
    known.push_back(is_toml_saved_as_text(path.native()) ? path.stem().stem() : path.stem());
    if (known.back() == name) return path;
  }
  fail<UsageError>("there is no environment {}: {} does not exist.{}", quoted_value(name),
                   (folder / environments_folder / (name + ".toml")).string(), suggest(name, known));
}

}  // namespace

Node parse(std::string_view toml, const std::string& file, Problems& problems) {
  if (toml.starts_with("\xFF\xFE") || toml.starts_with("\xFE\xFF")) {
    problems.add({file, 1}, "the file is UTF-16. TOML must be saved as UTF-8.");
    return {};
  }
  check_dotted_keys(toml);
  try {
    return convert(toml::parse(toml), file, 0);
  } catch (const toml::parse_error& error) {
    problems.add({file, error.source().begin.line}, explain(error));
    return {};
  }
}

Node read_folder(Context& context, const std::string& environment) {
  const std::set<fs::path> files = list_files(context.folder);
  if (files.empty()) throw UsageError(why_no_config(context.folder));
  Node root{.location = {context.folder}};
  std::vector<Node> documents;
  documents.reserve(files.size());
  for (const fs::path& path : files) documents.push_back(parse_file(path, context.problems));
  merge(root, std::move(documents), "", [&](const Node& first, const Node& second, const std::string& key) {
    context.problems.add(second.location, fmt::format("`{}` is already defined at {}. Remove one of the two.", key,
                                                      first.location.text()));
  });
  if (!environment.empty()) {
    merge(root, {parse_file(environment_file(context.folder, environment), context.problems)}, "",
          [](Node& base, Node replacement, const std::string&) { base = std::move(replacement); });
  }
  return root;
}

}  // namespace sluice::config
