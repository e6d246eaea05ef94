#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// A task's progress: for each load, the last delivery that had its records. That is what lets a later attempt send
/// them exactly once.
namespace sluice::run {

struct Ticket {
  std::string load;
  /// Empty once it is known to have arrived. For an `immediate` load it stays that of the first attempt, and so gives
  /// the records the same names each time.
  std::string delivery;
  /// For `Destination::settle`.
  std::string text;
};

std::optional<Ticket> find_ticket(std::string_view progress, std::string_view load);

/// `progress` with this ticket in place of its load's last one.
std::string with_ticket(std::string_view progress, const Ticket& ticket);

std::string without_ticket(std::string_view progress, std::string_view load);

/// Progress also keeps notes, as tickets under names that no load can have. These two are for a note of a number.
std::optional<int64_t> find_number(std::string_view progress, std::string_view note);
std::string with_number(std::string_view progress, std::string_view note, int64_t number);

}  // namespace sluice::run
