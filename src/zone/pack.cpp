#include "zone/pack.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "store/seal.h"
#include "zone/selector.h"

namespace sluice::zone {
namespace {

constexpr size_t pack_bytes = size_t{256} << 10;

/// Puts `id` and `topic` into one object after another, with no allocation for each.
class Stamp {
 public:
  // A topic's name has nothing that JSON escapes.
  explicit Stamp(const std::string& topic) : topic_(fmt::format(R"(,"topic":"{}")", topic)) {}

  /// It lasts until the next call.
  std::string_view on(std::string_view object, MessageId id) {
    members_.assign(R"("id":)").append(fmt::format_int(id).c_str()).append(topic_);
    json_.clear();
    append_with_members(json_, members_, object);
    return json_;
  }

 private:
  std::string topic_;
  std::string members_;
  std::string json_;
};

}  // namespace

void Packer::add(std::string_view label, std::string_view text) {
  if (body_.size() + text.size() > pack_bytes) close_pack();
  body_.text(label).text(text);
  ++messages_;
}

void Packer::close_pack() {
  if (messages_ != 0)
    packs_.push_back({std::exchange(messages_, 0), store::seal_pack(std::exchange(body_, {}).take())});
}

std::vector<Pack> Packer::take() {
  close_pack();
  return std::exchange(packs_, {});
}

OpenPack::OpenPack(Envelope envelope, MessageId last, int64_t messages, std::string_view bytes)
    : envelope_(std::move(envelope)) {
  const std::string subject = "topic " + quoted_value(envelope_.topic);
  const std::string plain = store::unseal_pack(bytes, subject, "messages");
  store::Decoder body(plain, subject);
  Stamp stamp(envelope_.topic);
  for (MessageId id = last - messages + 1; id <= last; ++id) {
    const std::string_view label = body.text();
    const std::string_view text = body.text();
    if (text.empty() && !envelope_.is_opaque) store::fail_damaged(subject, "a message is empty");
    append(id, label, envelope_.is_opaque ? text : stamp.on(text, id), {});
  }
  point_entries();
}

OpenPack::OpenPack(const OpenPack& whole, Selector& selector) : envelope_(whole.envelope_) {
  const bool is_from_job = job_named_by(envelope_.publisher).has_value();
  Stamp stamp(envelope_.topic);
  for (const Entry& entry : whole.entries_) {
    try {
      if (envelope_.is_opaque) fail("it is not JSON, so `where` and `columns` cannot be applied to it");
      if (const auto change = selector.select(entry.text, is_from_job))
        append(entry.id, entry.label, stamp.on(*change, entry.id), {});
    } catch (const UnknownColumn&) {
      throw;
    } catch (const Error& error) {
      append(entry.id, entry.label, entry.text, error.what());
    }
  }
  point_entries();
}

void OpenPack::append(MessageId id, std::string_view label, std::string_view text, std::string_view fault) {
  bytes_.append(label).append(text).append(fault);
  entries_.push_back({id, label, text, fault});
}

/// Until the bytes have stopped moving, only the sizes of the views count.
void OpenPack::point_entries() {
  bytes_.shrink_to_fit();
  std::string_view rest = bytes_;
  for (Entry& entry : entries_) {
    for (std::string_view* view : {&entry.label, &entry.text, &entry.fault}) {
      *view = rest.substr(0, view->size());
      rest.remove_prefix(view->size());
    }
  }
}

}  // namespace sluice::zone
