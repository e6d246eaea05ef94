#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice::test {

/// A new folder that is removed with this object. Names are relative to it.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

  /// Makes the folders above it too.
  void write(std::string_view name, std::string_view content) const;
  [[nodiscard]] std::string read(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;
  /// The sorted names in a folder; none if it does not exist.
  [[nodiscard]] std::vector<std::string> list(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace sluice::test
