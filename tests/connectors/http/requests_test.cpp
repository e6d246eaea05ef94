#include <set>

#include "connectors/http/fixture.h"

namespace sluice::connectors {
namespace {

const std::string by_key = "insert.path = '/u'\nupdate.path = '/u/{{id}}'\ndelete.path = '/u/{{id}}'\n";
const std::string by_id = "id = '/id'\ninsert.path = '/u'\nupdate.path = '/u/{{_id}}'\ndelete.path = '/u/{{_id}}'\n";
const std::string ann = R"({"id":"1","name":"n"})";

TEST_F(HttpLoad, EachOperationHasItsUsualMethodAndBody) {
  url += "/v1/?key=k";
  open(by_key);
  for (const Op op : {Op::insert, Op::update, Op::remove}) EXPECT_EQ(send(op, people(1)), "a");
  EXPECT_EQ(header_values("content-type"), (Lines{"application/json", "application/json", ""}));
  EXPECT_EQ(service.requests()[2].query.at("key"), "k");
  EXPECT_EQ(service.take_lines(), (Lines{"POST /v1/u " + ann, "PUT /v1/u/1 " + ann, "DELETE /v1/u/1"}));
}

TEST_F(HttpLoad, AnUpdateThatIsAPutServesForInserts) {
  open("update = { method = 'PUT', path = '/u/{{id}}' }");
  EXPECT_EQ(send(Op::insert, people(1)), "a");
  EXPECT_EQ(service.take_lines(), Lines{"PUT /u/1 " + ann});
  EXPECT_FAILS(destination("update = { method = 'PATCH', path = '/u/{{id}}' }"), "`insert` is missing");
}

TEST_F(HttpLoad, AValueStaysWhereItLands) {
  open(
      R"(insert = { path = "/u/{{name}}?q={{id}}&f=a eq \"{{id}}\"", headers.X-Id = "{{_op}} {{job}}", body = '{"a":"<{{id}}>","b":{{id}}}' })");
  EXPECT_EQ(send(Op::insert, {{"\"&=#", "../a?b"}, {"2", ".."}, {"3", ""}, {"4", std::nullopt}}), "arrr");
  EXPECT_EQ(service.requests()[0].query, (net::Fields{{"q", "\"&=#"}, {"f", R"(a eq "\"&=#")"}}));
  EXPECT_EQ(header_values("x-id"), Lines{"insert people"});
  EXPECT_EQ(service.take_lines(), Lines{R"(POST /u/..%2Fa%3Fb {"a":"<\"&=#>","b":"\"&=#"})"});
  open("insert.headers.X-Id = '{{name}}'");
  send(Op::insert, {{"1", "a\r\nX-More: b"}});
  EXPECT_EQ(header_values("x-id"), Lines{"a X-More: b"});
}

TEST_F(HttpLoad, ATableBodyNestsAndKeepsTypes) {
  request.layout.schema[0].type = Type::integer;
  open(R"(insert.body = { n = "{{id}}", s = ["#{{id}} \"{{name}}\"", "{{name}}", 1.5], all = { r = "{{_record}}" } })");
  send(Op::insert, {{"7", std::nullopt}});
  EXPECT_EQ(service.requests()[0].body, R"({"n":7,"s":["#7 \"\"",null,1.5],"all":{"r":{"id":7,"name":null}}})");
}

TEST_F(HttpLoad, FormsAndXmlAreEscaped) {
  for (const char* keys : {"insert.format = 'form'", "insert = { format = 'form', body = { 'a b' = '&{{name}}' } }",
                           "insert = { headers.Content-Type = 'text/xml', body = '<a>{{name}}</a>' }"}) {
    open(keys);
    send(Op::insert, {{"1", "<&"}});
  }
  EXPECT_EQ(service.take_lines(),
            (Lines{"POST / id=1&name=%3C%26", "POST / a%20b=%26%3C%26", "POST / <a>&lt;&amp;</a>"}));
}

TEST_F(HttpLoad, MistakesAreFoundWithoutConnecting) {
  EXPECT_THROW((void)destination("insert.path = '/{{nme}}'"), UnknownColumn);
  EXPECT_FAILS(destination("path = '/u'"), "`insert = { path = ");
  EXPECT_FAILS(destination("insert.body = 'hello {{name}}'"), "not valid JSON");
  EXPECT_FAILS(destination("insert = {}\ndelete.path = '/u'"), "which record");
  EXPECT_FAILS(destination("batch = 5\ninsert.path = '/{{id}}'"), "applies to no request");
  EXPECT_FAILS(destination("batch = 5\nwrapper = { a = 1 }"), "where the records go");
  EXPECT_FAILS(destination("insert.headers = { 'a b' = 'c' }"), "cannot name a header");
  request.layout.key.clear();
  EXPECT_FAILS(destination(by_key), "only inserts");
  EXPECT_EQ(service.take_lines(), Lines{});
}

TEST_F(HttpLoad, AChangeWithNoRequestIsRejectedUnlessItIsIgnored) {
  open();
  EXPECT_EQ(send(Op::update, people(1)) + send(Op::remove, people(1)), "rr");
  open("update = 'ignore'");
  EXPECT_EQ(send(Op::update, people(1)), "a");
  EXPECT_TRUE(destination("delete = 'ignore'")->traits().ignores_deletes);
  EXPECT_EQ(service.take_lines(), Lines{});
}

TEST_F(HttpLoad, ARefusedBatchIsSplitToFindTheCulprit) {
  service.answer(
      [](const net::Request& got) { return reply(got.body.find("\"3\"") == std::string::npos ? 200 : 422, "no 3"); });
  open("batch = 4\nwrapper = { u = '{{_records}}' }\ninsert.body = '{{id}}'");
  EXPECT_EQ(send(Op::insert, people(5)), "aaraa");
  EXPECT_EQ(verdicts[0].reason, "HTTP 422: no 3");
  EXPECT_EQ(service.take_lines(),
            (Lines{R"(POST / {"u":["1","2","3","4"]})", R"(POST / {"u":["1","2"]})", R"(POST / {"u":["3","4"]})",
                   R"(POST / {"u":["3"]})", R"(POST / {"u":["4"]})", R"(POST / {"u":["5"]})"}));
}

TEST_F(HttpLoad, AReplyThatReportsAFailureIsNoAcceptance) {
  for (const char* body : {R"({"ok":false})", R"({"errors":[{"message":"no"}]})", R"({"status":"error"})"}) {
    service.answer([body](const net::Request&) { return reply(200, body); });
    open();
    EXPECT_EQ(send(Op::insert, people(1)), "u") << body;
  }
  open("insert.body = { status = 'error' }");
  EXPECT_EQ(send(Op::insert, people(1)), "a");
  service.answer([](const net::Request&) { return reply(200, R"({"errors":[],"user":{"ok":false}})"); });
  open();
  EXPECT_EQ(send(Op::insert, people(1)), "a");
}

TEST_F(HttpLoad, ExpectReadsEachRecordsResult) {
  service.answer([](const net::Request&) { return reply(207, R"([{"ok":true},{"ok":false},{}])"); });
  open("batch = 3\ninsert.expect = { '/*/ok' = true }");
  EXPECT_EQ(send(Op::insert, people(3)), "aru");
  open("batch = 3");
  EXPECT_EQ(send(Op::insert, people(3)), "uuu");
}

TEST_F(HttpLoad, IdsComeFromTheReplyAndAddressLaterChanges) {
  service.answer([](const net::Request& got) {
    return reply(201, got.body.starts_with('[') ? R"([{"id":"x"},{"id":9007199254740993}])" : "",
                 {{"Location", "/u/a%2Fb"}});
  });
  open(by_id + "batch = 2");
  EXPECT_EQ(send(Op::insert, people(2)), "aa");
  EXPECT_EQ(verdicts.at(1).id, "9007199254740993");
  EXPECT_EQ(send(Op::remove, people(2), false, {"x/y", ""}), "ar");
  EXPECT_EQ(service.take_lines().back(), "DELETE /u/x%2Fy");
  open("id = 'Location'");
  send(Op::insert, people(1));
  EXPECT_EQ(verdicts.at(0).id, "a/b");
}

TEST_F(HttpLoad, AReplyWithNoIdEndsTheLoad) {
  open(by_id);
  EXPECT_EQ(send(Op::insert, people(3)), "arr");
  EXPECT_FAILS(sink->commit(), "no id at /id");
}

TEST_F(HttpLoad, OnlyAChangeInDoubtFallsBackOnTheOtherRequest) {
  open(by_key);
  service.answer([](const net::Request& got) { return reply(got.method == "POST" ? 409 : 200); });
  EXPECT_EQ(send(Op::insert, people(1)), "r");
  EXPECT_EQ(send(Op::insert, people(1), true), "a");
  EXPECT_EQ(service.take_lines().back(), "PUT /u/1 " + ann);
  service.answer([](const net::Request& got) { return reply(got.method == "PUT" ? 404 : 200); });
  EXPECT_EQ(send(Op::update, people(1)), "r");
  EXPECT_EQ(send(Op::update, people(1), true), "a");
  service.answer([](const net::Request& got) { return reply(got.method == "PUT" ? 404 : 409); });
  EXPECT_EQ(send(Op::update, people(1), true), "r");
}

TEST_F(HttpLoad, FindRecoversALostIdUnlessSeveralMatch) {
  service.answer([](const net::Request& got) {
    const Lines found{"[]", R"([{"id":"x"}])", R"([{"id":"x"},{"id":"y"}])"};
    return reply(200, got.method == "GET" ? found.at(std::stoi(got.query.at("n")) - 1) : R"({"id":"new"})");
  });
  open(by_id + "find = { path = '/u?n={{id}}', id = '/*/id' }");
  EXPECT_EQ(send(Op::insert, people(3), true), "aar");
  EXPECT_EQ(verdicts[0].id + verdicts[1].id, "newx");
  EXPECT_EQ(service.take_lines(),
            (Lines{"GET /u", "POST /u " + ann, "GET /u", R"(PUT /u/x {"id":"2","name":"n"})", "GET /u"}));
}

TEST_F(HttpLoad, DeletesThatAllFindNothingAreNotBelieved) {
  service.answer([](const net::Request& got) { return reply(got.path == "/u/6" ? 204 : 404); });
  for (const auto& [count, outcome] : {std::pair{2, "aa"}, {5, "rrrrr"}, {6, "aaaaaa"}}) {
    open(by_key);
    EXPECT_EQ(send(Op::remove, people(count)), outcome);
  }
  open(by_key + "if_missing = 'accept'");
  EXPECT_EQ(send(Op::remove, people(5)), "aaaaa");
}

TEST_F(HttpLoad, IdempotencyKeysDifferForTwinsAndRepeatOnAnotherAttempt) {
  request.layout.key.clear();
  request.identify = [](uint32_t) { return "task-1"; };
  for (const char* run : {"1-a", "2-b"}) {
    request.run.id = run;
    open();
    send(Op::insert, {{"1", "n"}, {"1", "n"}});
    send(Op::insert, {{"1", "n"}});
  }
  const Lines keys = header_values("idempotency-key");
  EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), 3U);
  EXPECT_EQ(Lines(keys.begin(), keys.begin() + 3), Lines(keys.begin() + 3, keys.end()));
}

TEST_F(HttpLoad, BytesGoAsOneBody) {
  request.layout = {Schema::bytes(), {}};
  open("insert = { method = 'PUT', path = '/{{job}}' }");
  send(Op::insert, {{"ab"}, {"\xff"}});
  send(Op::insert, {{"c"}});
  sink->commit();
  EXPECT_EQ(header_values("content-type"), Lines{"application/octet-stream"});
  EXPECT_EQ(service.take_lines(), Lines{"PUT /people ab\xff"
                                        "c"});
}

TEST_F(HttpLoad, PlaceHoldsNoSecret) {
  url += "/hooks/s3cret?key=k3y";
  const std::string place = destination("insert.path = '/u?t=t0ken'")->place();
  for (const char* secret : {"s3cret", "k3y", "t0ken"}) EXPECT_LACKS(place, secret);
  EXPECT_NE(place, destination("insert.path = '/v'")->place());
}

}  // namespace
}  // namespace sluice::connectors
