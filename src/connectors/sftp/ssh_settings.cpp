#include "connectors/sftp/ssh_settings.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

template <>
struct sluice::config::Codec<sluice::connectors::HostKeys> {
  static Shape shape() {
    return {.kind = Shape::Kind::either, .parts = {Codec<Text>::shape(), Codec<std::vector<Text>>::shape()}};
  }
  static connectors::HostKeys decode(const Node& node, Context& context) {
    if (node.kind == Node::Kind::array) return {Codec<std::vector<Text>>::decode(node, context)};
    return {{Codec<Text>::decode(node, context)}};
  }
};

namespace sluice::connectors {
namespace {

/// From a line as ssh-keygen, ssh-keyscan or `check` prints it.
std::string pin_in(std::string_view line) {
  constexpr size_t fingerprint_size = 50;
  constexpr size_t shortest_key = 68;
  for (std::string word : split(line, ' ')) {
    if (word.starts_with("AAAA") && word.size() >= shortest_key) return word;
    if (word.ends_with('=')) word.pop_back();
    if (word.starts_with("SHA256:") && word.size() == fingerprint_size) return word;
  }
  fail(R"(`host_key` takes a whole fingerprint, "SHA256:…", or a public key, "ssh-ed25519 AAAA…". Leave it out, and )"
       "`sluice check` prints the server's");
}

std::vector<std::string> pins_in(const config::Text& text) {
  std::vector<std::string> pins;
  for (const std::string& line : split(text.resolve(), '\n')) {
    if (!trim(line).empty() && !line.starts_with('#')) pins.push_back(pin_in(trim(line)));
  }
  return pins;
}

}  // namespace

void SshSettings::describe(config::Fields<SshSettings>& fields) {
  fields.optional("private_key", &SshSettings::private_key,
                  "The key to sign in with (RSA, ECDSA or ed25519): the path of its file, or its text.");
  fields.optional("passphrase", &SshSettings::passphrase, "What that key is encrypted with.");
  fields.optional("host_key", &SshSettings::host_key,
                  R"(The server's fingerprint, "SHA256:…", or public key; or an array of those. Without this or )"
                  "`known_hosts` nothing is sent to it, and `sluice check` prints what to pin.");
  fields.optional("known_hosts", &SshSettings::known_hosts, "An OpenSSH known_hosts file that has the server's key.");
}

SshSettings SshSettings::read(config::Section& section) {
  auto settings = config::read<SshSettings>(section);
  for (const config::Text& text : settings.host_key.written) {
    if (!text.has_references()) section.attempt("host_key", [&] { pins_in(text); });
  }
  if (section.has("passphrase") && !section.has("private_key"))
    section.report("passphrase", "`passphrase` is for a `private_key`. An account's own is `password`.");
  if (section.has("host_key") && section.has("known_hosts"))
    section.report("known_hosts", "give either `host_key` or `known_hosts`.");
  return settings;
}

std::vector<std::string> SshSettings::pins() const {
  std::vector<std::string> all;
  for (const config::Text& text : host_key.written) std::ranges::move(pins_in(text), std::back_inserter(all));
  return all;
}

Secret SshSettings::resolve_private_key() const {
  const std::string text = private_key.text.resolve();
  if (text.empty() || text.find("PRIVATE KEY-----") != std::string::npos) return Secret(std::string(trim(text)));
  try {
    return Secret(read_file(private_key.text.resolve_path(), limits::mebibyte));
  } catch (const Error&) {
    // It is not quoted, since it may be a key in some other form.
    fail("`private_key` is neither a key in OpenSSH or PEM form, nor the path of a file that can be read");
  }
}

}  // namespace sluice::connectors
