#include "support/server/daemon.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "net/listener.h"

namespace sluice::test {
namespace {

constexpr uid_t nobody = 65534;
constexpr Milliseconds glance{10};

}  // namespace

int port_in(const std::string& address) { return std::stoi(address.substr(address.rfind(':') + 1)); }

Descriptor connect_to(int port) {
  Descriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(client.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) client.close();
  const int on = 1;
  setsockopt(client.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return client;
}

std::string server_file(const std::string& name) {
  const char* folder = std::getenv("SLUICE_TEST_SERVERS");
  if (folder == nullptr) fail("SLUICE_TEST_SERVERS is not set. Run this suite with scripts/test.");
  return fmt::format("{}/{}", folder, name);
}

Daemon::Daemon() : port_(port_in(net::Listener("0").address())) {}

void Daemon::prepare(const std::vector<std::string>& words) const {
  std::optional<ProcessGroup> process;
  launch(process, words);
  while (!process->status()) std::this_thread::sleep_for(glance);
  if (process->status()->number != 0) fail("{} failed: {}", words.front(), folder_.read("log"));
}

void Daemon::start(const std::vector<std::string>& words) {
  launch(process_, words);
  for (const Stopwatch watch; connect_to(port_).number() < 0; std::this_thread::sleep_for(glance)) {
    if (process_->status() || watch.elapsed() > std::chrono::minutes(1))
      fail("{} did not start: {}", words.front(), folder_.read("log"));
  }
}

void Daemon::hand_over() const {
  if (geteuid() != 0) return;
  const auto give = [](const std::string& path) {
    if (lchown(path.c_str(), nobody, nobody) != 0 && errno != ENOENT) fail_with_errno("give away", path);
  };
  give(folder_.path());
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_.path())) give(entry.path());
}

void Daemon::launch(std::optional<ProcessGroup>& process, const std::vector<std::string>& words) const {
  Command command{.environment = basic_environment(), .folder = folder_.path()};
  command.environment["LD_LIBRARY_PATH"] = server_file("usr/lib/" SERVER_ARCHITECTURE);
  if (geteuid() == 0) {
    command.words = {"setpriv", fmt::format("--reuid={}", nobody), fmt::format("--regid={}", nobody), "--clear-groups"};
  }
  command.words.insert(command.words.end(), words.begin(), words.end());
  const File log(folder_ / "log", O_WRONLY | O_CREAT | O_APPEND);
  hand_over();
  process.emplace(command, std::array{-1, log.descriptor(), log.descriptor()});
}

}  // namespace sluice::test
