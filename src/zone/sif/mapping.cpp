#include "zone/sif/mapping.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "expr/template.h"
#include "zone/sif/events.h"

namespace sluice::zone::sif {
namespace {

using WrittenPaths = config::Map<std::string>;

struct Reading {
  WrittenPaths paths;

  static void describe(config::Fields<Reading>& fields) {
    fields.required("paths", &Reading::paths, R"(Each column's place in the object, such as "Name/LastName".)");
  }
};

struct Writing {
  WrittenPaths paths;
  std::string object;

  static void describe(config::Fields<Writing>& fields) {
    fields.optional("paths", &Writing::paths, R"(Each column's place in the object, such as "Name/LastName".)");
    fields.optional("template", &Writing::object,
                    "In place of `paths`: the object's XML, with `{{column}}` and `{{RefId}}`.");
  }
};

template <class Table>
struct SifKey {
  std::optional<Table> sif;

  static void describe(config::Fields<SifKey>& fields) {
    fields.optional("sif", &SifKey::sif, "How the records stand in SIF events.");
  }
};

struct Mapping {
  explicit Mapping(const WrittenPaths& written) {
    if (written.empty()) fail("`sif.paths` is empty.");
    for (const auto& [column, text] : written) {
      columns.push_back(column);
      paths.emplace_back(text);
    }
  }

  std::vector<std::string> columns;
  std::vector<Path> paths;
};

/// Its RefId or else, as for a StudentPicture, those of what it belongs to.
std::string identity_of(const Element& object) {
  if (const std::string* id = object.attribute(ref_id_name)) return *id;
  std::vector<std::string> parts;
  for (const auto& [name, value] : object.attributes) {
    if (name.ends_with(ref_id_name) || name == "SchoolYear" || name == "Date")
      parts.push_back(fmt::format("{}={}", name, value));
  }
  std::ranges::sort(parts);
  return join(parts, " ");
}

class EventReader final : public Inbound {
 public:
  explicit EventReader(const WrittenPaths& paths) : mapping_(paths) {}

  [[nodiscard]] std::vector<std::string> columns() const override { return mapping_.columns; }

  [[nodiscard]] DecodedEvent decode(std::string_view text) const override {
    const Document document = read_xml(text, Keep::all);
    const EventParts parts = parts_of_event(document.root.need("SIF_Event"));
    DecodedEvent event{parts.op, identity_of(parts.object)};
    for (size_t column = 0; column < mapping_.paths.size(); ++column) {
      if (auto value = mapping_.paths[column].read(parts.object)) event.values.emplace_back(column, std::move(*value));
    }
    return event;
  }

 private:
  Mapping mapping_;
};

/// One change, for `EventWriter::object`.
struct Row {
  std::string_view topic;
  Op op;
  std::string ref_id;
  const Layout& layout;
  const Batch& records;
  size_t number;
  /// The places of `EventWriter::columns`.
  std::span<const size_t> places;

  [[nodiscard]] Value at(size_t column) const { return records.at(number, places[column]); }
};

class EventWriter : public Outbound {
 public:
  void check_layout(const Layout& layout) const final { static_cast<void>(layout.schema.indexes_of(columns(layout))); }

  [[nodiscard]] std::vector<OpaqueEvent> encode(const Config& config, const std::string& topic, const Layout& layout,
                                                const Changes& changes) const final {
    const std::vector<size_t> places = layout.schema.indexes_of(columns(layout));
    std::vector<OpaqueEvent> events(changes.size());
    for (size_t row = 0; row < changes.size(); ++row) {
      std::vector<Value> key;
      key.reserve(layout.key.size());
      for (const size_t column : layout.key) key.push_back(changes.records().at(row, column));
      const Op op = changes.ops[row];
      const Heading heading{.source_id = config.source_id()};
      try {
        const std::string xml = object({topic, op, ref_id_for(topic, key), layout, changes.records(), row, places});
        events[row] = {Label{heading.id, heading.source_id}.encode(), event_xml(heading, topic, op, xml)};
      } catch (const Error& error) {
        events[row].fault = error.what();
      }
    }
    return events;
  }

