#include "sql/libpq.h"

#include "base/shared_library.h"

namespace sluice::sql {
namespace {

Libpq load_libpq() {
  const SharedLibrary library("libpq.so.5", "libpq5");
  const auto find = [&](const char* name) { return library.find(name); };
  return {.conndefaults = find("PQconndefaults"),
          .conninfo_free = find("PQconninfoFree"),
          .connect_start = find("PQconnectStart"),
          .connect_poll = find("PQconnectPoll"),
          .finish = find("PQfinish"),
          .status = find("PQstatus"),
          .socket = find("PQsocket"),
          .error_message = find("PQerrorMessage"),
          .server_version = find("PQserverVersion"),
          .set_notice_processor = find("PQsetNoticeProcessor"),
          .setnonblocking = find("PQsetnonblocking"),
          .send_query_params = find("PQsendQueryParams"),
          .set_single_row_mode = find("PQsetSingleRowMode"),
          .flush = find("PQflush"),
          .consume_input = find("PQconsumeInput"),
          .is_busy = find("PQisBusy"),
          .get_result = find("PQgetResult"),
          .put_copy_data = find("PQputCopyData"),
          .put_copy_end = find("PQputCopyEnd"),
          .clear = find("PQclear"),
          .result_status = find("PQresultStatus"),
          .result_error_field = find("PQresultErrorField"),
          .cmd_status = find("PQcmdStatus"),
          .cmd_tuples = find("PQcmdTuples"),
          .nfields = find("PQnfields"),
          .fname = find("PQfname"),
          .ftype = find("PQftype"),
          .fmod = find("PQfmod"),
          .getvalue = find("PQgetvalue"),
          .getlength = find("PQgetlength"),
          .getisnull = find("PQgetisnull")};
}

}  // namespace

const Libpq& libpq() {
  static const Libpq functions = load_libpq();
  return functions;
}

}  // namespace sluice::sql
