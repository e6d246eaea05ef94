#include "installation.h"

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "zone/agents.h"
#include "zone/packets.h"
#include "zone/queue.h"
#include "zone/set_aside.h"

namespace sluice::test {
namespace {

std::string signed_in_as(const std::string& agent) { return "Authorization: Bearer " + token_of(agent) + "\r\n"; }

std::unique_ptr<sql::Connection> store_of(const Project& project) {
  return sql::open_sqlite(project.folder / ".sluice/state.db", {});
}

}  // namespace

std::string token_of(const std::string& agent) { return agent + "-0123456789abcdef"; }

std::string subscriber(const std::string& name) {
  return fmt::format("[agents.{}]\ntype = 'subscriber'\ntoken = '{}'\n", name, token_of(name));
}

std::string insertion(int number, const std::string& topic) {
  return fmt::format(R"({{"id":"m{0}","topic":"{1}","op":"insert","key":{{"id":"{0}"}},"before":null,)"
                     R"("after":{{"id":"{0}","name":"name{0}"}}}})",
                     number, topic);
}

std::string insertions(int first, int end) {
  Texts messages;
  for (int number = first; number < end; ++number) messages.push_back(insertion(number));
  return R"({"messages":[)" + join(messages, ",") + "]}";
}

Texts numbers(int first, int end) {
  Texts texts;
  for (int number = first; number < end; ++number) texts.push_back(std::to_string(number));
  return texts;
}

Texts each_in(const std::string& packet, const std::string& pointer) {
  const nlohmann::json::json_pointer place(pointer);
  Texts values;
  for (const zone::Incoming& message : zone::decode_packet(packet).messages) {
    const auto value = nlohmann::json::parse(message.text).value(place, nlohmann::json());
    values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  return values;
}

Installation::~Installation() {
  if (worker_ != 0 && ::testing::Test::HasFailure()) std::cout << "--- worker\n" << log();
  stop(SIGKILL);
}

int Installation::stop(int signal) {
  if (worker_ == 0) return 0;
  kill(worker_, signal);
  return wait(std::exchange(worker_, 0)).exit;
}

void Installation::serve(const std::string& toml) {
  EXPECT_EQ(stop(SIGTERM), 0);
  configure(toml + "\n" + subscriber("sis") + "publish = ['people']\n");
  if (const Ended checked = sluice("validate"); checked.exit != 0) fail("the config is bad: {}", checked.all());
  last_worker_ = worker_ = start("worker --listen " + (url_.empty() ? "0" : url_.substr(url_.rfind(':') + 1)));
  if (!comes_true([&] { return log().find(" serves ") != std::string::npos; })) fail("no worker started: {}", log());
  const std::string text = log();
  const size_t at = text.find("http", text.find("listening on"));
  url_ = text.substr(at, text.find('"', at) - at);
}

HttpReply Installation::get(const std::string& agent, const std::string& target, const std::string& headers) const {
  return HttpClient(url_).get("/v1/agents/" + agent + "/" + target, signed_in_as(agent) + headers);
}

HttpReply Installation::post(const std::string& agent, const std::string& target, const std::string& body,
                             const std::string& headers) const {
  return HttpClient(url_).post("/v1/agents/" + agent + "/" + target, body, signed_in_as(agent) + headers);
}

void Installation::publish(int first, int end) const {
  const HttpReply reply = post("sis", "messages", insertions(first, end));
  EXPECT_EQ(reply.status, 200) << reply.body;
}

Texts Installation::set_aside(const std::string& agent) const {
  Texts keys;
  for (const zone::SetAside& one : zone::list_set_aside(*store_of(*this), agent, 1000))
    keys.push_back(each_in(R"({"messages":[)" + one.text + "]}").at(0));
  return keys;
}

uint64_t Installation::queued(const std::string& agent) const {
  return zone::backlog_of(*store_of(*this), agent).queued;
}

std::string Installation::failure(const std::string& agent) const {
  return zone::find_agent(*store_of(*this), agent).failure;
}

Endpoint::Endpoint() {
  service_.answer([this](const net::Request& request) {
    const Texts keys = each_in(request.body);
    std::unique_lock lock(mutex_);
    const Judge judge = judge_;
    lock.unlock();
    net::Response response = judge(keys);
    lock.lock();
    if (response.status / 100 == 2) accepted_.insert(accepted_.end(), keys.begin(), keys.end());
    return response;
  });
}

void Endpoint::judge(Judge judge) {
  const std::lock_guard lock(mutex_);
  judge_ = std::move(judge);
}

Texts Endpoint::accepted() const {
  const std::lock_guard lock(mutex_);
  return accepted_;
}

bool Endpoint::comes_to(const Texts& keys) const {
  comes_true([&] { return accepted().size() >= keys.size(); });
  EXPECT_EQ(accepted(), keys);
  return accepted() == keys;
}

std::string Endpoint::agent(const std::string& name) const {
  return subscriber(name) + fmt::format(
                                "mode = 'push'\nurl = '{}/in'\nsubscribe = ['people']\n"
                                "backoff = '20ms'\nmax_backoff = '100ms'\n",
                                service_.url());
}

}  // namespace sluice::test
