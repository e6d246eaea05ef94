#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/tables/slice.h"
#include "connectors/tables/table.h"

/// Wrapping a user's query on a server, whose columns have types.
namespace sluice::connectors::tables {

/// As it would stand after FROM.
std::string as_table(std::string_view query);

/// Only a SELECT can stand in FROM, and not one with INTO, so this also refuses whatever could write.
std::vector<sql::ResultColumn> result_columns(sql::Connection& connection, std::string_view query);

/// Runs `first_use` of a user's query, and says what a query must be if the server does not take it.
void check_query(const std::function<void()>& first_use);

/// For `:cursor` while the type of its column is not known: this text passes for a date and for a number.
inline Argument trial_bound() { return {.text = "20000101"}; }

/// The value of `:cursor`. Throws if the column cannot be one.
Argument cursor_bound(const TableShape& shape, const Slice& slice);

/// What follows FROM, to read a slice through its column's index.
std::string narrowing(sql::Dialect dialect, const TableShape& shape, const Slice& slice);

}  // namespace sluice::connectors::tables
