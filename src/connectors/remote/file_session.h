#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "connectors/files/transport.h"
#include "connectors/remote/vigil.h"

namespace sluice::connectors {

/// The server's words, if it would not do something.
using Refusal = std::optional<std::string>;

/// Whether a name in a server's listing stands for something inside that folder.
inline bool is_entry_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

inline void check_entry_count(size_t count, const std::string& folder) {
  constexpr size_t most = 1'000'000;
  if (count > most) fail("the folder {} has more than {} entries", quoted_value(folder), with_commas(most));
}

/// One connection to a server of files, signed in: all that a protocol has to provide. Paths are the server's own,
/// absolute or from the login folder. It is not used again after it has thrown.
class FileSession {
 public:
  using Taker = std::function<void(std::string_view bytes)>;

  virtual ~FileSession() = default;

  /// For the calls that follow.
  virtual void heed(Vigil& vigil) = 0;
  /// Called from another thread when the vigil's alarm fires.
  virtual void interrupt() {}
  /// False if the server is known to have hung up.
  [[nodiscard]] virtual bool is_open() const { return true; }

  /// As those of `Transport`, but an entry's `path` is only its name, and it has no stamp.
  [[nodiscard]] virtual std::optional<FileEntry> describe(const std::string& path) = 0;
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) = 0;
  [[nodiscard]] virtual std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) = 0;

  /// Passes on the content in order. Returns false if the file changed meanwhile.
  [[nodiscard]] virtual bool download(const std::string& path, const Taker& take) = 0;
  /// Makes a new file of the first `size` bytes of `content`, with the permissions of `model` where it can.
  virtual void upload(const std::string& path, const File& content, uint64_t size, const std::string& model) = 0;

  [[nodiscard]] virtual Refusal remove(const std::string& path) = 0;
  [[nodiscard]] virtual Refusal make_folder(const std::string& path) = 0;
  /// If `to` is taken, a server may refuse or replace it.
  [[nodiscard]] virtual Refusal rename(const std::string& from, const std::string& to) = 0;
  /// As `rename`, but asks for `to` to be replaced, if there is a way to ask.
  [[nodiscard]] virtual Refusal rename_over(const std::string& from, const std::string& to) { return rename(from, to); }
  /// Runs `action` while no other session's `reserve` can take the name `path`. Runs nothing if it cannot ensure that.
  virtual void reserve(const std::string& path, const std::function<void()>& action) = 0;
};

}  // namespace sluice::connectors
