#include "connectors/remote/remote_folder.h"

#include <filesystem>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "connectors/remote/download.h"
#include "connectors/remote/renaming.h"

namespace sluice::connectors {
namespace {

std::string path_under(const std::string& folder, const std::string& path) {
  return path.empty() ? folder : (std::filesystem::path(folder) / path).string();
}

FileEntry stamped(FileEntry entry, std::string path) {
  entry.path = std::move(path);
  entry.stamp = fmt::format("{} {}", entry.size, entry.modified.time_since_epoch().count());
  return entry;
}

/// A server's root, for one run.
struct Reach {
  std::shared_ptr<FileServer> server;
  std::stop_token stop;

  [[nodiscard]] std::string find(const std::string& path) const {
    return path_under(server->settings().account().root, path);
  }

  void use(const FileServer::Action& action) const { server->use(stop, action); }

  template <class Question>
  auto ask(Question question) const {
    std::invoke_result_t<Question, FileSession&> answer{};
    use([&](FileSession& session) { answer = question(session); });
    return answer;
  }

  /// A root that is misspelt or not mounted must not pass for an empty one.
  void require_root(FileSession& session) const {
    const std::string root = find("");
    if (const auto entry = session.describe(root); !entry || !entry->is_folder)
      fail("the server has no folder {}. Check `root`", quoted_value(root));
  }
};

/// It is sent once it is whole, so that a slow job holds no connection.
class RemoteUpload final : public Upload {
 public:
  RemoteUpload(Reach reach, std::string temporary, std::string model)
      : reach_(std::move(reach)), temporary_(std::move(temporary)), model_(std::move(model)) {}
  RemoteUpload(const RemoteUpload&) = delete;
  RemoteUpload& operator=(const RemoteUpload&) = delete;
  ~RemoteUpload() override {
    if (is_litter_)
      reach_.server->try_briefly([this](FileSession& session) { static_cast<void>(session.remove(temporary_)); });
  }

  void write(std::string_view bytes) override {
    content_.write(bytes);
    size_ += bytes.size();
  }

  void finish() override {
    reach_.use([&](FileSession& session) {
      is_litter_ = true;
      session.upload(temporary_, content_, size_, model_);
      const std::optional<FileEntry> sent = session.describe(temporary_);
      if (!sent) fail_as_removed(temporary_);
      if (sent->size != size_) fail("the server kept {} of the {} bytes of {}", sent->size, size_, temporary_);
    });
  }

  void keep() override { is_litter_ = false; }

  void replace(const std::string& path) override {
    reach_.use([&](FileSession& session) {
      if (!rename_replacing(session, temporary_, reach_.find(path))) fail_as_removed(path);
    });
    is_litter_ = false;
  }

  bool add(const std::string& path) override {
    reach_.use([&](FileSession& session) {
      const Renamed renamed = rename_unless_taken(session, temporary_, reach_.find(path));
      if (renamed == Renamed::source_gone) fail_as_removed(path);
      is_litter_ = renamed != Renamed::done;
    });
    return !is_litter_;
  }

 private:
  [[noreturn]] static void fail_as_removed(const std::string& path) {
    fail("cannot write {}: its temporary file was removed, perhaps by a later run", printable(path));
  }

  Reach reach_;
  std::string temporary_;
  std::string model_;
  File content_ = File::scratch();
  uint64_t size_ = 0;
  bool is_litter_ = false;
};

class RemoteFolder final : public Transport {
 public:
  RemoteFolder(Reach reach, bool is_for_one_run) : reach_(std::move(reach)), is_for_one_run_(is_for_one_run) {}

  [[nodiscard]] bool is_remote() const override { return true; }
  [[nodiscard]] std::shared_ptr<const Transport> heeding(const std::stop_token& stop) const override {
    return std::make_shared<RemoteFolder>(Reach{reach_.server, stop}, true);
  }

  [[nodiscard]] std::string check() const override {
    reach_.use([&](FileSession& session) { reach_.require_root(session); });
    return "signed in, and found " + place("");
  }

