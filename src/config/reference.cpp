#include "config/reference.h"

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"

namespace sluice::config {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view file_prefix = "file:";

bool is_reference(std::string_view inside) {
  if (inside.starts_with(file_prefix)) return inside.size() > file_prefix.size();
  constexpr std::string_view name_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  return !inside.empty() && inside.find_first_not_of(name_letters) == std::string_view::npos;
}

std::string substitute(std::string_view text, const std::function<std::string(const std::string&)>& look_up) {
  std::string result;
  for (size_t open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    if (open > 0 && text[open - 1] == '$') {
      result.append(text.substr(0, open)).push_back('{');
      text.remove_prefix(open + 2);
      continue;
    }
    const size_t close = text.find('}', open);
    const std::string inside(text.substr(open + 2, close - open - 2));
    if (close == std::string_view::npos || !is_reference(inside)) {
      throw Error("a reference is written ${NAME} or ${file:PATH}; for the text \"${\" itself, write \"$${\"");
    }
    result.append(text.substr(0, open)).append(look_up(inside));
    text.remove_prefix(close + 1);
  }
  return result.append(text);
}

std::string read_reference(const std::string& inside, const std::string& folder) {
  if (!inside.starts_with(file_prefix)) {
    const char* value = std::getenv(inside.c_str());
    if (value == nullptr) fail("the environment variable {} is not set", inside);
    return value;
  }
  std::string content = read_file(fs::path(folder) / inside.substr(file_prefix.size()), limits::mebibyte);
  while (content.ends_with('\n') || content.ends_with('\r')) content.pop_back();
  return content;
}

}  // namespace

Text::Text(std::string written, std::string folder, std::string origin)
    : written_(std::move(written)), folder_(std::move(folder)), origin_(std::move(origin)) {
  substitute(written_, [](const std::string&) { return std::string(); });
}

std::string Text::resolve() const {
  try {
    return substitute(written_, [&](const std::string& inside) { return read_reference(inside, folder_); });
  } catch (const Error& error) {
    if (origin_.empty()) throw;
    fail("{} (needed by {})", error.what(), origin_);
  }
}

std::string Text::resolve_path() const { return (fs::path(folder_) / resolve()).lexically_normal(); }

std::string Text::portable(const std::string& path) const {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::absolute(fs::path(folder_) / "").lexically_normal());
  const bool outside = relative.empty() || *relative.begin() == "..";
  return outside && fs::path(resolve()).is_absolute() ? whole : relative;
}

}  // namespace sluice::config
