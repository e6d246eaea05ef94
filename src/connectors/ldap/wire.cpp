#include "connectors/ldap/wire.h"

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace sluice::connectors::ldap {
namespace {

template <class Thing, class Free>
std::unique_ptr<Thing, Free> owning(Thing* thing, Free free) {
  return {thing, free};
}

/// libldap changes none of the text that it is given, but does not say so.
char* text_of(std::string_view text) { return const_cast<char*>(text.data()); }  // NOLINT(*-const-cast)
berval bytes_for(std::string_view text) { return {text.size(), text_of(text)}; }
std::string_view view_of(const berval& bytes) { return {bytes.bv_val, bytes.bv_len}; }

void expect_well_formed(int code) {
  if (code != LDAP_SUCCESS) fail("its answer is not valid LDAP");
}

/// Edits as libldap takes them. They must outlive this.
class Modifications {
 public:
  explicit Modifications(const std::vector<Edit>& edits) {
    for (const Edit& edit : edits) {
      std::vector<berval*>& list = lists_.emplace_back();
      for (const std::string& value : edit.values) list.push_back(&values_.emplace_back(bytes_for(value)));
      list.push_back(nullptr);
      all_.push_back(&each_.emplace_back(LDAPMod{.mod_op = static_cast<int>(edit.kind) | LDAP_MOD_BVALUES,
                                                 .mod_type = text_of(edit.attribute),
                                                 .mod_vals = {.modv_bvals = list.data()}}));
    }
    all_.push_back(nullptr);
  }

  LDAPMod** all() { return all_.data(); }

 private:
  std::deque<berval> values_;
  std::deque<std::vector<berval*>> lists_;
  std::deque<LDAPMod> each_;
  std::vector<LDAPMod*> all_;
};

int send_search(LDAP* session, const Request& request, int& number) {
  std::array<LDAPControl*, 2> controls{};
  berval cookie = bytes_for(request.cookie);
  if (request.page_size > 0) {
    if (const int code = libldap().create_page_control(session, request.page_size, &cookie, 0, controls.data()))
      return code;
  }
  const auto owner = owning(controls[0], libldap().control_free);
  std::vector<char*> names;
  for (const std::string& name : request.attributes) names.push_back(text_of(name));
  if (names.empty()) names.push_back(text_of(LDAP_NO_ATTRS));
  names.push_back(nullptr);
  return libldap().search_ext(session, request.dn.c_str(), static_cast<int>(request.scope), request.filter.c_str(),
                              names.data(), 0, controls.data(), nullptr, nullptr, LDAP_NO_LIMIT, &number);
}

int send_add(LDAP* session, const Request& request, int& number) {
  // RFC 4527, with a sequence of one name. It saves a search for each new entry.
  LDAPControl tell_id{.ldctl_oid = text_of(LDAP_CONTROL_POST_READ),
                      .ldctl_value = bytes_for("\x30\x0b\x04\tentryUUID")};
  std::array<LDAPControl*, 2> controls{&tell_id};
  return libldap().add_ext(session, request.dn.c_str(), Modifications(request.edits).all(), controls.data(), nullptr,
                           &number);
}

int send_modify(LDAP* session, const Request& request, int& number) {
  std::array<LDAPControl*, 2> controls{};
  if (!request.condition.empty()) {
    if (const int code = libldap().create_assertion_control(session, text_of(request.condition), 0, controls.data()))
      return code;
  }
  const auto owner = owning(controls[0], libldap().control_free);
  return libldap().modify_ext(session, request.dn.c_str(), Modifications(request.edits).all(), controls.data(), nullptr,
                              &number);
}

Entry read_entry(LDAP* session, LDAPMessage* message) {
  BerElement* rest = nullptr;
  berval name{};
  const int code = libldap().get_dn_ber(session, message, &rest, &name);
  const auto owner = owning(rest, [](BerElement* element) { libldap().free_ber(element, 0); });
  expect_well_formed(code);
  Entry entry{.dn = std::string(view_of(name))};
  while (true) {
    berval* found = nullptr;
    expect_well_formed(libldap().get_attribute_ber(session, message, rest, &name, &found));
    const auto list = owning(found, libldap().memfree);
    if (name.bv_val == nullptr) return entry;
    Values& values = entry.attributes[fold_attribute(view_of(name))];
    for (; found != nullptr && found->bv_val != nullptr; ++found) values.emplace_back(view_of(*found));
  }
}

std::string read_referred(LDAP* session, LDAPMessage* message) {
  char** urls = nullptr;
  expect_well_formed(libldap().parse_reference(session, message, &urls, nullptr, 0));
  const auto list = owning(urls, [](char** all) { libldap().memvfree(reinterpret_cast<void**>(all)); });
  LDAPURLDesc* url = nullptr;
  if (urls == nullptr || *urls == nullptr || libldap().url_parse(*urls, &url) != 0) return {};
  const auto owner = owning(url, libldap().free_urldesc);
  return url->lud_dn == nullptr ? "" : url->lud_dn;
}

void read_controls(LDAP* session, LDAPControl** controls, Reply& reply) {
  if (LDAPControl* page = libldap().control_find(LDAP_CONTROL_PAGEDRESULTS, controls, nullptr)) {
    ber_int_t estimate = 0;
    berval cookie{};
    expect_well_formed(libldap().parse_pageresponse_control(session, page, &estimate, &cookie));
    const auto owner = owning(cookie.bv_val, libldap().memfree);
    reply.cookie = view_of(cookie);
  }
  if (const LDAPControl* told = libldap().control_find(LDAP_CONTROL_POST_READ, controls, nullptr)) {
    // It holds an entry that ends with the one value that was asked for: a string of 36 bytes.
    constexpr size_t size = 36;
    const std::string_view entry = view_of(told->ldctl_value);
    if (entry.size() > size && entry.substr(0, entry.size() - size).ends_with("\x04\x24"))
      reply.id = entry.substr(entry.size() - size);
  }
}

void read_result(LDAP* session, LDAPMessage* message, Reply& reply) {
  int code = 0;
  char* words = nullptr;
  LDAPControl** controls = nullptr;
  expect_well_formed(libldap().parse_result(session, message, &code, nullptr, &words, nullptr, &controls, 0));
  const auto words_owner = owning(words, libldap().memfree);
  const auto controls_owner = owning(controls, libldap().controls_free);
  read_controls(session, controls, reply);
  reply.code = static_cast<Code>(code);
  if (reply.succeeded()) return;
  reply.complaint = fmt::format("the directory answered: {} ({})", libldap().err2string(code), code);
  if (words != nullptr && *words != '\0') reply.complaint.append(": ").append(printable(trim(words), 400));
}

}  // namespace

int send_request(LDAP* session, const Request& request, int& number) {
  switch (request.kind) {
    case Request::Kind::search: return send_search(session, request, number);
    case Request::Kind::add: return send_add(session, request, number);
    case Request::Kind::modify: return send_modify(session, request, number);
    case Request::Kind::remove: return libldap().delete_ext(session, request.dn.c_str(), nullptr, nullptr, &number);
    case Request::Kind::rename: break;
  }
  return libldap().rename(session, request.dn.c_str(), request.new_rdn.c_str(),
                          request.new_parent.empty() ? nullptr : request.new_parent.c_str(),
                          request.drops_old_rdn ? 1 : 0, nullptr, nullptr, &number);
}

bool read_message(LDAP* session, LDAPMessage* message, Reply& reply) {
  switch (static_cast<ber_tag_t>(libldap().msgtype(message))) {
    case LDAP_RES_SEARCH_ENTRY: reply.entries.push_back(read_entry(session, message)); return false;
    case LDAP_RES_SEARCH_REFERENCE: reply.referred.push_back(read_referred(session, message)); return false;
    case LDAP_RES_INTERMEDIATE: return false;
    default: read_result(session, message, reply); return true;
  }
}

}  // namespace sluice::connectors::ldap
