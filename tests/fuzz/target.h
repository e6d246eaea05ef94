#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/unicode.h"

namespace sluice::fuzz {

using Texts = std::vector<std::string>;

/// A parser, and what must hold of whatever it accepts.
struct Target {
  /// Throws an Error to refuse the input. Any other exception is a fault.
  void (*read)(const std::string& input) = nullptr;
  /// Inputs that it accepts, from which the others are made.
  Texts seeds;

  void try_input(const std::string& input) const;
};

inline std::map<std::string, Target>& targets() {
  static std::map<std::string, Target> all;
  return all;
}

/// A constant of this type adds a target to `targets`.
struct Listed {
  Listed(const char* name, decltype(Target::read) read, Texts seeds) { targets()[name] = {read, std::move(seeds)}; }
};

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// Nothing if it throws an Error.
template <class Action>
auto unless_refused(Action action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// For what was written by Sluice itself, and so may not be refused.
template <class Action>
auto surely(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}

inline void Target::try_input(const std::string& input) const {
  unless_refused([&] { return read(input), true; });
}

/// For parsers whose text has been checked already, as that of a config or a record has.
inline std::string utf8(const std::string& input) {
  if (formats::find_invalid_utf8(input)) fail("not UTF-8");
  return input;
}

/// The first `count` lines of such a text. Those that it lacks are empty.
inline Texts lines_of(const std::string& input, size_t count) {
  Texts lines = split(utf8(input), '\n');
  lines.resize(count);
  return lines;
}

/// For parsers that refuse by giving nothing.
template <class Value>
Value accepted(std::optional<Value> value) {
  if (!value) fail("refused");
  return std::move(*value);
}

}  // namespace sluice::fuzz
