#include "connectors/remote/file_server.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace sluice::connectors {
namespace {

/// Enough to last from one step of a run to the next. Servers allow an account few connections.
constexpr std::chrono::seconds longest_idle{10};
constexpr Milliseconds brief_timeout = std::chrono::seconds(2);

}  // namespace

FileServer::FileServer(std::string agent, FileServerSettings settings, Connect connect)
    : agent_(std::move(agent)), settings_(std::move(settings)), connect_(std::move(connect)) {}

void FileServer::try_briefly(const Action& action) noexcept {
  try {
    use({}, std::min(settings_.timeout, brief_timeout), action);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the load's next run tidies up too
  }
}

void FileServer::use(const std::stop_token& stop, Milliseconds timeout, const Action& action) {
  const std::string name = fmt::format("agent \"{}\"", agent_);
  const std::string origin = within(name, [&] { return settings_.account().url.origin(); });
  within(fmt::format("{} at {}", name, origin), [&] {
    Vigil vigil(timeout, stop);
    vigil.check();
    std::unique_ptr<FileSession> session = take_idle();
    try {
      if (!session) session = connect_(vigil);
      session->heed(vigil);
      const std::stop_callback cut(vigil.alarm(), [&] { session->interrupt(); });
      action(*session);
    } catch (const Error& error) {
      vigil.check();
      throw Error(scrub(error.what()));
    }
    if (!vigil.alarm().stop_requested()) keep(std::move(session));
  });
}

std::unique_ptr<FileSession> FileServer::take_idle() {
  const std::lock_guard lock(mutex_);
  while (!idle_.empty()) {
    std::unique_ptr<FileSession> session = std::move(idle_.back().session);
    idle_.pop_back();
    if (session->is_open()) return session;
  }
  return nullptr;
}

void FileServer::keep(std::unique_ptr<FileSession> session) {
  const std::lock_guard lock(mutex_);
  idle_.push_back({std::move(session), std::chrono::steady_clock::now() + longest_idle});
  if (!closer_.joinable()) closer_ = std::jthread([this](const std::stop_token& done) { close_unused(done); });
  kept_.notify_one();
}

void FileServer::close_unused(const std::stop_token& done) {
  std::unique_lock lock(mutex_);
  while (kept_.wait(lock, done, [&] { return !idle_.empty(); })) {
    const auto until = idle_.front().until;
    if (kept_.wait_until(lock, done, until, [&] { return done.stop_requested(); })) return;
    if (!idle_.empty() && idle_.front().until <= until) idle_.pop_front();
  }
}

}  // namespace sluice::connectors
