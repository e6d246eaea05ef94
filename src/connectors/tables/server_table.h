#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "connectors/tables/fence.h"
#include "connectors/tables/table.h"

namespace sluice::connectors::tables {

/// Opens another session for the same load.
using Connector = std::function<std::unique_ptr<sql::Connection>()>;

/// A table on a server, behind a fenced session that commits batch by batch. A load that appends commits once, and
/// locks no table.
class ServerTable : public Table {
 public:
  [[nodiscard]] const std::string& quoted_name() const final { return quoted_name_; }

  std::vector<uint32_t> insert_new(const Records& records, RowList rows) final;
  void transact(const std::function<void()>& work) final;
  std::optional<Refusal> write(Write write, const Records& records, RowList rows) final;
  std::string seal(const std::string& delivery) final;
  void commit() final;

 protected:
  /// `schema` is the database or schema that has the table, and so its ledger.
  ServerTable(std::unique_ptr<sql::Connection> connection, Connector connect, std::string schema,
              std::string quoted_name, LoadRequest request);

  /// Writes all of `rows`, or throws. Calls on two connections may overlap.
  virtual void send(sql::Connection& connection, Write write, const Records& records, RowList rows) const = 0;

  /// Runs a query that gives the number of each row that it finds, and then that row's key.
  static void read_matches(sql::Connection& connection, const std::string& query, std::vector<Match>& matches);

  [[nodiscard]] bool appends() const { return request_.layout.key.empty(); }
  [[nodiscard]] FencedSession& session() { return session_; }
  void check_lease();

 private:
  bool has_helper();
  bool insert_all(FencedSession& session, const Records& records, RowList rows);

  Connector connect_;
  std::string schema_;
  std::string quoted_name_;
  LoadRequest request_;
  std::mutex lease_mutex_;
  FencedSession session_;
  std::optional<FencedSession> helper_;
  bool sought_helper_ = false;
  size_t new_rows_ = 0;
};

}  // namespace sluice::connectors::tables
