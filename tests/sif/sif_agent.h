#pragma once

#include <string>

#include "delivery/installation.h"

namespace sluice::test {

/// What lies between the first `<name>` and the `</name>` after it, or "".
std::string inside(const std::string& xml, const std::string& name);
/// An acknowledgement's status, as "0", or its error, as "4/9".
std::string code_of(const std::string& ack);

/// The config of a SIF agent. More of its keys can follow.
std::string sif_agent(const std::string& name);
/// One that may subscribe to and publish StudentPersonal.
std::string student_agent(const std::string& name);

std::string objects(const std::string& name, const std::string& content = {});
std::string student(const std::string& content, char ref_id = 'A');

/// Speaks as an agent would. Most functions give `code_of` the answer.
struct SifAgent {
  /// With a new id, which is then `last_id`. `header` follows SIF_SourceId.
  std::string compose(const std::string& kind, const std::string& content, const std::string& header = {});
  [[nodiscard]] HttpReply post(const std::string& body) const;
  std::string send(const std::string& kind, const std::string& content = {}, const std::string& header = {});
  std::string command(const std::string& command, const std::string& content = {});
  [[nodiscard]] std::string repeat() const { return code_of(post(last_sent).body); }

  /// It pulls, unless it gives a URL.
  std::string join(const std::string& url = {}, const std::string& properties = {});
  /// Registers, and subscribes to StudentPersonal.
  void subscribe(const std::string& url = {}, const std::string& properties = {});
  /// Registers, and provides StudentPersonal.
  void provide();

  std::string event(const std::string& object, const std::string& action = "Add", const std::string& header = {});
  std::string request(const std::string& object = "StudentPersonal", const std::string& header = {});
  std::string respond(const std::string& request_id, const std::string& to, int packet, bool more,
                      const std::string& data = {});

  /// The next message, or "".
  std::string pull();
  /// `outcome` is as `code_of` gives it.
  std::string ack_of(const std::string& message, const std::string& outcome);
  std::string ack(const std::string& message, const std::string& outcome = "1");
  /// `pull`, then `ack`.
  std::string take();

  const Installation& zone;
  std::string name;
  std::string version = "2.4";
  std::string space = "http://www.sifinfo.org/infrastructure/2.x";
  int buffer = 8192;
  std::string asked_versions = "2.*";
  std::string target = "/sif";
  std::string http_headers;
  /// The least SIF_EncryptionLevel of its messages.
  int encryption = 0;

  std::string last_id;
  std::string last_sent;
  std::string last_answer;
};

}  // namespace sluice::test
