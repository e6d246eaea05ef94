#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "record/change.h"
#include "zone/config.h"
#include "zone/sif/fault.h"

/// SIF's names and versions, and how its messages are written.
namespace sluice::zone::sif {

constexpr std::string_view content_type = R"(application/xml;charset="utf-8")";
constexpr std::string_view default_context = "SIF_Default";
constexpr size_t most_name_bytes = 64;

/// Oldest first.
constexpr std::array<std::string_view, 8> supported_versions{"2.0", "2.0r1", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6"};
constexpr std::array<std::string_view, 3> supported_namespaces{"http://www.sifinfo.org/infrastructure/2.x",
                                                               "http://www.sifinfo.org/uk/infrastructure/2.x",
                                                               "http://www.sifinfo.org/au/infrastructure/2.x"};

/// By `Op`.
constexpr std::array<std::string_view, 3> actions{"Add", "Change", "Delete"};

enum class Status {
  success = 0,
  immediate = 1,
  intermediate = 2,
  finished = 3,
  duplicate = 7,
  sleeping = 8,
  no_message = 9,
};

/// What a SIF_Message's own tag says.
struct Dialect {
  std::string space{supported_namespaces[0]};
  std::string version = "2.5";
};

/// A channel's levels, or the least that a message asks for.
struct Security {
  int authentication = 0;
  int encryption = 0;

  [[nodiscard]] bool meets(Security least) const {
    return authentication >= least.authentication && encryption >= least.encryption;
  }
};

/// Each of `patterns` is a version, or is like `*`, `2.*` or `2.0r*`.
bool covers(std::span<const std::string> patterns, std::string_view version);
bool is_version_pattern(std::string_view text);
/// `preferred` if they cover it, or else the newest supported one that they cover, or "".
std::string best_version(std::span<const std::string> patterns, std::string_view preferred = {});

/// Ids are 32 hexadecimal digits in upper case. `id_for` gives the MD5 of `text`.
bool is_id(std::string_view text);
std::string new_id();
std::string id_for(std::string_view text);

const std::string& source_id_of(const Subscriber& agent);
/// Null unless a SIF agent has it.
const Subscriber* agent_with(const Config& config, std::string_view source_id);

std::string opening_tag(const Dialect& dialect);
std::string contexts_xml(std::span<const std::string> contexts);
std::string status_xml(Status status, std::string_view data = {});
std::string error_xml(const Fault& fault);

/// A message of the zone's own.
struct Heading {
  Dialect dialect;
  std::string source_id;
  std::string id = new_id();
  std::string destination;
  std::string context{default_context};
  Instant at = now();
};

std::string header_xml(const Heading& heading);

/// `kind` is like "SIF_Ack", and `xml` what follows its header.
std::string message_xml(const Heading& heading, std::string_view kind, std::string_view xml);

}  // namespace sluice::zone::sif
