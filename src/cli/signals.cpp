#include "cli/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "base/sleep.h"
#include "cli/output.h"

namespace sluice::cli {
namespace {

constexpr std::array ending_signals{SIGTERM, SIGINT, SIGHUP};

sigset_t taken_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : ending_signals) sigaddset(&signals, number);
  return signals;
}

std::atomic<int> interrupting_signal = 0;

std::stop_source& interruption_source() {
  static std::stop_source source;
  return source;
}

void unblock_signals() {
  const sigset_t signals = taken_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void die_of(int signal) {
  unblock_signals();
  std::raise(signal);
}

/// As under `nohup`. A blocked signal is delivered all the same.
bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

void keep_signals_fatal() {
  if (getpid() != 1) return;
  for (const int number : ending_signals) std::signal(number, [](int taken) { _exit(128 + taken); });
}

void SignalThread::block() {
  const sigset_t signals = taken_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

SignalThread::SignalThread(std::function<void(int signal)> handle)
    : thread_([handle = std::move(handle)](const std::stop_token& stop) {
        const std::stop_callback wake(stop, [self = pthread_self()] { pthread_kill(self, SIGHUP); });
        const sigset_t signals = taken_signals();
        for (int number = 0; sigwait(&signals, &number) == 0 && !stop.stop_requested();) handle(number);
      }) {}

Interruption::Interruption() {
  SignalThread::block();
  signals_.emplace([this](int signal) { take(signal); });
}

Interruption::~Interruption() {
  signals_.reset();
  unblock_signals();
}

std::stop_token Interruption::token() { return interruption_source().get_token(); }

void Interruption::pass_on() {
  if (interrupting_signal == 0) return;
  flush_output();
  die_of(interrupting_signal);
}

void Interruption::take(int signal) {
  if (is_ignored(signal)) return;
  if (interrupting_signal.exchange(signal) != 0) return die_of(signal);
  deadline_ = std::jthread([signal](const std::stop_token& end) {
    if (sleep_unless_stopped(std::chrono::seconds(5), end)) die_of(signal);
  });
  interruption_source().request_stop();
}

}  // namespace sluice::cli
