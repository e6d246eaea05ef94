#include "connectors/zone/column_survey.h"

#include <algorithm>
#include <utility>

#include "formats/encoder.h"
#include "zone/config.h"

namespace sluice::connectors {
namespace {

void add_names(const std::vector<std::string>& names, Schema& into) {
  for (size_t index = 0; index < names.size(); ++index) {
    const bool is_in_place = index < into.size() && into[index].name == names[index];
    if (!is_in_place && !into.find(names[index])) into.add({.name = names[index], .type = Type::any});
  }
}

}  // namespace

ColumnSurvey::ColumnSurvey(std::vector<std::string> remembered) : remembered_(std::move(remembered)) {}

void ColumnSurvey::add(const zone::Message& message) {
  // The records of one run are all alike, and its deletes come last.
  const bool is_from_job = zone::job_named_by(message.publisher).has_value();
  if (std::exchange(publication_, message.publication) == message.publication && is_from_job) return;
  const zone::JsonChange change = parser_.change(message.text);
  std::vector<std::string> names;
  for (const zone::Members* members : {&change.record(), &change.key})
    std::ranges::transform(*members, std::back_inserter(names), &zone::Member::name);
  if (names == last_names_) return;
  if (change.op == Op::remove) return add_names(names, change.before.empty() ? of_keys_ : of_deletes_);
  add_names(names, of_records_);
  for (const std::string& name : remembered_) {
    const bool has_it = std::ranges::count(names, name) != 0 || names_column(names, name);
    if (!has_it && !names_column(vanished_, name)) vanished_.push_back(name);
  }
  last_names_ = std::move(names);
}

std::vector<std::string> ColumnSurvey::for_key() const {
  if (of_records_.empty()) return remembered_.empty() ? of_deletes_.names() : remembered_;
  std::vector<std::string> names = of_records_.names();
  std::erase_if(names, [&](const std::string& name) { return names_column(vanished_, name); });
  if (names.empty()) fail("some messages lack every column that the job has had. List the `columns` in the extract");
  return names;
}

std::vector<std::string> ColumnSurvey::for_appending() const {
  Schema all;
  add_names({std::string(formats::op_column)}, all);
  if (of_records_.empty()) add_names(remembered_, all);
  for (const Schema* part : {&of_records_, &of_deletes_, &of_keys_}) add_names(part->names(), all);
  return all.size() == 1 ? std::vector<std::string>() : all.names();
}

}  // namespace sluice::connectors
