#include "zone/pack.h"

#include <utility>

#include "base/text.h"
#include "store/seal.h"
#include "zone/selector.h"

namespace sluice::zone {
namespace {

constexpr size_t pack_bytes = size_t{256} << 10;

std::string with_id(MessageId id, const std::string& topic, std::string_view object) {
  std::string json;
  // A topic's name has nothing that JSON escapes.
  append_with_members(json, fmt::format(R"("id":{},"topic":"{}")", id, topic), object);
  return json;
}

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
  for (MessageId id = last - messages + 1; id <= last; ++id) {
    const std::string_view label = body.text();
    const std::string_view text = body.text();
    envelope_.is_opaque ? append(id, label, text, {}) : append(id, label, with_id(id, envelope_.topic, text), {});
  }
  point_entries();
}

OpenPack::OpenPack(const OpenPack& whole, Selector& selector) : envelope_(whole.envelope_) {
  const bool is_from_job = envelope_.publisher.starts_with(queue_of_job(""));
  for (const Entry& entry : whole.entries_) {
    try {
      if (envelope_.is_opaque) fail("it is not JSON, so `where` and `columns` cannot be applied to it");
      if (const auto change = selector.select(entry.text, is_from_job))
        append(entry.id, entry.label, with_id(entry.id, envelope_.topic, *change), {});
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
