#pragma once

#include <string>
#include <utility>

#include "base/error.h"

/// SIF's errors.
namespace sluice::zone::sif {

struct Code {
  int category = 0;
  int number = 1;

  bool operator==(const Code&) const = default;
};

constexpr Code malformed{1, 2};
constexpr Code invalid{1, 3};
constexpr Code bad_value{1, 4};
constexpr Code missing{1, 6};

constexpr Code no_permission{4, 1};
constexpr Code may_not_register{4, 2};
constexpr Code may_not_provide{4, 3};
constexpr Code may_not_subscribe{4, 4};
constexpr Code may_not_request{4, 5};
constexpr Code may_not_respond{4, 6};
constexpr Code not_registered{4, 9};
constexpr Code may_not_add{4, 10};
constexpr Code may_not_change{4, 11};
constexpr Code may_not_delete{4, 12};

constexpr Code unfit_transport{5, 3};
constexpr Code unfit_versions{5, 4};
constexpr Code unfit_buffer{5, 6};
constexpr Code needs_secure_transport{5, 7};
constexpr Code is_push_agent{5, 9};
constexpr Code unfit_encoding{5, 10};

constexpr Code bad_provided_object{6, 3};
constexpr Code provider_exists{6, 4};
constexpr Code bad_subscribed_object{7, 3};

constexpr Code failed_request{8, 1};
constexpr Code bad_requested_object{8, 3};
constexpr Code no_provider{8, 4};
constexpr Code unmet_version{8, 7};
constexpr Code unmet_buffer{8, 8};
constexpr Code unknown_request{8, 10};
constexpr Code large_packet{8, 11};
constexpr Code wrong_packet{8, 12};
constexpr Code wrong_version{8, 13};
constexpr Code wrong_destination{8, 14};
constexpr Code no_extended_query{8, 15};
constexpr Code request_expired{8, 16};
constexpr Code request_purged{8, 17};
constexpr Code request_cancelled{8, 18};

constexpr Code bad_event{9, 3};

/// An agent that answers with one of this category asks for the message again.
constexpr int transport_category = 10;
constexpr Code no_secure_path{transport_category, 3};

constexpr Code not_handled{12, 1};
constexpr Code unsupported_message{12, 2};
constexpr Code unsupported_version{12, 3};
constexpr Code unsupported_context{12, 4};
constexpr Code protocol_error{12, 5};
constexpr Code unknown_message{12, 6};
constexpr Code several_contexts{12, 7};

constexpr Code blocks_no_event{13, 2};
constexpr Code final_ack_expected{13, 3};
constexpr Code wrong_final_ack{13, 4};

/// It becomes a SIF_Error. It quotes no record.
class Fault : public Error {
 public:
  Fault(Code code, const std::string& message) : Error(message), code_(code) {}

  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

template <class... Args>
[[noreturn]] void refuse(Code code, fmt::format_string<Args...> format, Args&&... args) {
  throw Fault(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace sluice::zone::sif
