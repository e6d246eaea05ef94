#include "connectors/tables/held_form.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/ascii.h"
#include "base/text.h"
#include "record/number_text.h"

namespace sluice::connectors::tables {
namespace {

std::string held_real(double real, Family family) {
  if (std::isinf(real)) return fmt::format("{}{}", real < 0 ? "-" : "", infinity_text);
  return family == Family::single_float ? fmt::to_string(static_cast<float>(real)) : fmt::to_string(real);
}

std::string held_members(std::string_view text) {
  std::vector<std::string> members = split(text, ',');
  std::ranges::sort(members);
  return join(members, ",");
}

/// The server keeps neither the layout nor the order of an object's members.
std::string held_json(std::string_view text) {
  const auto document = nlohmann::json::parse(text, nullptr, false);
  return document.is_discarded() ? std::string(text) : document.dump();
}

std::string held_uuid(std::string_view text) {
  constexpr size_t uuid_digits = 32;
  std::string digits = ascii_lower(text);
  std::erase(digits, '-');
  if (digits.size() != uuid_digits) return std::string(text);
  for (const size_t dash : {8, 13, 18, 23}) digits.insert(dash, 1, '-');
  return digits;
}

std::string held_address(const std::string& text) {
  in6_addr address{};
  std::array<char, INET6_ADDRSTRLEN> spelt{};
  if (inet_pton(AF_INET6, text.c_str(), &address) != 1) return text;
  return inet_ntop(AF_INET6, &address, spelt.data(), spelt.size());
}

}  // namespace

Value HeldForm::of(Value value) {
  const std::optional<sql::Param> fitted = fitter_.fit(value);
  if (!fitted) return value;
  switch (fitted->kind) {
    case sql::Param::Kind::null: return Value::null();
    case sql::Param::Kind::integer: return arena_.copy(Kind::number, fmt::to_string(fitted->integer));
    case sql::Param::Kind::real: return arena_.copy(Kind::number, held_real(fitted->real, column_.family));
    case sql::Param::Kind::decimal: return Value::of(Kind::number, shortest_decimal(fitted->bytes));
    case sql::Param::Kind::blob: return Value::of(Kind::binary, fitted->bytes);
    default: return of_text(fitted->bytes);
  }
}

Value HeldForm::of_text(std::string_view text) {
  switch (column_.family) {
    case Family::boolean: return Value::boolean(text == "true");
    case Family::choices: return arena_.copy(Kind::text, held_members(text));
    case Family::json: return arena_.copy(Kind::text, held_json(text));
    case Family::parsed:
      return arena_.copy(Kind::text, column_.type == "uuid" ? held_uuid(text) : held_address(std::string(text)));
    default: return Value::of(Kind::text, text);
  }
}

}  // namespace sluice::connectors::tables
