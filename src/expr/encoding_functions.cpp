#include <openssl/evp.h>

#include <array>

#include "base/error.h"
#include "expr/function.h"

namespace sluice::expr {
namespace {

template <class Bytes>
Datum hexadecimal(Call& call, const Bytes& bytes, std::string_view digits) {
  char* start = call.allocate(2 * bytes.size());
  char* end = start;
  for (const unsigned char byte : bytes) {
    *end++ = digits[byte >> 4];
    *end++ = digits[byte & 15];
  }
  return Datum::text(start, end);
}

Datum digest(Call& call, const char* name) {
  const EVP_MD& algorithm = call.cached<EVP_MD>('h', name, [&] {
    std::shared_ptr<EVP_MD> fetched(EVP_MD_fetch(nullptr, name, nullptr), EVP_MD_free);
    if (!fetched) fail("OpenSSL does not offer {} on this machine", name);
    return fetched;
  });
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  unsigned size = 0;
  if (EVP_Digest(call.text(0).data(), call.text(0).size(), hash.data(), &size, &algorithm, nullptr) != 1) {
    fail("OpenSSL could not compute {}", name);
  }
  return hexadecimal(call, std::span(hash).first(size), "0123456789abcdef");
}

}  // namespace

std::vector<Function> encoding_functions() {
  return {
      {"md5", "b", Type::text, [](Call& call) { return digest(call, "MD5"); }},
      {"sha1", "b", Type::text, [](Call& call) { return digest(call, "SHA1"); }},
      {"sha256", "b", Type::text, [](Call& call) { return digest(call, "SHA256"); }},
      {"hex", "b", Type::text, [](Call& call) { return hexadecimal(call, call.text(0), "0123456789ABCDEF"); }},
      // Only strings go through "->>", which would round a number.
      {.name = "json_extract",
       .parameters = "tl",
       .result = Type::any,
       .sql = "CASE WHEN substr(nullif({1}, '') -> {2}, 1, 1) = '\"' THEN {1} ->> {2} ELSE our__from_json(nullif({1}, "
              "'') -> {2}) END"},
      {.name = "json_array_length",
       .parameters = "t",
       .result = Type::integer,
       .sql = "json_array_length(nullif({0}, ''))",
       .small = true},
  };
}

}  // namespace sluice::expr
