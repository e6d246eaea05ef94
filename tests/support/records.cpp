#include "support/records.h"

namespace sluice::test {
namespace {

Kind kind_of(Type type) {
  switch (type) {
    case Type::integer:
    case Type::decimal:
    case Type::real: return Kind::number;
    case Type::boolean: return Kind::boolean;
    case Type::binary: return Kind::binary;
    default: return Kind::text;
  }
}

}  // namespace

Schema text_schema(const std::vector<std::string>& names) {
  Schema schema;
  for (const std::string& name : names) schema.add({.name = name});
  return schema;
}

Batch make_batch(const Schema& schema, const Table& rows) {
  BatchBuilder builder(schema.size());
  uint32_t line = 0;
  for (const Row& row : rows) {
    for (size_t i = 0; i < schema.size(); ++i) {
      builder.add(row.at(i) ? Value::of(kind_of(schema[i].type), *row[i]) : Value::null());
    }
    builder.end_row(++line);
  }
  return builder.take();
}

Table rows_of(const Batch& batch) {
  Table rows(batch.rows(), Row(batch.width()));
  for (size_t row = 0; row < batch.rows(); ++row) {
    for (size_t i = 0; i < batch.width(); ++i) {
      if (!batch.at(row, i).is_null()) rows[row][i] = batch.at(row, i).view();
    }
  }
  return rows;
}

Table drain(Source& source) {
  Table all;
  while (const Piece piece = source.next()) {
    const Table rows = rows_of(piece());
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return all;
}

}  // namespace sluice::test
