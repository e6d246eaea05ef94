#include "run/redact.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/ascii.h"
#include "base/secret.h"
#include "base/text.h"
#include "sql/scan.h"

namespace sluice::run {
namespace {

/// One flag for each byte of a message.
using Hidden = std::vector<bool>;

bool same_letter(unsigned char left, unsigned char right) { return std::tolower(left) == std::tolower(right); }

/// Hides the value in either case, and any long start of it. A short one is hidden only as a word of its own.
void hide_value(std::string_view message, std::string_view value, Hidden& hidden) {
  constexpr size_t telling_size = 6;
  for (size_t at = 0; at < message.size(); ++at) {
    const size_t size = std::ranges::mismatch(value, message.substr(at), same_letter).in1 - value.begin();
    const bool whole_word = size == value.size() && !is_word_at(message, at - 1) && !is_word_at(message, at + size);
    if (whole_word || size >= telling_size) std::fill_n(hidden.begin() + static_cast<ptrdiff_t>(at), size, true);
  }
}

bool introduces_name(std::string_view before) {
  constexpr std::array<std::string_view, 7> words{"agent", "column", "field", "key", "index", "table", "constraint"};
  const std::string folded = fold_name(before);
  return std::ranges::any_of(words, [&](std::string_view word) { return folded.ends_with(word); });
}

void hide_quotations(std::string_view message, const Schema& schema, Hidden& hidden) {
  for (size_t open = 0; open < message.size(); ++open) {
    const char quote = message[open];
    if ((quote != '\'' && quote != '"') || hidden[open] || is_word_at(message, open - 1)) continue;
    size_t close = open + 1;
    while (close < message.size() && (message[close] != quote || hidden[close] || is_word_at(message, close + 1)))
      ++close;
    if (!introduces_name(message.substr(0, open)) && !schema.find(message.substr(open + 1, close - open - 1))) {
      std::fill(hidden.begin() + static_cast<ptrdiff_t>(open) + 1, hidden.begin() + static_cast<ptrdiff_t>(close),
                true);
    }
    open = close;
  }
}

}  // namespace

std::string redact(std::string message, const Layout& layout, const Changes& changes, size_t first, size_t end) {
  if (std::ranges::none_of(layout.schema, &Column::sensitive)) return message;
  Hidden hidden(message.size());
  for (const Batch* records : {&changes.before, &changes.after}) {
    for (size_t column = 0; column < records->width(); ++column) {
      if (!layout.schema[column].sensitive) continue;
      for (size_t row = first; row < end; ++row) hide_value(message, records->at(row, column).view(), hidden);
    }
  }
  hide_quotations(message, layout.schema, hidden);

  std::string shown;
  for (size_t at = 0; at < message.size(); ++at) {
    if (!hidden[at]) {
      shown += message[at];
    } else if (at == 0 || !hidden[at - 1]) {
      shown += hidden_text;
    }
  }
  return shown;
}

std::string redact(const std::string& message, std::span<const std::string> sensitive) {
  Layout layout;
  for (const std::string& name : sensitive) {
    if (!layout.schema.find(name)) layout.schema.add({.name = name, .sensitive = true});
  }
  // A function's own words need not have quotes around a value.
  const size_t raised = sensitive.empty() ? std::string::npos : message.find(sql::raised_opening);
  if (raised == std::string::npos) return redact(message, layout, {}, 0, 0);
  return redact(message.substr(0, raised + sql::raised_opening.size()), layout, {}, 0, 0).append(hidden_text);
}

}  // namespace sluice::run
