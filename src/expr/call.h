#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "expr/context.h"

namespace sluice::expr {

/// A value as SQLite holds it. See Program for what each form stands for.
struct Datum {
  enum class Form : uint8_t { null, integer, text, blob };

  Form form;
  int64_t integer;
  std::string_view bytes;

  static Datum null() { return {Form::null, 0, {}}; }
  static Datum of(int64_t integer) { return {Form::integer, integer, {}}; }
  /// For bytes that came from `Call::allocate`.
  static Datum text(const char* start, const char* end) { return {Form::text, 0, {start, end}}; }
};

/// What a function sees of one call: its arguments, room for its result, and the limits on its work.
/// One instance serves all the calls of an expression.
class Call {
 public:
  Call(const Context& run, bool sensitive) : context(run), sensitive_(sensitive) {}

  const Context context;
  std::span<const Datum> arguments;
  /// SQLite's own strftime(format, time, modifier), or nothing where that gives NULL.
  std::function<std::optional<std::string>(std::string_view, std::string_view, std::string_view)> sqlite_strftime;

  [[nodiscard]] size_t size() const { return arguments.size(); }
  [[nodiscard]] bool is_null(size_t index) const { return arguments[index].form == Datum::Form::null; }
  [[nodiscard]] int64_t integer(size_t index) const { return arguments[index].integer; }
  [[nodiscard]] std::string_view text(size_t index) const { return arguments[index].bytes; }
  /// The bytes of any datum: an integer's digits, or a tagged value without its tag.
  std::string_view spell(const Datum& datum);

  /// Room for a result, which lasts until `release`. Throws past the limits on size.
  char* allocate(size_t size) {
    if (size > static_cast<size_t>(end_ - free_)) add_block(size);
    return std::exchange(free_, free_ + size);
  }
  /// A copy of `bytes` as a text result.
  Datum keep(std::string_view bytes) {
    char* start = allocate(bytes.size());
    return Datum::text(start, std::copy(bytes.begin(), bytes.end(), start));
  }
  /// Throws if a result of this size would pass the limit.
  static void check_size(size_t size);
  [[nodiscard]] bool should_release() const { return blocks_.size() > 1; }
  void release();

  /// Counts work, in about the time it takes to handle a byte, and throws once the batch has taken too long.
  void spend(size_t work) {
    work_ += work;
    if (work_ > work_between_checks) check_time();
  }
  void start_batch();

  /// A value for a message, unless the expression reads a sensitive column.
  [[nodiscard]] std::string show(std::string_view value) const;
  [[nodiscard]] bool sensitive() const { return sensitive_; }

  /// Something costly to make, kept for later calls. A `family` holds things of one type.
  template <class T, class Make>
  const T& cached(char family, std::string_view key, Make make) {
    auto& entries = caches_[family];
    if (const auto found = entries.find(key); found != entries.end())
      return *static_cast<const T*>(found->second.get());
    if (entries.size() == most_cached) entries.clear();
    spend(work_between_checks / 16);
    return *static_cast<const T*>(entries.emplace(key, make()).first->second.get());
  }

 private:
  static constexpr size_t work_between_checks = 1 << 20;
  static constexpr size_t most_cached = 128;

  void add_block(size_t size);
  void check_time();

  bool sensitive_;
  std::vector<Buffer> blocks_;
  char* free_ = nullptr;
  char* end_ = nullptr;
  size_t held_ = 0;
  size_t work_ = 0;
  std::chrono::nanoseconds started_{};
  std::map<char, std::map<std::string, std::shared_ptr<const void>, std::less<>>> caches_;
};

}  // namespace sluice::expr
