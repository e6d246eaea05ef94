#include "base/shared_library.h"

#include <dlfcn.h>

#include <csignal>
#include <utility>

#include "base/error.h"

namespace sluice {

SharedLibrary::SharedLibrary(std::string file, const std::string& package)
    : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) fail("cannot load {}. Install the package {}.", file_, package);
  // These are clients of servers, and their TLS writes to sockets without MSG_NOSIGNAL.
  (void)std::signal(SIGPIPE, SIG_IGN);
}

SharedLibrary::Symbol SharedLibrary::find(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) fail("{} lacks {}. Install a later version.", file_, name);
  return {address};
}

}  // namespace sluice
