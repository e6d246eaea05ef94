#include "connectors/files/trailer.h"

#include <fnmatch.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/text_reader.h"
#include "record/relay_source.h"

namespace sluice::connectors {
namespace {

constexpr size_t most_trailer_bytes = 4096;
constexpr size_t most_count_digits = 18;

/// Without what spreadsheets and fixed-width writers add at the end of a line.
std::string_view unpadded(std::string_view text) { return text.substr(0, text.find_last_not_of(" \t,;|") + 1); }

/// Some writers quote every cell.
std::string without_quotes(std::string_view text) {
  std::string plain(text);
  std::erase(plain, '"');
  return plain;
}

bool fits_form(const std::string& form, std::string_view text) {
  return ::fnmatch(form.c_str(), std::string(text).c_str(), 0) == 0;
}

/// All but the last line. It stays so far from the end that it cannot give that line away unseen.
class BodyReader final : public formats::ByteReader {
 public:
  BodyReader(std::unique_ptr<ByteReader> content, const std::string& encoding, Trailer trailer)
      : text_(std::move(content), encoding), trailer_(std::move(trailer)) {}

  size_t read(std::span<char> buffer) override {
    const size_t wanted = buffer.size() + 2 * most_trailer_bytes;
    std::string_view text = text_.peek(wanted);
    if (text.size() < wanted) text = text.substr(0, find_trailer(text));
    const size_t size = text.copy(buffer.data(), buffer.size());
    if (trailer_.counts_lines()) lines_ += std::ranges::count(text.substr(0, size), '\n');
    text_.skip(size);
    return size;
  }

  void rewind() override {
    text_.rewind();
    lines_ = 0;
  }

  [[nodiscard]] const std::string& name() const override { return text_.name(); }

  /// Once it has been read.
  void check(uint64_t records) const {
    const uint64_t found = trailer_.counts_lines() ? lines_ + 1 : records;
    if (stated_ == found) return;
    fail("{} has {}, but its trailer says {}", name(), counted(found, trailer_.counts_lines() ? "line" : "record"),
         with_commas(stated_.value_or(0)));
  }

 private:
  size_t find_trailer(std::string_view rest) {
    rest = rest.substr(0, rest.find_last_not_of(" \t\r\n,;|\x1A") + 1);
    const size_t start = rest.find_last_of("\r\n") + 1;
    stated_ = trailer_.number_in(rest.substr(start));
    if (!stated_) {
      fail("{} does not end with a trailer of the form {}, so it may be cut short", name(),
           quoted_value(trailer_.form()));
    }
    return start;
  }

  formats::TextReader text_;
  Trailer trailer_;
  uint64_t lines_ = 0;
  std::optional<uint64_t> stated_;
};

/// Pieces may still be at work when the source ends, so whichever of them finishes last makes the check.
class CountedSource final : public RelaySource {
 public:
  CountedSource(std::unique_ptr<Source> source, const BodyReader& body) : RelaySource(std::move(source)), body_(body) {}

  Piece next() override {
    Piece piece = RelaySource::next();
    const std::lock_guard lock(mutex_);
    if (!piece) {
      has_ended_ = true;
      check_if_done();
      return {};
    }
    ++unfinished_;
    return [this, piece = std::move(piece)] {
      Batch batch = piece();
      const std::lock_guard counting(mutex_);
      records_ += batch.rows();
      --unfinished_;
      check_if_done();
      return batch;
    };
  }

 private:
  void check_if_done() const {
    if (has_ended_ && unfinished_ == 0) body_.check(records_);
  }

  const BodyReader& body_;
  std::mutex mutex_;
  bool has_ended_ = false;
  size_t unfinished_ = 0;
  uint64_t records_ = 0;
};

}  // namespace

Trailer::Trailer(const std::string& form) : form_(form), before_(without_quotes(form) + "*"), after_("*") {
  const size_t start = form.find("{{");
  if (form.empty()) fail(R"(`trailer` is empty. Give the form of the last line, such as "TRAILER,{{{{count}}}}".)");
  if (start == std::string::npos) return;
  std::string_view rest = std::string_view(form).substr(start);
  counts_lines_ = take(rest, "{{lines}}");
  if ((!counts_lines_ && !take(rest, "{{count}}")) || rest.find("{{") != std::string_view::npos)
    fail("`trailer` can hold one `{{{{count}}}}` or `{{{{lines}}}}`, and no other name");
  before_ = without_quotes(form.substr(0, start));
  after_ = unpadded(without_quotes(rest));
}

std::optional<uint64_t> Trailer::number_in(std::string_view line) const {
  const std::string plain = without_quotes(line);
  line = unpadded(plain);
  if (line.size() > most_trailer_bytes || line.find('\0') != std::string_view::npos) return std::nullopt;
  for (size_t start = 0; start < line.size(); ++start) {
    if (!is_digit(line[start]) || !fits_form(before_, line.substr(0, start))) continue;
    std::string_view rest = line.substr(start, most_count_digits);
    // In fixed width, other digits may follow the number.
    for (size_t size = take_digits(rest).size(); size > 0; --size) {
      if (fits_form(after_, line.substr(start + size))) return parse_integer(line.substr(start, size));
    }
  }
  return std::nullopt;
}

std::unique_ptr<Source> Trailer::read(std::unique_ptr<formats::ByteReader> content, const std::string& encoding,
                                      const Decode& decode) const {
  auto body = std::make_unique<BodyReader>(std::move(content), encoding, *this);
  const BodyReader& kept_by_source = *body;
  return std::make_unique<CountedSource>(decode(std::move(body)), kept_by_source);
}

}  // namespace sluice::connectors
