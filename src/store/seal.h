#pragma once

#include <string>
#include <string_view>

namespace sluice::store {

/// Gives a pack its format's number and a checksum, and compresses it if that pays.
std::string seal_pack(std::string body);

/// Throws if it is damaged, and says so of "a pack of CONTENT" in `subject`.
std::string unseal_pack(std::string_view pack, std::string_view subject, std::string_view content);

}  // namespace sluice::store
