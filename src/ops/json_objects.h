#pragma once

#include <string>
#include <vector>

#include "record/batch.h"
#include "record/schema.h"

namespace sluice::ops {

/// A JSON object for each record. They are text, since parsing them would round long numbers.
std::vector<std::string> json_objects(const Schema& schema, const Batch& records);

}  // namespace sluice::ops
