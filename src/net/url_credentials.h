#pragma once

#include <exception>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "net/url.h"

/// No message may quote a URL that can hold these: with one character out of place, any part may be the password.
namespace sluice::net {

/// Removes "USER:PASSWORD@" from `url`, and returns it without the @.
inline std::string take_credentials(std::string& url) {
  const size_t scheme_end = url.find("://");
  const size_t at = url.rfind('@');
  if (scheme_end == std::string::npos || at == std::string::npos || at < scheme_end) return {};
  const size_t start = scheme_end + 3;
  std::string credentials = url.substr(start, at - start);
  url.erase(start, at + 1 - start);
  return credentials;
}

/// The user or the password of those, without its escapes.
inline std::string decode_credential(const std::string& text) {
  try {
    return join(path_segments(text), "/");
  } catch (const std::exception&) {
    fail("the URL's user or password has a control character or a stray %. Write % as %25");
  }
}

}  // namespace sluice::net