  // With the user, since a vendor gives each account its own files under the same paths.
  [[nodiscard]] std::string place(const std::string& path) const override {
    const FileAccount account = reach_.server->settings().account();
    const std::string file = path_under(account.root, path);
    std::string origin = account.url.origin();
    if (!account.user.empty()) origin.insert(origin.find("//") + 2, account.user + "@");
    return origin + (file.starts_with('/') ? "" : "/~/") + file;
  }

  [[nodiscard]] bool exists(const std::string& path) const override { return describe(path).has_value(); }

  [[nodiscard]] std::string identity(const std::string& folder) const override {
    return exists(folder) ? std::to_string(hash64(place(folder))) : "";
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    return reach_.ask([&](FileSession& session) { return session.list(reach_.find(folder)); });
  }

  [[nodiscard]] std::optional<FileEntry> describe(const std::string& path) const override {
    const auto entry = reach_.ask([&](FileSession& session) { return session.describe(reach_.find(path)); });
    return entry ? std::optional(stamped(*entry, path)) : std::nullopt;
  }

  [[nodiscard]] std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) const override {
    auto entries = reach_.ask([&](FileSession& session) { return session.scan(reach_.find(folder), wants); });
    for (FileEntry& entry : entries) entry = stamped(entry, path_under(folder, entry.path));
    return entries;
  }

  [[nodiscard]] bool is_open_for_writing(const std::string& /*path*/) const override { return false; }

  void remove(const std::string& path) const override {
    reach_.use([&](FileSession& session) {
      const std::string file = reach_.find(path);
      if (const Refusal refusal = session.remove(file); refusal && session.describe(file))
        fail("cannot remove {}: the server answered: {}", printable(file), *refusal);
    });
  }

  void move(const std::string& from, const std::string& to) const override {
    reach_.use([&](FileSession& session) {
      const Renamed renamed = rename_unless_taken(session, reach_.find(from), reach_.find(to));
      if (renamed == Renamed::done) return;
      fail("cannot move {} to {}: {}", printable(from), printable(to),
           renamed == Renamed::name_taken ? "that name is taken" : "it has gone");
    });
  }

  [[nodiscard]] std::unique_ptr<formats::ByteReader> read(const std::string& path) const override {
    const std::optional<FileEntry> entry = is_for_one_run_ ? describe(path) : std::nullopt;
    return downloads_->read(reach_.server, reach_.stop, reach_.find(path), path, entry ? entry->stamp : "");
  }

  [[nodiscard]] std::unique_ptr<Upload> upload(const std::string& temporary_path,
                                               const std::string& model) const override {
    reach_.use([&](FileSession& session) { make_folder_for(session, reach_.find(temporary_path)); });
    return std::make_unique<RemoteUpload>(reach_, reach_.find(temporary_path), model.empty() ? "" : reach_.find(model));
  }

  [[nodiscard]] bool publish(const std::string& temporary_path, const std::string& path,
                             const std::string& own_path) const override {
    return reach_.ask([&](FileSession& session) {
      reach_.require_root(session);
      const std::string temporary = reach_.find(temporary_path);
      const std::string target = reach_.find(path);
      if (!session.describe(temporary)) return false;
      make_folder_for(session, target);
      Renamed renamed = Renamed::name_taken;
      session.reserve(target, [&] { renamed = rename_unless_taken(session, temporary, target); });
      if (renamed == Renamed::name_taken) renamed = rename_unless_taken(session, temporary, reach_.find(own_path));
      if (renamed == Renamed::name_taken && session.describe(temporary))
        fail("cannot write {}: that name is taken", printable(own_path));
      return renamed == Renamed::done;
    });
  }

 private:
  Reach reach_;
  /// Otherwise it lasts as long as the process, and so must keep no copies.
  bool is_for_one_run_;
  std::shared_ptr<Downloads> downloads_ = std::make_shared<Downloads>();
};

}  // namespace

std::shared_ptr<const Transport> remote_folder(const config::Section& section, FileServerSettings settings,
                                               FileServer::Connect connect) {
  auto server = std::make_shared<FileServer>(section.table().key, std::move(settings), std::move(connect));
  return std::make_shared<RemoteFolder>(Reach{std::move(server), {}}, false);
}

}  // namespace sluice::connectors
