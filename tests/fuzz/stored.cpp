#include "diff/baseline.h"
#include "diff/change_set.h"
#include "fuzz/target.h"
#include "safeguard/facts.h"
#include "store/seal.h"
#include "store/task_pack.h"
#include "zone/pack.h"

namespace sluice::fuzz {
namespace {

// A checksum stops nearly all damage, so most of these targets give the input a right one.

void read_seal(const std::string& input) { store::unseal_pack(input, "the input", "bytes"); }

const Listed seals("seal", read_seal, {store::seal_pack("a"), store::seal_pack(std::string(4000, 'a'))});

void read_tasks(const std::string& input) {
  const std::vector<store::Task> tasks = store::read_pack(store::seal_pack(input), "q");
  store::PackWriter writer;
  for (const store::Task& task : tasks) writer.add(task);
  require(surely([&] { return store::read_pack(writer.take(), "q"); }).size() == tasks.size(), "tasks read back");
}

Texts task_pack_seeds() {
  const store::Task task{7, "{}", Instant(Milliseconds(1)), "unique", 2, true, "progress", "error"};
  store::PackWriter writer;
  writer.add(task);
  writer.add(task);
  return {store::unseal_pack(writer.take(), "", "")};
}

const Listed task_packs("task_pack", read_tasks, task_pack_seeds());

void read_progress(const std::string& input) {
  std::vector<store::Task> tasks(3);
  store::unpack_progress(store::seal_pack(input), tasks, "q");
}

const Listed progress_packs("progress_pack", read_progress, {"\002\001a\001\002bc"});

void read_messages(const std::string& input) {
  require(zone::OpenPack({.topic = "t"}, 9, 2, store::seal_pack(input)).entries().size() == 2, "a pack has its count");
}

const Listed message_packs("message_pack", read_messages, {"\001a\007{\"a\":1}\001b\002{}"});

void read_facts(const std::string& input) { static_cast<void>(accepted(safeguard::Facts::decode(input)).encode()); }

const Listed stored_facts(
    "facts", read_facts,
    {safeguard::Facts{.run = {100, 2, 5, 1}, .columns = {{"a", 2}}, .groups = {{.run = {9, 1, 1, 0}}}}.encode()});

/// Every blob is the same one part.
struct OneBlob : store::Blobs {
  void read(store::BlobId /*blob*/, uint32_t /*first*/, uint32_t /*count*/, const Visit& visit) const override {
    visit(0, part);
  }
  void write(store::BlobId /*blob*/, uint32_t /*part*/, std::string_view bytes) override { part = bytes; }
  void flush() override {}

  std::string part;
};

template <class Manifest>
void read_manifest(const std::string& input) {
  OneBlob blob;
  blob.part = diff::compress(input).view();
  Manifest::load(blob, 1);
}

template <class Manifest>
Texts saved(const Manifest& manifest) {
  OneBlob blob;
  manifest.save(blob);
  return {std::string(diff::decompress(blob.part)->view())};
}

diff::Segment small_segment() {
  return {.columns = {"id"}, .pages = {{3, 30}}, .size = 3, .dead = Bitmap::range(0, 1), .ids = {{1, "a"}}};
}

const Listed baselines("baseline", read_manifest<diff::Baseline>,
                       saved(diff::Baseline{.segments = {small_segment()}, .cleared = {1}, .sensitive = {"id"}}));

const Listed change_sets("change_set", read_manifest<diff::ChangeSet>,
                         saved(diff::ChangeSet{.layout = {Schema({Column{"id"}}), {0}},
                                               .segments = {small_segment()},
                                               .fresh = Bitmap::range(1, 3)}));

}  // namespace
}  // namespace sluice::fuzz
