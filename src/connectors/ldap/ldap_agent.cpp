#include "connectors/ldap/ldap_agent.h"

#include <utility>

#include "base/text.h"
#include "connectors/ldap/directory.h"
#include "connectors/ldap/entry_load.h"
#include "connectors/ldap/mapping.h"
#include "connectors/ldap/memberships.h"
#include "connectors/ldap/search_extract.h"

namespace sluice::connectors {
namespace ldap {
namespace {

class DirectoryDestination final : public Destination {
 public:
  DirectoryDestination(const ServerSettings& server, config::Section& section) : load_(server, section) {}

  [[nodiscard]] Traits traits() const override {
    return {.table = true,
            .ignores_deletes = load_.settings.on_delete == OnDelete::ignore,
            .immediate = true,
            .readable = true};
  }

  /// Turning TLS on does not make it another place.
  [[nodiscard]] std::string place() const override {
    net::ServerUrl url = load_.server.address();
    url.scheme = "ldap";
    if (url.port == 389 || url.port == 636) url.port = 0;
    const LoadSettings& settings = load_.settings;
    return fmt::format("{}/{}?{}{}", url.origin(), load_.base().folded(),
                       load_.is_of_members() ? fold_attribute(settings.member_attribute) + " of " + group_pattern()
                                             : naming_attribute(settings),
                       settings.filter.empty() ? "" : '?' + load_.terms.filter(settings.filter));
  }

  void check_layout(const Layout& layout) const override {
    if (layout.key.empty()) fail("a directory holds each record once, so its job needs a `key`.");
    if (load_.settings.dn.empty()) return;
    if (load_.is_of_members()) {
      static_cast<void>(MemberMapping(load_, layout, false));
    } else {
      static_cast<void>(Mapping(load_, layout, false));
    }
  }

  [[nodiscard]] std::shared_ptr<Contents> read_back(const LoadRequest& request) const override {
    return (load_.is_of_members() ? read_members_back : read_entries_back)(load_, request);
  }

  [[nodiscard]] std::unique_ptr<Sink> open(const LoadRequest& request) const override {
    return (load_.is_of_members() ? open_member_sink : open_entry_sink)(load_, request);
  }

 private:
  /// Loads that put the same key into different groups do not share a place.
  [[nodiscard]] std::string group_pattern() const {
    std::string pattern = load_.settings.dn.resolve();
    for (const auto& [name, value] : load_.terms.parameters()) replace_all(pattern, "{{" + name + "}}", value);
    return fold_value(pattern);
  }

  Load load_;
};

class DirectoryAgent final : public Agent {
 public:
  explicit DirectoryAgent(ServerSettings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] std::string check() const override {
    const Server server = settings_.resolve();
    const Directory directory(server, {});
    return fmt::format("{} {}{}{}", server.bind_dn.empty() ? "connected anonymously to" : "bound to",
                       directory.is_active_directory() ? "Active Directory at " : "", server.url.origin(),
                       server.uses_tls ? "" : ", without TLS");
  }

  [[nodiscard]] std::unique_ptr<Origin> read_extract(config::Section& section) const override {
    return read_search(settings_, section);
  }

  [[nodiscard]] std::unique_ptr<Destination> read_load(config::Section& section) const override {
    return std::make_unique<DirectoryDestination>(settings_, section);
  }

 private:
  ServerSettings settings_;
};

}  // namespace
}  // namespace ldap

AgentType ldap_type() {
  return {.name = "ldap",
          .summary = "A directory, such as OpenLDAP or Active Directory: its accounts, groups and other entries.",
          .agent_shape = config::shape_of<ldap::ServerSettings>(),
          .extract_shape = ldap::search_shape(),
          .load_shape = config::shape_of<ldap::LoadSettings, ldap::FormSettings>(),
          .read = [](config::Section& section) {
            return std::make_unique<ldap::DirectoryAgent>(ldap::ServerSettings::read(section));
          }};
}

}  // namespace sluice::connectors
