#include "connectors/sftp/sftp_session.h"

#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "connectors/sftp/exchange.h"

namespace sluice::connectors::sftp {
namespace {

constexpr uint32_t for_reading = 0x01;
constexpr uint32_t for_writing_anew = 0x02 | 0x08 | 0x10;
/// Every server takes reads and writes of this size.
constexpr uint64_t usual_block = 32768;
/// How much may be asked for, or sent, before the first of it is answered.
constexpr uint64_t most_under_way = 2 * limits::mebibyte;

Fields naming(const std::string& path) { return Fields().text(path.empty() ? "." : path); }

[[noreturn]] void fail_to(std::string_view verb, const std::string& path, const Status& status) {
  fail("cannot {} {}: the server answered: {}", verb, printable(path), status.words);
}

Refusal refusal_in(Reply reply) {
  Status status = reply.status();
  return status.code == Status::ok ? Refusal() : std::move(status.words);
}

class Session final : public FileSession {
 public:
  Session(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil) : exchange_(server, ssh, vigil) {}

  void heed(Vigil& vigil) override { exchange_.heed(vigil); }
  void interrupt() override { exchange_.channel().interrupt(); }
  [[nodiscard]] bool is_open() const override { return exchange_.channel().is_open(); }

  std::optional<FileEntry> describe(const std::string& path) override {
    const std::optional<Attributes> own = attributes_of(Kind::lstat, path);
    return own ? entry_of(path, *own) : std::nullopt;
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    for (auto& [name, attributes] : read_folder(folder)) names.push_back(std::move(name));
    return names;
  }

  std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) override {
    constexpr uint32_t needed = Attributes::has_size | Attributes::has_mode | Attributes::has_times;
    std::vector<FileEntry> entries;
    for (const auto& [name, attributes] : read_folder(folder)) {
      if (!wants(name)) continue;
      const std::string path = std::filesystem::path(folder) / name;
      auto entry = (attributes.flags & needed) == needed ? entry_of(path, attributes) : describe(path);
      if (entry) entries.push_back(std::move(*entry));
    }
    return entries;
  }

  bool download(const std::string& path, const Taker& take) override {
    const std::optional<FileEntry> entry = describe(path);
    if (!entry) fail("cannot read {}: there is no such file", printable(path));
    if (entry->is_folder) fail("cannot read {}: it is a folder", printable(path));
    const std::string handle = open(path, naming(path).u32(for_reading).u32(0));
    const Attributes before = attributes_of_open(handle, path);
    const bool is_whole = read_exactly(handle, path, before.size, take);
    const Attributes after = attributes_of_open(handle, path);
    exchange_.ask(Kind::close, Fields().text(handle));
    return is_whole && after.size == before.size && after.modified == before.modified;
  }

  void upload(const std::string& path, const File& content, uint64_t size, const std::string& model) override {
    const Attributes replaced = model.empty() ? Attributes{} : attributes_of(Kind::stat, model).value_or(Attributes{});
    const auto with_mode = [&](Fields fields) {
      const bool has_mode = (replaced.flags & Attributes::has_mode) != 0;
      return has_mode ? fields.u32(Attributes::has_mode).u32(replaced.mode & 0777) : fields.u32(0);
    };
    const std::string handle = open(path, with_mode(naming(path).u32(for_writing_anew)));
    const auto confirm = [&](uint32_t id) {
      if (const Status status = exchange_.await(id).status(); status.code != Status::ok) fail_to("write", path, status);
    };
    std::deque<uint32_t> under_way;
    std::string block(block_size(), '\0');
    for (uint64_t offset = 0; offset < size; offset += block.size()) {
      block.resize(std::min<uint64_t>(block.size(), size - offset));
      content.read_at(offset, block);
      under_way.push_back(exchange_.send(Kind::write, Fields().text(handle).u64(offset).text(block)));
      for (; under_way.size() * block_size() > most_under_way; under_way.pop_front()) confirm(under_way.front());
    }
    std::ranges::for_each(under_way, confirm);
    // The server's umask has narrowed the mode. Many servers refuse these two, and the file is whole without them.
    if (replaced.flags != 0) exchange_.ask(Kind::fsetstat, with_mode(Fields().text(handle)));
    if (const char* sync = "fsync@openssh.com"; exchange_.offers(sync)) {
      const Status status = exchange_.ask(Kind::extended, Fields().text(sync).text(handle)).status();
      if (status.code == Status::failure) fail_to("write", path, status);
    }
    confirm(exchange_.send(Kind::close, Fields().text(handle)));
  }

  Refusal remove(const std::string& path) override { return refusal_in(exchange_.ask(Kind::remove, naming(path))); }

  Refusal make_folder(const std::string& path) override {
    return refusal_in(exchange_.ask(Kind::mkdir, naming(path).u32(0)));
  }

  Refusal rename(const std::string& from, const std::string& to) override {
    return refusal_in(exchange_.ask(Kind::rename, naming(from).text(to)));
  }

  Refusal rename_over(const std::string& from, const std::string& to) override {
    const char* const extension = "posix-rename@openssh.com";
    if (!exchange_.offers(extension)) return rename(from, to);
    return refusal_in(exchange_.ask(Kind::extended, Fields().text(extension).text(from).text(to)));
  }

