#include "connectors/files/manifest.h"

#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/format.h"

namespace sluice::connectors {
namespace {

Listing listing_named(std::string_view value) {
  const std::string word = ascii_lower(trim(value));
  if (word == "bulk" || word == "full") return Listing::full;
  if (word == "delta") return Listing::delta;
  return word == "absent" ? Listing::absent : Listing::unlisted;
}

}  // namespace

Listing find_listing(std::unique_ptr<formats::ByteReader> manifest, const std::string& path) {
  const std::string manifest_name = manifest->name();
  const std::string name = ascii_lower(path.substr(path.rfind('/') + 1));
  const std::string stem = name.substr(0, formats::extension_start(name));
  const std::unique_ptr<Source> rows = formats::read_csv(std::move(manifest), {});
  if (rows->schema().size() < 2) fail("{} is no manifest: it needs a column of names and one of values", manifest_name);

  Listing found = Listing::unlisted;
  while (const Piece piece = rows->next()) {
    const Batch batch = piece();
    for (size_t row = 0; row < batch.rows(); ++row) {
      const std::string subject = ascii_lower(trim(batch.at(row, 0).view()));
      if (subject != name && subject != stem && subject != "file." + stem) continue;
      const Listing listing = listing_named(batch.at(row, 1).view());
      const std::string place = rows->locate(batch.lines[row]);
      if (listing == Listing::unlisted) fail("{}: {} must be listed as bulk, full, delta or absent", place, path);
      if (found != Listing::unlisted && found != listing) fail("{}: {} is listed twice, differently", place, path);
      found = listing;
    }
  }
  return found;
}

}  // namespace sluice::connectors
