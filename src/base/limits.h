#pragma once

#include <cstddef>
#include <cstdint>

/// Bounds on input, far above real use. docs/limits.md states them for users.
namespace sluice::limits {

constexpr size_t mebibyte = size_t{1} << 20;

constexpr size_t field_bytes = 16 * mebibyte;
constexpr size_t row_bytes = 64 * mebibyte;
constexpr size_t columns = 2000;
constexpr uint64_t rows = 1'000'000'000;
constexpr size_t json_depth = 128;

/// Compressed input may grow by this factor, once it is past `inflation_floor`.
constexpr uint64_t inflation = 200;
constexpr uint64_t inflation_floor = 64 * mebibyte;

constexpr size_t config_file_bytes = 16 * mebibyte;

}  // namespace sluice::limits