  // The protocol has a rename refuse a name that is taken.
  void reserve(const std::string& /*path*/, const std::function<void()>& action) override { action(); }

 private:
  std::optional<Attributes> attributes_of(Kind kind, const std::string& path) {
    Reply reply = exchange_.ask(kind, naming(path));
    if (reply.kind() == Kind::attributes) return reply.attributes();
    if (const Status status = reply.status(); status.code != Status::missing) fail_to("reach", path, status);
    return std::nullopt;
  }

  /// By its handle where the server allows, so that a new version renamed over it does not count as a change.
  Attributes attributes_of_open(const std::string& handle, const std::string& path) {
    Reply reply = exchange_.ask(Kind::fstat, Fields().text(handle));
    if (reply.kind() == Kind::attributes) return reply.attributes();
    return attributes_of(Kind::stat, path).value_or(Attributes());
  }

  std::optional<FileEntry> entry_of(const std::string& path, const Attributes& own) {
    const bool is_link = S_ISLNK(own.mode);
    const std::optional<Attributes> real = is_link ? attributes_of(Kind::stat, path) : own;
    if (!real || ((real->mode & S_IFMT) != 0 && !S_ISREG(real->mode) && !S_ISDIR(real->mode))) return std::nullopt;
    return FileEntry{.path = std::filesystem::path(path).filename(),
                     .is_folder = S_ISDIR(real->mode),
                     .is_link = is_link,
                     .size = real->size,
                     .modified = Instant(std::chrono::seconds(real->modified))};
  }

  std::vector<std::pair<std::string, Attributes>> read_folder(const std::string& folder) {
    std::vector<std::pair<std::string, Attributes>> entries;
    Reply opened = exchange_.ask(Kind::opendir, naming(folder));
    if (opened.kind() != Kind::handle) {
      if (const Status status = opened.status(); status.code != Status::missing) fail_to("list", folder, status);
      return entries;
    }
    const Fields handle = Fields().text(opened.text());
    Reply reply = exchange_.ask(Kind::readdir, handle);
    for (; reply.kind() == Kind::name; reply = exchange_.ask(Kind::readdir, handle)) {
      for (uint32_t left = reply.u32(); left > 0; --left) {
        std::string name(reply.text());
        reply.text();
        const Attributes attributes = reply.attributes();
        if (is_entry_name(name)) entries.emplace_back(std::move(name), attributes);
      }
      check_entry_count(entries.size(), folder);
    }
    if (const Status status = reply.status(); status.code != Status::end) fail_to("list", folder, status);
    exchange_.ask(Kind::close, handle);
    return entries;
  }

  std::string open(const std::string& path, const Fields& request) {
    Reply reply = exchange_.ask(Kind::open, request);
    if (reply.kind() != Kind::handle) fail_to("open", path, reply.status());
    return std::string(reply.text());
  }

  uint64_t block_size() {
    constexpr uint64_t largest = 4 * usual_block;
    if (block_size_ != 0) return block_size_;
    block_size_ = usual_block;
    if (const char* extension = "limits@openssh.com"; exchange_.offers(extension)) {
      Reply reply = exchange_.ask(Kind::extended, Fields().text(extension));
      // Of a packet, a read and a write.
      if (reply.kind() == Kind::extended_reply && reply.u64() > largest && reply.u64() >= largest &&
          reply.u64() >= largest) {
        block_size_ = largest;
      }
    }
    return block_size_;
  }

  /// Returns false if the file has more or fewer bytes than `size`.
  bool read_exactly(const std::string& handle, const std::string& path, uint64_t size, const Taker& take) {
    const uint64_t block = block_size();
    const auto request = [&](uint64_t from, uint64_t to) {
      return exchange_.send(Kind::read, Fields().text(handle).u64(from).u32(static_cast<uint32_t>(to - from)));
    };
    const auto data_in = [&](Reply& reply) {
      if (reply.kind() == Kind::data) return reply.text();
      if (const Status status = reply.status(); status.code != Status::end) fail_to("read", path, status);
      return std::string_view();
    };
    std::deque<std::pair<uint32_t, uint64_t>> under_way;
    for (uint64_t asked = 0, received = 0; received < size;) {
      while (asked < size && asked - received < most_under_way) {
        const uint64_t from = std::exchange(asked, std::min(asked + block, size));
        under_way.emplace_back(request(from, asked), asked);
      }
      auto& [id, end] = under_way.front();
      Reply reply = exchange_.await(id);
      const std::string_view data = data_in(reply);
      if (data.empty() || data.size() > end - received) return false;
      take(data);
      received += data.size();
      // A server may give less than it was asked for.
      if (received < end) {
        id = request(received, end);
      } else {
        under_way.pop_front();
      }
    }
    Reply beyond = exchange_.await(request(size, size + 1));
    return data_in(beyond).empty();
  }

  Exchange exchange_;
  uint64_t block_size_ = 0;
};

}  // namespace

std::unique_ptr<FileSession> open_session(const FileServerSettings& server, const SshSettings& ssh, Vigil& vigil) {
  return std::make_unique<Session>(server, ssh, vigil);
}

}  // namespace sluice::connectors::sftp
