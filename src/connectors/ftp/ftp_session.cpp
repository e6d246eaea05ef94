#include "connectors/ftp/ftp_session.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <set>
#include <utility>

#include "base/ascii.h"
#include "base/hash.h"
#include "connectors/ftp/control.h"

namespace sluice::connectors::ftp {
namespace {

namespace fs = std::filesystem;

Refusal refusal_in(const Reply& reply) { return reply.is_done() ? Refusal() : printable(reply.line); }

/// It needs only NLST, SIZE and MDTM, which servers without MLSD have too, and reads no listing meant for people.
class Session final : public FileSession {
 public:
  Session(const FileServerSettings& server, const Protection& protection, Vigil& vigil)
      : control_(server, protection, vigil) {}

  void heed(Vigil& vigil) override { control_.heed(vigil); }

  std::optional<FileEntry> describe(const std::string& path) override {
    const std::string whole = control_.absolute(path);
    FileEntry entry{.path = fs::path(whole).filename()};
    const Reply size = control_.command({"TYPE I", "SIZE " + whole});
    const std::optional<Instant> modified = size.is_done() ? time_of(whole) : std::nullopt;
    if (modified) {
      const auto bytes = parse_integer(size.text());
      if (!bytes || *bytes < 0) fail_to_tell("size", whole, size);
      entry.size = *bytes;
      entry.modified = *modified;
      return entry;
    }
    if (!size.is_done() && !is_about_the_file(size)) fail_to_tell("size", whole, size);
    if (!control_.command({"CWD " + whole}).is_done()) {
      if (size.is_done() && control_.command({"SIZE " + whole}).is_done())
        fail("cannot learn the time of {}: the server refuses MDTM", printable(whole));
      return std::nullopt;
    }
    // Only the name that it turns out to have shows a link.
    const std::string arrived = ascii_lower(control_.command({"CWD " + whole, "PWD"}).line);
    entry.is_folder = true;
    entry.is_link = arrived.find(ascii_lower(entry.path) + '"') == std::string::npos;
    return entry;
  }

  std::vector<std::string> list(const std::string& folder) override {
    const std::string whole = control_.absolute(folder);
    if (const Reply entered = control_.command({"CWD " + whole}); !entered.is_done()) {
      // The reply is the same for a folder that is missing and one that is forbidden.
      const fs::path path = whole;
      if (!path.has_filename() || std::ranges::count(list(path.parent_path()), path.filename().string()) != 0)
        fail("cannot list {}: the server answered: {}", printable(whole), printable(entered.line));
      return {};
    }
    // Temporary files start with a dot, and many servers hide those unless asked. Others take the -a for a name.
    std::set<std::string> names = names_from(whole, "NLST -a");
    if (names.empty()) names = names_from(whole, "NLST");
    std::erase_if(names, [](const std::string& name) { return !is_entry_name(name); });
    return {names.begin(), names.end()};
  }

  std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) override {
    std::vector<FileEntry> entries;
    for (const std::string& name : list(folder)) {
      if (!wants(name)) continue;
      if (auto entry = describe(fs::path(folder) / name)) entries.push_back(std::move(*entry));
    }
    return entries;
  }

  bool download(const std::string& path, const Taker& take) override {
    const std::optional<FileEntry> before = describe(path);
    if (!before) fail("cannot read {}: there is no such file, or it is forbidden", printable(path));
    if (before->is_folder) fail("cannot read {}: it is a folder", printable(path));
    uint64_t received = 0;
    control_.retrieve(control_.absolute(path), [&](std::string_view bytes) {
      received += bytes.size();
      take(bytes);
    });
    const std::optional<FileEntry> after = describe(path);
    return received == before->size && after && after->size == before->size && after->modified == before->modified;
  }

  void upload(const std::string& path, const File& content, uint64_t size, const std::string& /*model*/) override {
    uint64_t offset = 0;
    control_.store(control_.absolute(path), [&](std::span<char> buffer) {
      const size_t count = std::min<uint64_t>(buffer.size(), size - offset);
      content.read_at(std::exchange(offset, offset + count), buffer.first(count));
      return count;
    });
  }

  Refusal remove(const std::string& path) override { return order("DELE", path); }
  Refusal make_folder(const std::string& path) override { return order("MKD", path); }

  Refusal rename(const std::string& from, const std::string& to) override {
    return refusal_in(control_.command({"RNFR " + control_.absolute(from), "RNTO " + control_.absolute(to)}));
  }

  // A rename may replace a file that has just come. Making a folder is the one thing that only one session can do.
  void reserve(const std::string& path, const std::function<void()>& action) override {
    fs::path lock = path;
    lock.replace_filename(fmt::format(".sluice-{:016x}.lock", hash64(lock.filename().string())));
    if (make_folder(lock)) return;
    try {
      action();
    } catch (const Error&) {
      order("RMD", lock);
      throw;
    }
    order("RMD", lock);
  }

 private:
  static bool is_about_the_file(const Reply& reply) { return reply.code == 450 || reply.code / 10 == 55; }

  [[noreturn]] static void fail_to_tell(std::string_view what, const std::string& path, const Reply& reply) {
    fail("cannot learn the {} of {}: the server answered: {}", what, printable(path), printable(reply.line));
  }

  Refusal order(const std::string& verb, const std::string& path) {
    return refusal_in(control_.command({verb + " " + control_.absolute(path)}));
  }

  /// Nothing if it is refused, as when the file has gone.
  std::optional<Instant> time_of(const std::string& path) {
    const Reply reply = control_.command({"MDTM " + path});
    if (is_about_the_file(reply)) return std::nullopt;
    std::tm time{};
    if (!reply.is_done() || ::strptime(reply.text().c_str(), "%Y%m%d%H%M%S", &time) == nullptr)
      fail_to_tell("time", path, reply);
    return Instant(std::chrono::seconds(::timegm(&time)));
  }

  std::set<std::string> names_from(const std::string& folder, const std::string& verb) {
    constexpr size_t longest_name = 4096;
    std::set<std::string> names;
    std::string line;
    const auto end_line = [&] {
      if (line.ends_with('\r')) line.pop_back();
      if (!line.empty()) names.insert(line.substr(line.rfind('/') + 1));
      line.clear();
      check_entry_count(names.size(), folder);
    };
    control_.list(folder, verb, [&](std::string_view bytes) {
      for (const char byte : bytes) {
        if (byte == '\n') {
          end_line();
        } else if (line.size() < longest_name) {
          line += byte;
        } else {
          fail("cannot list {}: the server sent a name of more than {} bytes", printable(folder), longest_name);
        }
      }
    });
    end_line();
    return names;
  }

  Control control_;
};

}  // namespace

std::unique_ptr<FileSession> open_session(const FileServerSettings& server, const Protection& protection,
                                          Vigil& vigil) {
  return std::make_unique<Session>(server, protection, vigil);
}

}  // namespace sluice::connectors::ftp
