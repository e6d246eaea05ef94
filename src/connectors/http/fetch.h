#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "connectors/http/extract_settings.h"
#include "formats/read_options.h"
#include "net/remote.h"
#include "record/source.h"

namespace sluice::connectors::http {

/// What one run of an extract asks for.
struct Fetch {
  std::shared_ptr<net::Remote> remote;
  ExtractSettings settings;
  formats::ReadOptions options;
  net::ClientRequest request;
  /// For messages. It holds no query.
  std::string name;
  std::stop_token stop;
};

/// The records of one reply, in any format. It is kept in a scratch file, so that a cut one can be asked for again.
std::unique_ptr<Source> download(const Fetch& fetch);

/// The records of all the pages, which a thread fetches ahead of their decoding.
std::unique_ptr<Source> read_pages(const Fetch& fetch);

}  // namespace sluice::connectors::http
