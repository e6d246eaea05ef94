#include "connectors/remote/vigil.h"

#include "base/error.h"
#include "base/sleep.h"

namespace sluice::connectors {

Vigil::Vigil(Milliseconds timeout, const std::stop_token& stop)
    : timeout_(timeout),
      deadline_(Clock::now() + timeout),
      on_stop_(stop, [this] { alarm_.request_stop(); }),
      watcher_([this](const std::stop_token& done) { watch(done); }) {}

void Vigil::check() const {
  if (is_late_) fail("timed out: the server did not answer within the `timeout` of {}", duration_text(timeout_));
  if (alarm_.stop_requested()) fail("the work was told to stop");
}

void Vigil::watch(const std::stop_token& done) {
  while (Clock::now() < deadline_.load()) {
    if (!sleep_unless_stopped(std::chrono::ceil<Milliseconds>(deadline_.load() - Clock::now()), done)) return;
  }
  is_late_ = true;
  alarm_.request_stop();
}

}  // namespace sluice::connectors
