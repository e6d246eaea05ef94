#include "connectors/files/checksum.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/input_limits.h"
#include "formats/text_reader.h"

namespace sluice::connectors {
namespace {

constexpr size_t most_checksum_bytes = 4 * limits::mebibyte;

/// Null if no algorithm gives so many hex digits.
const char* algorithm_of(size_t digits) {
  switch (digits) {
    case 32: return "MD5";
    case 40: return "SHA1";
    case 56: return "SHA224";
    case 64: return "SHA256";
    case 96: return "SHA384";
    case 128: return "SHA512";
    default: return nullptr;
  }
}

bool is_digest(std::string_view word) {
  return algorithm_of(word.size()) != nullptr && word.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string_view first_digest(std::string_view line) {
  // In "SHA256 (name) = digest", the name might pass for a digest.
  if (const size_t equals = line.rfind("= "); equals != std::string_view::npos && is_digest(line.substr(equals + 2)))
    return line.substr(equals + 2);
  for (size_t start = 0, end = 0; start < line.size(); start = ++end) {
    while (is_word_at(line, end)) ++end;
    if (is_digest(line.substr(start, end - start))) return line.substr(start, end - start);
  }
  return {};
}

struct ListedDigest {
  std::string digest;
  /// The line that names its file.
  std::string_view label;
};

std::vector<ListedDigest> digests_in(const std::vector<std::string>& lines) {
  std::vector<ListedDigest> found;
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = trim(lines[index]);
    // certutil names the file on the line above, and older ones part the bytes with spaces.
    std::string joined(line);
    if (line.size() > 2 && line[2] == ' ') std::erase(joined, ' ');
    if (is_digest(joined)) {
      found.push_back({joined, index == 0 ? std::string_view() : lines[index - 1]});
    } else if (const std::string_view digest = first_digest(line); !digest.empty()) {
      // PowerShell's Format-List names it on the line below.
      const bool is_list = line.starts_with("hash ") && index + 1 < lines.size();
      found.push_back({std::string(digest), is_list ? lines[index + 1] : line});
    }
  }
  return found;
}

bool names_file(std::string_view label, std::string_view name) {
  for (size_t at = label.find(name); at != std::string_view::npos; at = label.find(name, at + 1)) {
    const size_t end = at + name.size();
    const bool starts = at == 0 || std::string_view(" \t*/\\(\",").find(label[at - 1]) != std::string_view::npos;
    if (starts && (end == label.size() || std::string_view(" \t\r)\":,").find(label[end]) != std::string_view::npos))
      return true;
  }
  return false;
}

class VerifiedReader final : public formats::ByteReader {
 public:
  VerifiedReader(std::unique_ptr<ByteReader> file, std::string digest, std::string side_file)
      : file_(std::move(file)), digest_(std::move(digest)), side_file_(std::move(side_file)) {
    start();
  }

  size_t read(std::span<char> buffer) override {
    const size_t size = file_->read(buffer);
    if (!found_.empty() && size == 0) return check(0);
    require(EVP_DigestUpdate(context_.get(), buffer.data(), size));
    if (size == buffer.size()) return size;
    std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
    require(EVP_DigestFinal_ex(context_.get(), bytes.data(), nullptr));
    for (size_t index = 0; index < digest_.size() / 2; ++index) found_ += fmt::format("{:02x}", bytes[index]);
    return check(size);
  }

  void rewind() override {
    file_->rewind();
    start();
  }

  [[nodiscard]] const std::string& name() const override { return file_->name(); }

 private:
  void start() {
    found_.clear();
    require(context_ ? EVP_DigestInit_ex(context_.get(), EVP_get_digestbyname(algorithm()), nullptr) : 0);
  }

  void require(int result) const {
    if (result != 1) fail("cannot work out the {} checksum of {}", algorithm(), name());
  }

  [[nodiscard]] size_t check(size_t size) const {
    if (found_ == digest_) return size;
    fail("{} does not match the {} checksum in {}. It is cut short or damaged, or the checksum is of another version.",
         name(), algorithm(), side_file_);
  }

  [[nodiscard]] const char* algorithm() const { return algorithm_of(digest_.size()); }

  std::unique_ptr<ByteReader> file_;
  std::string digest_;
  std::string side_file_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  /// Empty until the end.
  std::string found_;
};

}  // namespace

std::string find_checksum(std::unique_ptr<formats::ByteReader> side_file, const std::string& path) {
  formats::TextReader reader(std::move(side_file), "");
  const std::string_view text = reader.peek(most_checksum_bytes + 1);
  if (text.size() > most_checksum_bytes) throw Error(formats::too_long(reader.name(), most_checksum_bytes));
  const std::vector<std::string> lines = split(ascii_lower(text), '\n');
  const std::vector<ListedDigest> digests = digests_in(lines);
  if (digests.empty()) fail("{} holds no MD5, SHA-1 or SHA-2 checksum in hex", reader.name());
  // The file may have had another name where its checksum was made.
  if (digests.size() == 1) return digests.front().digest;
  for (const std::string& name : {ascii_lower(path), ascii_lower(path.substr(path.rfind('/') + 1))}) {
    const auto found = std::ranges::find_if(digests, [&](const auto& one) { return names_file(one.label, name); });
    if (found != digests.end()) return found->digest;
  }
  fail("{} holds {}, but none for {}", reader.name(), counted(digests.size(), "checksum"), path);
}

std::unique_ptr<formats::ByteReader> verified(std::unique_ptr<formats::ByteReader> file, std::string digest,
                                              std::string side_file) {
  return std::make_unique<VerifiedReader>(std::move(file), std::move(digest), std::move(side_file));
}

}  // namespace sluice::connectors
