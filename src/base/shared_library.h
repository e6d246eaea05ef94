#pragma once

#include <string>

namespace sluice {

/// A library that is loaded when it is first needed, and then stays. Linking it would slow the start of every command.
class SharedLibrary {
 public:
  /// Becomes whichever kind of function it is assigned to.
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(address);
    }
  };

  /// Throws, naming Debian's `package`, if `file` cannot be loaded.
  SharedLibrary(std::string file, const std::string& package);

  /// Throws if it has no such function.
  [[nodiscard]] Symbol find(const char* name) const;

 private:
  std::string file_;
  void* handle_;
};

}  // namespace sluice
