#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "record/source.h"
#include "sql/connection.h"

namespace sluice::connectors::tables {

/// Makes a Value of what the database sent, which is not NULL. It may view `scratch`. Throws an Error that completes
/// "column NAME …".
using Decode = std::function<Value(const sql::Param& sent, std::string& scratch)>;

template <Kind kind>
Value decode_as(const sql::Param& sent, std::string& /*scratch*/) {
  return Value::of(kind, sent.bytes);
}

Value decode_json(const sql::Param& sent, std::string& scratch);

struct SourceColumn {
  Column column;
  Decode decode;
};

/// A source over `rows`, which come from `connection`. `subject` names them in messages.
std::unique_ptr<Source> stream_source(std::unique_ptr<sql::Connection> connection, std::unique_ptr<sql::Rows> rows,
                                      std::vector<SourceColumn> columns, std::string subject);

}  // namespace sluice::connectors::tables
