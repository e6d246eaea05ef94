#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.h"
#include "formats/bytes.h"

/// Paths here are relative to the transport's root, as `path_within_root` gives them.
namespace sluice::connectors {

/// A file or a folder, as it was at one moment.
struct FileEntry {
  std::string path;
  bool is_folder = false;
  /// The rest then describes what it leads to.
  bool is_link = false;
  uint64_t size = 0;
  Instant modified;
  /// It changes when the content does, and perhaps when that does not.
  std::string stamp;
};

using NameFilter = std::function<bool(const std::string& name)>;

/// A file being written under a temporary name. If it is destroyed before it has its real name, it is removed.
class Upload : public formats::ByteWriter {
 public:
  /// Makes what was written durable.
  virtual void finish() = 0;

  /// After `finish`: makes its temporary name durable, and leaves it there for `Transport::publish`.
  virtual void keep() = 0;

  /// These two give it its real name at one stroke, durably. They fail if the temporary file has been removed.
  /// The second returns false, and changes nothing, if the name is taken.
  virtual void replace(const std::string& path) = 0;
  [[nodiscard]] virtual bool add(const std::string& path) = 0;
};

/// A place that holds files. It knows no format, and connects only when it is used.
class Transport : public std::enable_shared_from_this<Transport> {
 public:
  virtual ~Transport() = default;

  /// Whether it is reached over a network. Its times are then only to the second, and by another's clock.
  [[nodiscard]] virtual bool is_remote() const { return false; }
  /// The same place, over the same connections, where every wait throws once `stop` is requested. Cheap.
  [[nodiscard]] virtual std::shared_ptr<const Transport> heeding(const std::stop_token& /*stop*/) const {
    return shared_from_this();
  }

  /// As `Agent::check`.
  [[nodiscard]] virtual std::string check() const = 0;
  /// As `Destination::place`.
  [[nodiscard]] virtual std::string place(const std::string& path) const = 0;

  [[nodiscard]] virtual bool exists(const std::string& path) const = 0;
  /// Digits that differ for another folder with the same path, as on another machine. Empty if it does not exist.
  [[nodiscard]] virtual std::string identity(const std::string& folder) const = 0;
  /// The names in a folder; none if it does not exist.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const = 0;
  /// Nothing unless it is a file or a folder.
  [[nodiscard]] virtual std::optional<FileEntry> describe(const std::string& path) const = 0;
  /// Those of `list` that are wanted, but never the config's files or the store.
  [[nodiscard]] virtual std::vector<FileEntry> scan(const std::string& folder, const NameFilter& wants) const = 0;
  /// False if that cannot be told.
  [[nodiscard]] virtual bool is_open_for_writing(const std::string& path) const = 0;

  /// A file that is already gone is no error.
  virtual void remove(const std::string& path) const = 0;
  /// Durably, making missing folders. Throws if `to` is taken.
  virtual void move(const std::string& from, const std::string& to) const = 0;

  [[nodiscard]] virtual std::unique_ptr<formats::ByteReader> read(const std::string& path) const = 0;

  /// Makes missing folders. The new file gets the permissions of the one at `model`, if that is not empty and exists.
  [[nodiscard]] virtual std::unique_ptr<Upload> upload(const std::string& temporary_path,
                                                       const std::string& model) const = 0;

  /// Moves a kept upload to `path` at one stroke, durably. If that is taken, or cannot be claimed safely, it goes to
  /// `own_path`, which nothing else uses. Returns false if the upload has gone, so only one caller ever moves it.
  [[nodiscard]] virtual bool publish(const std::string& temporary_path, const std::string& path,
                                     const std::string& own_path) const = 0;
};

/// `path` without its dots and doubled slashes. Throws unless it names a file under the root.
std::string path_within_root(const std::string& path);

}  // namespace sluice::connectors
