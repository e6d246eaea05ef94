#include "connectors/files/checksum.h"
#include "connectors/files/manifest.h"
#include "connectors/files/path_pattern.h"
#include "connectors/files/trailer.h"
#include "expr/template.h"
#include "formats/readers.h"
#include "fuzz/target.h"
#include "support/records.h"
#include "support/text_bytes.h"

namespace sluice::fuzz {
namespace {

void read_checksum(const std::string& input) {
  const std::string digest = connectors::find_checksum(test::file_of(input), "in/a.csv");
  require(digest.find_first_not_of("0123456789abcdef") == std::string::npos, "a digest is lower-case hex");
  connectors::verified(test::file_of("a"), digest, "sums");
}

Texts checksum_seeds() {
  const std::string digest = "0CC175B9C0F1B6A831C399E269772661";
  return {digest + "  b.csv\n" + digest + " *a.csv\n", "MD5(a.csv)= " + digest + "\r\n", digest};
}

const Listed checksum("checksum", read_checksum, checksum_seeds());

void read_listing(const std::string& input) { connectors::find_listing(test::file_of(input), "users.csv"); }

const Listed listing("listing", read_listing, {"propertyName,value\nfile.users,bulk\n"});

/// The trailer's form, and after it the file.
void read_trailer(const std::string& input) {
  const std::string form = input.substr(0, input.find('\n'));
  const connectors::Trailer trailer(utf8(form));
  const std::string file = input.substr(std::min(input.size(), form.size() + 1));
  test::drain(
      *trailer.read(test::file_of(file), "", [](auto bytes) { return formats::read_csv(std::move(bytes), {}); }));
}

const Listed trailer("trailer", read_trailer,
                     {"TRAILER,{{count}}\na,b\n1,2\nTRAILER,1\n", "T{{lines}}*\na\r\n1\r\nT0003 20270108\r\n"});

void read_path_pattern(const std::string& input) {
  const Texts lines = lines_of(input, 2);
  const connectors::PathPattern pattern(lines[0]);
  static_cast<void>(pattern.literal());
  if (pattern.matches(lines[1])) static_cast<void>(pattern.name_of(lines[1]));
}

const Listed path_pattern("path_pattern", read_path_pattern, {"in/**/[a-c]?\\*.csv\nin/x/y/ab*.csv"});

}  // namespace
}  // namespace sluice::fuzz
