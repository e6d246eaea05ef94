#include "expr/call.h"

#include <fmt/format.h>

#include <ctime>

#include "base/error.h"
#include "base/limits.h"
#include "base/secret.h"
#include "base/text.h"

namespace sluice::expr {
namespace {

constexpr size_t block_bytes = 65'536;
constexpr size_t most_held = 4 * limits::row_bytes;

/// Not the wall clock, which a busy or suspended machine would run out.
std::chrono::nanoseconds thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

std::string_view Call::spell(const Datum& datum) {
  if (datum.form == Datum::Form::blob) return datum.bytes.substr(1);
  if (datum.form != Datum::Form::integer) return datum.bytes;
  const fmt::format_int digits(datum.integer);
  return keep({digits.data(), digits.size()}).bytes;
}

void Call::check_size(size_t size) {
  if (size > limits::field_bytes)
    fail("a result is larger than the limit of {} MiB", limits::field_bytes / limits::mebibyte);
}

void Call::add_block(size_t size) {
  check_size(size);
  size = std::max(size, block_bytes);
  held_ += size;
  if (held_ > most_held) fail("one record needs more than the limit of {} MiB", most_held / limits::mebibyte);
  free_ = blocks_.emplace_back(size).data();
  end_ = free_ + size;
}

void Call::release() {
  if (blocks_.empty()) add_block(block_bytes);
  blocks_.resize(1);
  free_ = blocks_[0].data();
  end_ = free_ + block_bytes;
  held_ = block_bytes;
}

void Call::start_batch() {
  work_ = 0;
  started_ = thread_time();
}

void Call::check_time() {
  work_ = 0;
  if (thread_time() - started_ > context.time_limit) {
    fail("it passed the time limit of {} ms for one batch of records", with_commas(context.time_limit.count()));
  }
}

std::string Call::show(std::string_view value) const {
  return sensitive_ ? std::string(hidden_text) : quoted_value(value);
}

}  // namespace sluice::expr
