#include "base/limits.h"
#include "connectors/http/idempotency.h"
#include "connectors/http/reply_reading.h"
#include "connectors/http/requests.h"
#include "connectors/http/sinks.h"
#include "net/http_client.h"

namespace sluice::connectors::http {
namespace {

constexpr size_t most_mebibytes = 256;

class BytesSink final : public Sink {
 public:
  BytesSink(std::shared_ptr<net::Remote> remote, const LoadSettings& settings, const LoadRequest& request)
      : load_(request),
        idempotency_header_(settings.idempotency_header),
        form_(*Requests(settings, request, &remote->settings).form(Verb::insert)),
        url_(remote->url()),
        part_(form_.render(Batch(1), 0)),
        client_(std::move(remote), request.run.oversight.stop, request.check_lease) {
    client_.sign_in();
  }

  Delivery upsert(const Changes& changes) override {
    return [this, &pieces = changes.after] {
      if (part_.body.empty() && !pieces.lines.empty()) first_line_ = pieces.lines[0];
      for (const Value piece : pieces.column(0)) {
        if (part_.body.size() + piece.size > most_mebibytes * limits::mebibyte)
          fail("the content is longer than {} MiB, the most that goes in one request", most_mebibytes);
        part_.body += piece.view();
      }
      return std::vector<Verdict>();
    };
  }

  Delivery remove(const Changes& /*changes*/) override { fail("bytes cannot be deleted"); }

  void commit() override {
    if (part_.body.empty()) return;
    net::ClientRequest request = form_.assemble(url_, std::array{&std::as_const(part_)});
    std::string().swap(part_.body);
    add_idempotency_key(request, idempotency_header_, fingerprint(load_, first_line_, ""));
    const net::ClientReply reply = client_.send(std::move(request));
    const std::string reason =
        reply.is_success() ? judge_success(form_.settings(), {}, reply, 1)[0].reason : reply.summary();
    if (reason.empty()) return;
    fail("{} has not accepted the content: {}{}", url_.origin(), reason,
         load_.layout.schema[0].sensitive ? "" : words_of(reply));
  }

 private:
  const LoadRequest load_;
  const std::string idempotency_header_;
  const RequestForm form_;
  const net::ServerUrl url_;
  Part part_;
  uint32_t first_line_ = 0;
  net::HttpClient client_;
};

}  // namespace

std::unique_ptr<Sink> open_bytes_sink(std::shared_ptr<net::Remote> remote, const LoadSettings& settings,
                                      const LoadRequest& request) {
  return std::make_unique<BytesSink>(std::move(remote), settings, request);
}

}  // namespace sluice::connectors::http
