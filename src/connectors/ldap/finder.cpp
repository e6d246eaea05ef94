#include "connectors/ldap/finder.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace sluice::connectors::ldap {
namespace {

/// A search by a key that has no index reads the whole subtree.
constexpr size_t most_single_searches = 100;

}  // namespace

Finder::Finder(Directory& directory, const Load& load, const Mapping& mapping, const Switch& accounts)
    : directory_(directory),
      mapping_(mapping),
      whole_search_{.dn = mapping.base().text(), .scope = Scope::sub, .attributes = accounts.attributes()} {
  std::string& filter = whole_search_.filter = "(&" + load.terms.filter(load.settings.filter);
  // An entry that was made by hand may lack the auxiliary classes, which are listed after the main one.
  const Values& classes = load.settings.object_classes;
  const auto main = std::ranges::find_if(classes, [](const std::string& name) { return fold_value(name) != "top"; });
  if (main != classes.end()) filter += fmt::format("(objectClass={})", escape_for_filter(*main));
  filter += directory.is_active_directory() ? "(!(isCriticalSystemObject=TRUE)))" : ")";

  Values wanted{directory.id_attribute(), "objectClass", "creatorsName"};
  for (const Field& field : mapping.fields()) {
    if (!field.is_password) wanted.push_back(field.name);
  }
  for (const std::string& name : wanted) {
    if (!names_attribute(whole_search_.attributes, name)) whole_search_.attributes.push_back(name);
  }
}

std::vector<Finder::Found> Finder::find(std::span<const Sought> sought) {
  std::vector<Found> found(sought.size());
  find_by_id(sought, found);
  find_by_key(sought, found);
  return found;
}

void Finder::find_by_id(std::span<const Sought> sought, std::vector<Found>& found) {
  std::vector<Request> searches;
  for (const Sought& one : sought) {
    if (!one.id.empty()) searches.push_back({.dn = one.image->dn.text(), .attributes = whole_search_.attributes});
  }
  std::vector<std::vector<Entry>> results = directory_.search(searches);
  auto result = results.begin();
  for (size_t index = 0; index < sought.size(); ++index) {
    const std::string& id = sought[index].id;
    if (id.empty()) continue;
    std::vector<Entry>& there = *result++;
    found[index].entry = !there.empty() && directory_.id_of(there[0]) == id
                             ? std::move(there[0])
                             : directory_.find_by_id(id, mapping_.base(), whole_search_.attributes);
    found[index].has_id = found[index].entry.has_value();
  }
}

void Finder::find_by_key(std::span<const Sought> sought, std::vector<Found>& found) {
  const bool had_few = keys_sought_ <= most_single_searches;
  keys_sought_ += std::ranges::count(found, false, &Found::has_id);
  if (had_few && keys_sought_ > most_single_searches) list_keys();

  std::vector<Request> searches;
  std::vector<size_t> owners;
  for (size_t index = 0; index < sought.size(); ++index) {
    if (found[index].has_id) continue;
    std::ranges::move(searches_for(sought[index].image->key), std::back_inserter(searches));
    owners.resize(searches.size(), index);
  }
  std::map<size_t, std::map<std::string, Entry>> candidates;
  auto owner = owners.begin();
  for (std::vector<Entry>& entries : directory_.search(searches)) {
    for (Entry& entry : entries) {
      const std::string name = Dn(entry.dn).folded();
      candidates[*owner][name] = std::move(entry);
    }
    ++owner;
  }
  for (auto& [index, entries] : candidates) {
    const auto chosen = entries.size() == 1 ? entries.begin() : entries.find(sought[index].image->dn.folded());
    found[index].is_ambiguous = chosen == entries.end();
    if (chosen != entries.end()) found[index].entry = std::move(chosen->second);
  }
}

std::vector<Request> Finder::searches_for(const Values& key) const {
  const std::string folded = fold_key(key);
  if (listed_ && !listed_->contains(folded)) return {};
  Request search = whole_search_;
  search.filter.pop_back();
  for (size_t part = 0; part < key.size(); ++part)
    search.filter += fmt::format("({}={})", mapping_.key_attributes()[part], escape_for_filter(key[part]));
  search.filter += ')';
  if (!listed_) return {search};

  search.scope = Scope::base;
  std::vector<Request> searches;
  for (auto [one, end] = listed_->equal_range(folded); one != end; ++one)
    searches.emplace_back(search).dn = one->second;
  return searches;
}

void Finder::list_keys() {
  Request request = whole_search_;
  request.attributes = mapping_.key_attributes();
  PagedSearch search(directory_, request, true);
  listed_.emplace();
  try {
    while (const auto page = search.next()) {
      for (const Entry& entry : *page) {
        for (const Values& key : mapping_.keys_of(entry)) listed_->emplace(fold_key(key), entry.dn);
      }
    }
  } catch (const LimitExceeded&) {
    // An account that may not list them all can still ask for each.
    listed_.reset();
  }
}

void Finder::note(const Image& image) {
  if (listed_) listed_->emplace(fold_key(image.key), image.dn.text());
}

}  // namespace sluice::connectors::ldap
