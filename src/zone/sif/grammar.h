#pragma once

#include "zone/sif/xml.h"

namespace sluice::zone::sif {

/// Throws a Fault unless a header, event, request or response has the form that SIF's schema gives it. Those are passed
/// on as they came, and a subscriber could not even refuse one that it cannot read. Data objects are not looked into.
void check_grammar(const Element& element);

}  // namespace sluice::zone::sif
