#pragma once

#include <libpq-fe.h>

#include <memory>

namespace sluice::sql {

/// The functions of libpq that this folder uses.
struct Libpq {
  decltype(&PQconndefaults) conndefaults;
  decltype(&PQconninfoFree) conninfo_free;
  decltype(&PQconnectStart) connect_start;
  decltype(&PQconnectPoll) connect_poll;
  decltype(&PQfinish) finish;
  decltype(&PQstatus) status;
  decltype(&PQsocket) socket;
  decltype(&PQerrorMessage) error_message;
  decltype(&PQserverVersion) server_version;
  decltype(&PQsetNoticeProcessor) set_notice_processor;
  decltype(&PQsetnonblocking) setnonblocking;
  decltype(&PQsendQueryParams) send_query_params;
  decltype(&PQsetSingleRowMode) set_single_row_mode;
  decltype(&PQflush) flush;
  decltype(&PQconsumeInput) consume_input;
  decltype(&PQisBusy) is_busy;
  decltype(&PQgetResult) get_result;
  decltype(&PQputCopyData) put_copy_data;
  decltype(&PQputCopyEnd) put_copy_end;
  decltype(&PQclear) clear;
  decltype(&PQresultStatus) result_status;
  decltype(&PQresultErrorField) result_error_field;
  decltype(&PQcmdStatus) cmd_status;
  decltype(&PQcmdTuples) cmd_tuples;
  decltype(&PQnfields) nfields;
  decltype(&PQfname) fname;
  decltype(&PQftype) ftype;
  decltype(&PQfmod) fmod;
  decltype(&PQgetvalue) getvalue;
  decltype(&PQgetlength) getlength;
  decltype(&PQgetisnull) getisnull;
};

/// The first call loads the library. Throws if it is not installed. Thread-safe.
const Libpq& libpq();

struct FreeInLibpq {
  void operator()(PGconn* connection) const { libpq().finish(connection); }
  void operator()(PGresult* result) const { libpq().clear(result); }
  void operator()(PQconninfoOption* options) const { libpq().conninfo_free(options); }
};

using PostgresResult = std::unique_ptr<PGresult, FreeInLibpq>;

}  // namespace sluice::sql
