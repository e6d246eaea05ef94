#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "connectors/ldap/entry_load.h"
#include "connectors/ldap/expected_contents.h"
#include "connectors/ldap/finder.h"

namespace sluice::connectors::ldap {
namespace {

class EntryContents final : public ExpectedContents {
 public:
  EntryContents(const Load& load, const LoadRequest& request)
      : ExpectedContents(request.layout.schema),
        key_(request.layout.key),
        mapping_(load, request.layout),
        directory_(load.server.resolve(), request.run.oversight.stop),
        accounts_(load.settings, directory_.is_active_directory()),
        search_(directory_, Finder(directory_, load, mapping_, accounts_).whole_search(), true) {
    directory_.check_attributes(mapping_.attribute_names());
  }

  bool exists() { return directory_.read(mapping_.base().text(), {}).has_value(); }

 private:
  struct Place {
    const Batch* records;
    size_t row;
  };

  void begin(const std::vector<Batch>& expected) override {
    for (const Batch& records : expected) {
      for (size_t row = 0; row < records.rows(); ++row) {
        if (const auto image = mapping_.try_image(records, row))
          by_key_.emplace(fold_key(image->key), Place{&records, row});
      }
    }
  }

  bool read_more() override {
    const auto page = search_.next();
    if (!page) return false;
    for (const Entry& entry : *page) {
      if (!accounts_.is_off(entry)) read_entry(entry);
    }
    return true;
  }

  void read_entry(const Entry& entry) {
    const std::vector<Values> keys = mapping_.keys_of(entry);
    if (keys.empty()) return;
    std::optional<Place> place;
    for (const Values& key : keys) {
      for (auto [one, end] = by_key_.equal_range(fold_key(key)); one != end; ++one) {
        if (!place || mapping_.key_of(*one->second.records, one->second.row) == key) place = one->second;
      }
    }
    if (place) return compare(entry, *place);
    std::vector<Value> cells(schema().size(), Value::null());
    Arena arena;
    for (size_t part = 0; part < key_.size(); ++part) cells[key_[part]] = arena.copy(Kind::text, keys[0][part]);
    add(cells);
  }

  /// Adds the record, with what the directory holds in place of what it does not. If no column can show that, the
  /// record counts as missing.
  void compare(const Entry& entry, const Place& place) {
    const Image image = mapping_.image(*place.records, place.row);
    std::vector<Value> cells = cells_of(*place.records, place.row);
    Arena arena;
    std::map<std::optional<size_t>, nlohmann::json> unexplained;
    if (Dn(entry.dn) != image.dn) unexplained[column_to_show(mapping_.dn())]["dn"] = entry.dn;
    for (size_t index = 0; index < image.values.size(); ++index) {
      const Field& field = mapping_.fields()[index];
      const Values& held = entry.values(field.name);
      if (field.is_password || field.agrees(image.values[index], held)) continue;
      const std::optional<size_t> column = column_to_show(field);
      // The members of others must not get into a baseline, which would make them ours to remove.
      if (field.holds_members) {
        unexplained[column][field.name] = "some are missing";
      } else if (column && column == field.plain_column() && held.size() <= 1) {
        cells[*column] = field.to_cell(held, arena);
      } else {
        for (const std::string& value : held) unexplained[column][field.name].push_back(to_text(value, field.form));
        if (held.empty()) unexplained[column][field.name] = nullptr;
      }
    }
    for (const auto& [column, attributes] : unexplained) {
      if (!column) return;
      cells[*column] = arena.copy(Kind::json, std::string(held_mark) + attributes.dump() + '}');
    }
    add(cells);
  }

  /// One outside the key: the field's own if it has any, and sensitive exactly if the field is.
  [[nodiscard]] std::optional<size_t> column_to_show(const Field& field) const {
    const auto is_sensitive = [&](size_t column) { return schema()[column].sensitive; };
    const bool hides = std::ranges::any_of(field.columns(), is_sensitive);
    std::vector<size_t> columns = field.columns();
    columns.resize(columns.size() + schema().size());
    std::iota(columns.begin() + std::ssize(field.columns()), columns.end(), 0);
    for (const size_t column : columns) {
      if (std::ranges::count(key_, column) == 0 && is_sensitive(column) == hides) return column;
    }
    return {};
  }

  const std::vector<size_t> key_;
  const Mapping mapping_;
  Directory directory_;
  const Switch accounts_;
  PagedSearch search_;
  std::multimap<std::string, Place> by_key_;
};

}  // namespace

std::shared_ptr<Contents> read_entries_back(const Load& load, const LoadRequest& request) {
  const auto contents = std::make_shared<EntryContents>(load, request);
  return contents->exists() ? contents : nullptr;
}

}  // namespace sluice::connectors::ldap