 private:
  [[nodiscard]] virtual std::vector<std::string> columns(const Layout& layout) const = 0;
  [[nodiscard]] virtual std::string object(const Row& row) const = 0;
};

class PathWriter final : public EventWriter {
 public:
  explicit PathWriter(const WrittenPaths& paths) : mapping_(paths) {
    for (size_t column = 0; column < mapping_.paths.size(); ++column) {
      if (std::ranges::count(mapping_.paths, mapping_.paths[column]) > 1)
        fail("`sif.paths` has two columns at {}.", quoted_value(paths[column].second));
    }
  }

 private:
  [[nodiscard]] std::vector<std::string> columns(const Layout& /*layout*/) const override { return mapping_.columns; }

  [[nodiscard]] std::string object(const Row& row) const override {
    std::vector<Field> fields;
    fields.reserve(mapping_.paths.size());
    for (size_t column = 0; column < mapping_.paths.size(); ++column)
      fields.push_back(
          {mapping_.paths[column], row.at(column), std::ranges::count(row.layout.key, row.places[column]) != 0});
    return object_xml(row.topic, row.op, row.ref_id, fields);
  }

  Mapping mapping_;
};

class TemplateWriter final : public EventWriter {
 public:
  TemplateWriter(const std::string& text, const std::string& topic) : template_(text) {
    std::map<std::string, std::string> samples;
    for (const std::string& name : template_.names()) samples[name] = "0";
    within("`sif.template`", [&] { return render(topic, samples); });
  }

 private:
  /// A column of that name stands for `RefId`.
  [[nodiscard]] std::vector<std::string> columns(const Layout& layout) const override {
    std::vector<std::string> names = template_.names();
    if (!layout.schema.find(ref_id_name)) std::erase(names, ref_id_name);
    return names;
  }

  [[nodiscard]] std::string object(const Row& row) const override {
    std::map<std::string, std::string> values{{std::string(ref_id_name), row.ref_id}};
    const bool has_own_id = row.places.size() == template_.names().size();
    size_t column = 0;
    for (const std::string& name : template_.names()) {
      if (has_own_id || name != ref_id_name) values[name] = text_of(row.at(column++));
    }
    return render(row.topic, values);
  }

  /// A section or an element's name can still make it malformed, whatever the escaping.
  [[nodiscard]] std::string render(std::string_view topic, const std::map<std::string, std::string>& values) const {
    const std::string xml = template_.render(values, expr::Escaper(escaped));
    const Document event = read_xml(event_xml({}, topic, Op::insert, xml), Keep::envelope);
    const Element& wrapper = event.root.need("SIF_Event").need("SIF_ObjectData").need("SIF_EventObject");
    if (wrapper.children.size() != 1 || wrapper.children[0].name != object_of(topic) || !trim(wrapper.text).empty())
      fail("it must give one <{}> element, as the topic says", object_of(topic));
    return std::string(trim(xml));
  }

  expr::Template template_;
};

}  // namespace

config::Shape extract_shape() { return config::shape_of<SifKey<Reading>>(); }
config::Shape load_shape() { return config::shape_of<SifKey<Writing>>(); }

std::shared_ptr<const Inbound> read_inbound(config::Section& section) {
  const size_t problems = section.context().problems.count();
  const std::optional<Reading> table = config::read<SifKey<Reading>>(section).sif;
  std::shared_ptr<const Inbound> inbound;
  if (!table || section.context().problems.count() != problems) return inbound;
  section.attempt("sif", [&] { inbound = std::make_shared<EventReader>(table->paths); });
  return inbound;
}

std::shared_ptr<const Outbound> read_outbound(config::Section& section, const std::string& topic) {
  const size_t problems = section.context().problems.count();
  const std::optional<Writing> table = config::read<SifKey<Writing>>(section).sif;
  std::shared_ptr<const Outbound> outbound;
  if (!table || !is_topic_name(topic) || section.context().problems.count() != problems) return outbound;
  section.attempt("sif", [&] {
    if (!is_object_topic(topic)) fail(R"(with `sif`, the topic must be an object's name, such as "StudentPersonal".)");
    if (table->paths.empty() == table->object.empty()) fail("`sif` takes either `paths` or `template`.");
    if (table->paths.empty()) {
      outbound = std::make_shared<TemplateWriter>(table->object, topic);
    } else {
      outbound = std::make_shared<PathWriter>(table->paths);
    }
  });
  return outbound;
}

}  // namespace sluice::zone::sif
