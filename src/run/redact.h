#pragma once

#include <string>

#include "record/change.h"

namespace sluice::run {

/// A destination's words about the changes from `first` up to `end`, without their sensitive values.
///
/// Destinations cut, escape and recode what they quote, so where a layout has a sensitive column, all quoted text but
/// the names of things is hidden too.
std::string redact(std::string message, const Layout& layout, const Changes& changes, size_t first, size_t end);

/// The same where the values are not known, as in a source's error.
std::string redact(const std::string& message, std::span<const std::string> sensitive);

}  // namespace sluice::run
