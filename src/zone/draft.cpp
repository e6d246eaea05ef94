#include "zone/draft.h"

#include <memory>
#include <utility>

#include "base/random.h"
#include "store/holders.h"
#include "zone/appender.h"

namespace sluice::zone {

Draft::Draft(store::Lease& lease, const Config& config, Envelope envelope)
    : lease_(lease), config_(config), envelope_(std::move(envelope)), blobs_(lease), blob_(random_id()) {
  envelope_.publication = blob_;
}

void Draft::add(std::vector<Pack> packs) {
  constexpr size_t most_inline_bytes = size_t{256} << 10;
  for (Pack& pack : packs) {
    bytes_ += pack.bytes.size();
    messages_ += pack.messages;
    packs_.push_back(std::move(pack));
  }
  for (; bytes_ > most_inline_bytes && written_ < packs_.size(); ++written_) {
    Pack& pack = packs_[written_];
    const std::string bytes = std::exchange(pack.bytes, {});
    blobs_.write(blob_, written_, bytes);
    pack.blob = blob_;
    pack.part = written_;
  }
}

store::Action Draft::finish() {
  blobs_.flush();
  return [&config = config_, envelope = envelope_, holder = store::draft_holder(lease_.name()),
          packs = std::make_shared<const std::vector<Pack>>(std::move(packs_))](sql::Connection& transaction) {
    if (packs->empty()) return;
    const store::BlobId blob = packs->front().blob;
    if (blob != 0 && transaction.execute("UPDATE sluice_blob_holders SET holder = ? WHERE holder = ? AND blob_id = ?",
                                         {pack_holder, holder, blob}) == 0)
      throw store::Damaged(blob, "the draft of some messages has gone");
    Appender appender(transaction, config);
    appender.append(envelope, *packs);
    appender.finish();
  };
}

}  // namespace sluice::zone
