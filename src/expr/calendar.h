#pragma once

#include <string>
#include <string_view>

#include "expr/call.h"
#include "record/time_text.h"

/// Moments in the job's time zone. One without an offset is taken to be in that zone already.
namespace sluice::expr {

/// The run's time, in UTC, to the second.
Moment run_time(const Call& call);

/// Reads a date, a timestamp or "now", or throws. `source` names where the text came from.
Moment moment_of(const Call& call, std::string_view text, std::string_view source = "a value");

/// Whether `text` looks like a date that is written so that it does not sort as text, such as "1/2/2027".
bool is_unsortable_date(std::string_view text);

/// As a clock in the job's zone shows it, without an offset.
Moment to_local(Call& call, const Moment& moment);
/// With an offset of zero.
Moment to_utc(Call& call, const Moment& moment);

/// Negative, zero or positive.
int compare_moments(Call& call, const Moment& left, const Moment& right);

/// As a date or a timestamp, whichever it is.
Datum keep_moment(Call& call, const Moment& moment);

/// By a `strftime` pattern, in the job's zone.
std::string format_moment(Call& call, const Moment& moment, std::string_view format);

}  // namespace sluice::expr
