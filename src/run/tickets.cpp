#include "run/tickets.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace sluice::run {
namespace {

/// A field is its size in digits, a colon, and its bytes.
std::string take_field(std::string_view& text) {
  const size_t colon = text.find(':');
  const auto size = static_cast<size_t>(parse_integer(text.substr(0, colon)).value_or(-1));
  if (colon == std::string_view::npos || size >= text.size() - colon)
    fail("the store is damaged: a task's progress cannot be read");
  std::string field(text.substr(colon + 1, size));
  text.remove_prefix(colon + 1 + size);
  return field;
}

std::vector<Ticket> read_tickets(std::string_view progress) {
  std::vector<Ticket> tickets;
  while (!progress.empty()) tickets.push_back({take_field(progress), take_field(progress), take_field(progress)});
  return tickets;
}

std::string text_of(const Ticket& ticket) {
  return fmt::format("{}:{}{}:{}{}:{}", ticket.load.size(), ticket.load, ticket.delivery.size(), ticket.delivery,
                     ticket.text.size(), ticket.text);
}

}  // namespace

std::optional<Ticket> find_ticket(std::string_view progress, std::string_view load) {
  for (const Ticket& ticket : read_tickets(progress)) {
    if (ticket.load == load) return ticket;
  }
  return std::nullopt;
}

std::string with_ticket(std::string_view progress, const Ticket& ticket) {
  return text_of(ticket) + without_ticket(progress, ticket.load);
}

std::string without_ticket(std::string_view progress, std::string_view load) {
  std::string text;
  for (const Ticket& other : read_tickets(progress)) {
    if (other.load != load) text += text_of(other);
  }
  return text;
}

std::optional<int64_t> find_number(std::string_view progress, std::string_view note) {
  const std::optional<Ticket> ticket = find_ticket(progress, note);
  return ticket ? parse_integer(ticket->text) : std::nullopt;
}

std::string with_number(std::string_view progress, std::string_view note, int64_t number) {
  return with_ticket(progress, {.load = std::string(note), .text = std::to_string(number)});
}

}  // namespace sluice::run
