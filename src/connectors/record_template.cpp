#include "connectors/record_template.h"

#include <algorithm>
#include <utility>

#include "formats/base64.h"

namespace sluice::connectors {

RecordTemplate::RecordTemplate(expr::Template pattern, const Schema& schema,
                               const std::map<std::string, std::string>& constants)
    : pattern_(std::move(pattern)) {
  const auto is_constant = [&](const std::string& name) { return !schema.find(name) && constants.contains(name); };
  std::vector<std::string> columns;
  std::ranges::remove_copy_if(pattern_.names(), std::back_inserter(columns), is_constant);
  const std::vector<size_t> indexes = schema.indexes_of(columns);
  for (size_t place = 0; const std::string& name : pattern_.names())
    tags_.push_back(is_constant(name) ? Tag{.constant = constants.at(name)} : Tag{.column = indexes[place++]});
}

void RecordTemplate::append_to(std::string& text, const Batch& records, size_t row,
                               const std::function<void(const std::string&, Value)>& append_value) const {
  const auto value_of = [&](size_t tag) {
    return tags_[tag].column ? records.at(row, *tags_[tag].column) : Value::of(Kind::text, tags_[tag].constant);
  };
  const auto is_set = [&](size_t tag) { return value_of(tag).size != 0 && value_of(tag) != Value::boolean(false); };
  const auto append = [&](size_t tag) {
    const Value value = value_of(tag);
    append_value(pattern_.names()[tag],
                 value.kind == Kind::binary ? Value::of(Kind::text, formats::base64(value.view())) : value);
  };
  pattern_.append_to(text, is_set, std::cref(append));
}

std::string RecordTemplate::render(const Batch& records, size_t row, expr::Escape escape) const {
  std::string text;
  append_to(text, records, row, [&](const std::string&, Value value) { append_escaped(text, value.view(), escape); });
  if (escape == expr::Escape::path) pattern_.check_path(text);
  return text;
}

std::string RecordTemplate::render(const Batch& records, size_t row, const expr::Escaper& escape) const {
  std::string text;
  append_to(text, records, row, [&](const std::string&, Value value) {
    if (value.size != 0) text += escape(std::string(value.view()));
  });
  return text;
}

bool RecordTemplate::names_a_column() const {
  return std::ranges::any_of(tags_, [](const Tag& tag) { return tag.column.has_value(); });
}

}  // namespace sluice::connectors
