#include "zone/sif/registration.h"

#include <algorithm>
#include <type_traits>

#include "store/encoding.h"
#include "zone/spans.h"

namespace sluice::zone::sif {
namespace {

/// Stores keep this order.
template <class Self, class Visit>
void each_member(Self& self, Visit visit) {
  auto& lists = self.announced;
  const auto visit_all = [&](auto&... members) { (visit(members), ...); };
  visit_all(self.name, self.dialect.space, self.dialect.version, self.versions, self.max_buffer,
            self.security.authentication, self.security.encryption, self.is_pushed_to, self.url, self.takes_gzip,
            self.takes_plain, self.chose_to_sleep, lists.publishes[0], lists.publishes[1], lists.publishes[2],
            lists.requests, lists.responds, lists.extended);
}

}  // namespace

std::optional<Registration> Registration::of(const AgentState& state) {
  if (state.registration.empty()) return std::nullopt;
  Registration registration;
  store::Decoder decoder(state.registration, "a SIF agent's registration");
  each_member(registration, [&]<class Member>(Member& member) {
    if constexpr (std::is_integral_v<Member>) {
      member = static_cast<Member>(decoder.number());
    } else if constexpr (std::is_same_v<Member, std::string>) {
      member = decoder.text();
    } else {
      for (uint64_t left = decoder.number(); left > 0; --left) member.insert(member.end(), std::string(decoder.text()));
    }
  });
  return registration;
}

std::string Registration::encode() const {
  store::Encoder encoder;
  each_member(*this, [&]<class Member>(const Member& member) {
    if constexpr (std::is_integral_v<Member>) {
      encoder.number(static_cast<uint64_t>(member));
    } else if constexpr (std::is_same_v<Member, std::string>) {
      encoder.text(member);
    } else {
      encoder.number(member.size());
      for (const std::string& item : member) encoder.text(item);
    }
  });
  return encoder.take();
}

void Registration::save(sql::Connection& transaction, const std::string& agent) const {
  update_agent(transaction, agent, "registration = ?", {sql::Param::blob(encode())});
}

size_t Registration::buffer_for(const Subscriber& agent) const {
  return std::min<size_t>(max_buffer, agent.max_buffer);
}

std::optional<Registration> find_registration(sql::Connection& connection, const Subscriber* agent) {
  if (agent == nullptr || !agent->speaks_sif()) return std::nullopt;
  return Registration::of(find_agent(connection, agent->name));
}

}  // namespace sluice::zone::sif
