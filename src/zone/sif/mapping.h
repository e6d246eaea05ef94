#pragma once

#include <memory>
#include <string>

#include "config/section.h"
#include "zone/translation.h"

/// The table `sif` of an extract from a topic, or of a load into one.
namespace sluice::zone::sif {

config::Shape extract_shape();
config::Shape load_shape();

/// These give null if there is no such table, or it is wrong, which they report.
std::shared_ptr<const Inbound> read_inbound(config::Section& section);
std::shared_ptr<const Outbound> read_outbound(config::Section& section, const std::string& topic);

}  // namespace sluice::zone::sif
