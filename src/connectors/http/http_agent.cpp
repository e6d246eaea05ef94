#include "connectors/http/http_agent.h"

#include "base/hash.h"
#include "connectors/http/extract_settings.h"
#include "connectors/http/http_origin.h"
#include "connectors/http/requests.h"
#include "connectors/http/sinks.h"
#include "net/http_client.h"

namespace sluice::connectors {
namespace http {
namespace {

struct CheckSettings {
  std::string check_path;

  static void describe(config::Fields<CheckSettings>& fields) {
    fields.optional("check_path", &CheckSettings::check_path,
                    "A path that `sluice check` must be able to GET. Without it, it sends a HEAD to `url`.");
  }
};

class HttpDestination final : public Destination {
 public:
  HttpDestination(config::Section& section, std::shared_ptr<net::Remote> remote)
      : remote_(std::move(remote)), settings_(LoadSettings::read(section, remote_->settings)) {}

  [[nodiscard]] Traits traits() const override {
    return {.ignores_deletes = settings_.ignores_deletes, .immediate = true, .takes_bytes = true};
  }

  /// The URL's own path is only hashed, since that of a webhook is a secret.
  [[nodiscard]] std::string place() const override {
    const net::ServerUrl url = remote_->url();
    const std::string_view base = std::string_view(url.path).substr(0, url.path.find_last_not_of('/') + 1);
    const expr::Template& pattern = settings_.requests.at(Verb::insert).path;
    std::map<std::string, std::string> values = settings_.arguments;
    for (const std::string& name : pattern.names()) values.emplace(name, "{{" + name + "}}");
    std::string path = pattern.render(values, expr::Escape::none);
    path = path.substr(0, path.find('?'));
    return url.origin() + (base.empty() ? "" : fmt::format("/[{:08x}]", hash64(base) >> 32)) +
           (path.empty() || path.starts_with('/') ? "" : "/") + path;
  }

  void check_layout(const Layout& layout) const override {
    const Requests bound(settings_, {.run = {.job = "job", .id = "run"}, .load = "load", .layout = layout}, nullptr);
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    return (request.layout.schema.is_bytes() ? open_bytes_sink : open_record_sink)(remote_, settings_, request);
  }

 private:
  std::shared_ptr<net::Remote> remote_;
  LoadSettings settings_;
};

class HttpAgent final : public Agent {
 public:
  explicit HttpAgent(config::Section& section)
      : remote_(std::make_shared<net::Remote>(net::ClientSettings::read(section))),
        check_path_(config::read<CheckSettings>(section).check_path) {}

  [[nodiscard]] std::string check() const override {
    net::ClientSettings once = remote_->settings;
    once.attempts = 1;
    net::HttpClient client(std::make_shared<net::Remote>(std::move(once)), {}, [] {});
    const net::ServerUrl url = remote_->url();
    const net::ClientReply reply = client.send({check_path_.empty() ? "HEAD" : "GET", url.text(check_path_)});
    // Few services have anything to say to a HEAD of their root.
    const bool has_answered = reply.status != 0 && (reply.status < 500 || reply.status == 501);
    if (check_path_.empty() ? !has_answered : !reply.is_success()) fail("{}: {}", url.origin(), reply.summary());
    return fmt::format("{} answers with HTTP {}", url.origin(), reply.status);
  }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return read_origin(section, remote_);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    return std::make_unique<HttpDestination>(section, remote_);
  }

 private:
  std::shared_ptr<net::Remote> remote_;
  std::string check_path_;
};

}  // namespace
}  // namespace http

AgentType http_type() {
  return {.name = "http",
          .summary = "A web service, which gives records in pages or as a download, and takes them as requests.",
          .agent_shape = config::shape_of<net::ClientSettings, http::CheckSettings>(),
          .extract_shape = http::ExtractSettings::shape(),
          .load_shape = http::LoadSettings::shape(),
          .read = [](config::Section& section) { return std::make_unique<http::HttpAgent>(section); }};
}

}  // namespace sluice::connectors
