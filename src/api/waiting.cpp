#include "api/waiting.h"

#include <algorithm>

namespace sluice::api {

Milliseconds checked_wait(Milliseconds wait) {
  if (wait > longest_wait) fail<UsageError>("\"wait\" can be at most {}.", duration_text(longest_wait));
  return wait;
}

Milliseconds wait_of(const Arguments& body, Milliseconds otherwise) {
  if (!body.has("wait")) return otherwise;
  if (body.text("wait") == "true") return std::chrono::minutes(1);
  if (body.text("wait") == "false") return {};
  return checked_wait(body.duration("wait"));
}

void wait_until(Call& call, Milliseconds wait, const std::function<bool()>& is_over) {
  call.turn.reset();
  for (const Stopwatch watch; watch.elapsed() < wait;) {
    const Milliseconds rest = std::clamp(watch.elapsed() / 10, Milliseconds(10), Milliseconds(1000));
    if (!call.request.pause(std::min(rest, wait - watch.elapsed()))) return;
    // The work is queued, and an error would invite the client to send it again.
    try {
      const Turns::Turn turn = call.shared.quick_turns.take();
      if (is_over()) return;
    } catch (const sql::SqlError&) {
      continue;
    } catch (const net::Refusal&) {
      continue;
    }
  }
}

}  // namespace sluice::api
