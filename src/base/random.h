#pragma once

#include <cstdint>
#include <string>

namespace sluice {

/// A positive number from the kernel's generator, for ids that must not repeat even after a restore.
int64_t random_id();

/// Eight random hexadecimal digits.
std::string random_suffix();

}  // namespace sluice
