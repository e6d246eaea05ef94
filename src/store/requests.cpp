#include "store/requests.h"

#include "store/encoding.h"

namespace sluice::store {

bool note_request(sql::Connection& transaction, const std::string& job, std::string_view identity) {
  const std::string hash = digest(identity);
  const std::string_view verb = transaction.dialect() == sql::Dialect::sqlite ? "INSERT OR IGNORE" : "INSERT IGNORE";
  return transaction.execute(
             fmt::format("{} INTO sluice_requests (job, hash, at) VALUES (?, ?, {})", verb, clock_sql(transaction)),
             {job, sql::Param::blob(hash)}) != 0;
}

}  // namespace sluice::store
