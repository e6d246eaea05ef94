#include "net/libcurl.h"

#include "base/error.h"
#include "base/shared_library.h"

namespace sluice::net {
namespace {

Libcurl load() {
  const SharedLibrary library("libcurl.so.4", "libcurl4");
  const auto find = [&](const char* name) { return library.find(name); };
  const decltype(&curl_global_init) global_init = find("curl_global_init");
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) fail("libcurl could not start");
  return {.getdate = find("curl_getdate"),
          .free = find("curl_free"),
          .easy_escape = find("curl_easy_escape"),
          .easy_init = find("curl_easy_init"),
          .easy_cleanup = find("curl_easy_cleanup"),
          .easy_setopt = find("curl_easy_setopt"),
          .easy_getinfo = find("curl_easy_getinfo"),
          .easy_strerror = find("curl_easy_strerror"),
          .slist_append = find("curl_slist_append"),
          .slist_free_all = find("curl_slist_free_all"),
          .multi_init = find("curl_multi_init"),
          .multi_cleanup = find("curl_multi_cleanup"),
          .multi_setopt = find("curl_multi_setopt"),
          .multi_add_handle = find("curl_multi_add_handle"),
          .multi_remove_handle = find("curl_multi_remove_handle"),
          .multi_perform = find("curl_multi_perform"),
          .multi_poll = find("curl_multi_poll"),
          .multi_wakeup = find("curl_multi_wakeup"),
          .multi_info_read = find("curl_multi_info_read"),
          .multi_strerror = find("curl_multi_strerror")};
}

}  // namespace

const Libcurl& libcurl() {
  static const Libcurl functions = load();
  return functions;
}

}  // namespace sluice::net
