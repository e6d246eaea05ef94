#include "api/collecting.h"

#include "api/arguments.h"
#include "base/ascii.h"
#include "base/log.h"
#include "base/text.h"
#include "connectors/queue/payloads.h"
#include "formats/encoder.h"
#include "formats/readers.h"
#include "formats/view_reader.h"
#include "net/url.h"
#include "ops/answer.h"
#include "ops/json_objects.h"
#include "run/journal.h"

namespace sluice::api {
namespace {

std::string form_as_json(std::string_view body) {
  std::vector<std::string> members;
  for (const auto& [name, value] : net::parse_form(body))
    members.push_back(formats::json_string(name) + ":" + formats::json_string(value));
  return "{" + join(members, ",") + "}";
}

std::string csv_as_json(const std::string& body, const job::Job& job) {
  try {
    const auto source = formats::read_csv(std::make_unique<formats::ViewReader>(body, "body"),
                                          {.expected_columns = job.nodes[0].named_columns});
    std::vector<std::string> objects;
    while (const Piece piece = source->next())
      std::ranges::move(ops::json_objects(source->schema(), piece()), std::back_inserter(objects));
    return "[" + join(objects, ",") + "]";
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

/// curl calls every body a form unless it is told otherwise, so JSON is known by its start.
std::string body_as_json(const net::Request& request, const job::Job& job) {
  const std::string type = ascii_lower(net::value_of(request.headers, "content-type"));
  const std::string_view text = trim(request.body);
  if (text.empty())
    fail<UsageError>("the body is empty. Send a JSON object, an array of them, JSON Lines, CSV or a form.");
  if (type.starts_with("text/csv")) return csv_as_json(request.body, job);
  const bool is_form = type.starts_with("application/x-www-form-urlencoded") && text.front() != '{' &&
                       text.front() != '[' && text.find('=') != std::string_view::npos;
  return is_form ? form_as_json(text) : request.body;
}

}  // namespace

const job::Job& Collecting::job_of(const job::Catalog& catalog, const net::Request& request) {
  const auto found = catalog.jobs.find(request.parameters.at("job"));
  if (found == catalog.jobs.end() || !found->second.collector)
    net::refuse(404, "no job of this name takes records. One that does has kind = \"realtime\" and a `token`.");
  return found->second;
}

ops::Admission& Collecting::admission_of(const std::string& job) {
  const std::lock_guard lock(mutex_);
  return admissions_.try_emplace(job, backend_.store).first->second;
}

net::Response Collecting::handle(const net::Request& request) {
  const std::shared_ptr<const job::Catalog> catalog = backend_.catalog();
  const job::Job& job = job_of(*catalog, request);
  Arguments::of_query(request, {});
  if (!job.enabled) net::refuse(409, "the job has enabled = false.");
  try {
    const Turns::Turn turn = turns_.take();
    return take(job, request);
  } catch (const ops::Overloaded& error) {
    throw net::Refusal(429, error.what(), {{"Retry-After", "1"}});
  } catch (const ops::UnfitRecord& error) {
    throw net::Refusal(422, run::presentable(fmt::format("nothing was taken. {}", error.what())));
  }
}

net::Response Collecting::take(const job::Job& job, const net::Request& request) {
  ops::Admission& admission = admission_of(job.name);
  admission.check_room(job);
  const std::string json = body_as_json(request, job);
  const std::vector<store::NewTask> tasks = connectors::read_tasks(json, "body", {});
  ops::Answer answer;
  try {
    answer = ops::answer(job, tasks, tasks.size() == 1 && trim(json).front() != '[');
  } catch (const ops::UnfitRecord&) {
    throw;
  } catch (const Error& error) {
    log::write(log::Level::error, run::presentable(fmt::format("cannot reply: {}", error.what())), {.job = job.name});
    throw net::Refusal::for_now("nothing was taken, as the reply cannot be worked out. The worker's log says why.");
  }

  // A key that is used again for other records must not lose them.
  const std::string key = net::value_of(request.headers, "idempotency-key");
  const bool is_new = admission.admit(job, tasks, key.empty() ? "" : key + "\n" + request.body);
  if (!answer.content_type.empty())
    return {answer.body.empty() ? 204 : 200, answer.content_type, std::move(answer.body)};
  return {.status = 202,
          .body = fmt::format("{{\"job\":{},\"accepted\":{},\"repeated\":{}}}\n", formats::json_string(job.name),
                              tasks.size(), !is_new)};
}

}  // namespace sluice::api
