#include "connectors/ldap/search_extract.h"

#include <utility>

#include "connectors/ldap/directory.h"
#include "connectors/ldap/forms.h"
#include "connectors/ldap/search_terms.h"

namespace sluice::connectors::ldap {

/// Each column, and its attribute.
struct Columns {
  config::Map<std::string> attributes;
};

inline std::vector<std::string> choices_of(Scope /*unused*/) { return {"base", "one", "sub"}; }

}  // namespace sluice::connectors::ldap

template <>
struct sluice::config::Codec<sluice::connectors::ldap::Columns> {
  using Listed = Codec<std::vector<std::string>>;
  using Named = Codec<Map<std::string>>;

  static Shape shape() { return {.kind = Shape::Kind::either, .parts = {Listed::shape(), Named::shape()}}; }
  static connectors::ldap::Columns decode(const Node& node, Context& context) {
    if (node.kind == Node::Kind::table) return {Named::decode(node, context)};
    const std::vector<std::string> names = Listed::decode(node, context);
    connectors::ldap::Columns columns;
    if (!connectors::ldap::names_attribute(names, "dn")) columns.attributes.emplace_back("dn", "dn");
    for (const std::string& name : names) columns.attributes.emplace_back(name, name);
    return columns;
  }
};

namespace sluice::connectors::ldap {
namespace {

enum class Referrals { fail, ignore };

std::vector<std::string> choices_of(Referrals /*unused*/) { return {"fail", "ignore"}; }

struct SearchSettings {
  config::Text base;
  config::Text filter;
  Scope depth = Scope::sub;
  Columns columns;
  Referrals referrals = Referrals::fail;

  static void describe(config::Fields<SearchSettings>& fields) {
    fields.required("base", &SearchSettings::base, "The DN to search from. It may use the job's parameters.");
    fields.optional("filter", &SearchSettings::filter,
                    "An LDAP filter, such as `(objectClass=person)`. It may use the job's parameters.");
    fields.optional("depth", &SearchSettings::depth, "Only `base`, the entries just below it, or its whole subtree.");
    fields.required("attributes", &SearchSettings::columns,
                    R"(The attributes to read, after a column `dn`; or a table of column = "attribute".)");
    fields.optional("referrals", &SearchSettings::referrals,
                    "What to do when a part of the subtree is on another server. A referral is never followed.");
  }
};

bool is_dn(const Attribute& attribute) { return fold_attribute(attribute.name) == "dn"; }

/// The columns of a search.
struct Reading {
  Schema schema;
  std::vector<Attribute> attributes;

  void add(const std::string& column, Attribute attribute) {
    Type type = attribute.form == Form::binary && !attribute.is_list ? Type::binary : Type::any;
    if (is_dn(attribute)) type = Type::text;
    schema.add({.name = column, .type = type, .sensitive = attribute.is_password});
    attributes.push_back(std::move(attribute));
  }

  [[nodiscard]] Values wanted() const {
    Values names;
    for (const Attribute& attribute : attributes) {
      if (!is_dn(attribute) && !names_attribute(names, attribute.name)) names.push_back(attribute.name);
    }
    return names;
  }

  [[nodiscard]] Batch decode(const std::vector<Entry>& entries, uint32_t first_line) const {
    Batch batch(entries.size());
    Arena& arena = batch.add_arena();
    for (uint32_t row = 0; row < entries.size(); ++row) batch.lines.push_back(first_line + row);
    for (const Attribute& attribute : attributes) {
      const std::span<Value> cells = batch.add_column();
      const bool is_name = is_dn(attribute);
      for (size_t row = 0; row < entries.size(); ++row) {
        try {
          cells[row] = is_name ? attribute.to_cell({entries[row].dn}, arena)
                               : attribute.to_cell(entries[row].values(attribute.name), arena);
        } catch (const Error& error) {
          throw RecordError(batch.lines[row], fmt::format("{}: {}", attribute.name, error.what()));
        }
      }
    }
    return batch;
  }
};

class SearchSource final : public Source {
 public:
  SearchSource(const Server& server, const std::stop_token& stop, Reading reading, const Request& request,
               Referrals referrals)
      : reading_(std::move(reading)),
        base_(request.dn),
        directory_(server, stop),
        search_(directory_, request, referrals == Referrals::ignore) {
    directory_.check_attributes(request.attributes);
  }

  [[nodiscard]] const Schema& schema() const override { return reading_.schema; }

  Piece next() override {
    auto page = search_.next();
    while (page && page->empty()) page = search_.next();
    if (!page) return {};
    const uint32_t first = std::exchange(line_, line_ + static_cast<uint32_t>(page->size()));
    return [this, first, entries = std::move(*page)] { return reading_.decode(entries, first); };
  }

  [[nodiscard]] std::string locate(uint32_t line) const override { return fmt::format("{}, entry {}", base_, line); }

 private:
  const Reading reading_;
  const std::string base_;
  Directory directory_;
  PagedSearch search_;
  uint32_t line_ = 1;
};

class SearchOrigin final : public Origin {
 public:
  SearchOrigin(ServerSettings server, config::Section& section)
      : server_(std::move(server)), settings_(config::read<SearchSettings>(section)), terms_(section) {
    const auto forms = config::read<FormSettings>(section);
    section.attempt("attributes", [&] {
      for (const auto& [column, name] : settings_.columns.attributes) reading_.add(column, forms.attribute(name));
      if (section.has("attributes") && reading_.schema.empty()) fail("`attributes` names nothing to read.");
    });
    terms_.check(section, settings_.base, settings_.filter);
  }

  [[nodiscard]] std::unique_ptr<Source> open(const ExtractRequest& request) const override {
    const Request search{.dn = terms_.base(settings_.base).text(),
                         .scope = settings_.depth,
                         .filter = terms_.filter(settings_.filter),
                         .attributes = reading_.wanted()};
    return std::make_unique<SearchSource>(server_.resolve(), request.run.oversight.stop, reading_, search,
                                          settings_.referrals);
  }

  [[nodiscard]] std::optional<Schema> known_columns() const override {
    return reading_.schema.empty() ? std::nullopt : std::optional(reading_.schema);
  }

 private:
  ServerSettings server_;
  SearchSettings settings_;
  SearchTerms terms_;
  Reading reading_;
};

}  // namespace

config::Shape search_shape() { return config::shape_of<SearchSettings, FormSettings>(); }

std::unique_ptr<Origin> read_search(const ServerSettings& server, config::Section& section) {
  return std::make_unique<SearchOrigin>(server, section);
}

}  // namespace sluice::connectors::ldap
