#include "connectors/http/extract_fixture.h"

namespace sluice::connectors {
namespace {

constexpr const char* by_offset = "style = 'offset', offset = 'offset', limit = 'limit', size = 10";
constexpr const char* by_offset_to_total = "style = 'offset', size = 10, total = '/total'";
constexpr const char* by_page = "style = 'page', limit = 'per_page', size = 10";
constexpr const char* by_token = "style = 'cursor', cursor = 'after', next = '/meta/next'";

TEST_F(HttpExtract, OffsetsGoOnFromWhereAPageEnded) {
  for (const size_t cap : {10, 7, 5}) {
    serve([&](const net::Request& got) { return with_total(test::page_of(all, got.query, cap)); });
    EXPECT_EQ(read_paged(by_offset_to_total), everyone());
    EXPECT_EQ(read_paged(by_offset), everyone());
  }
}

TEST_F(HttpExtract, PagesAreNumberedFromOneAndTheTotalMayBeAHeader) {
  serve([&](const net::Request& got) {
    return wrapped(slice((number(got, "page") - 1) * 10), "", {{"Content-Range", "0-9/25"}});
  });
  EXPECT_EQ(read_paged(by_page), everyone());
  EXPECT_EQ(read_paged("style = 'page', total = 'Content-Range'"), everyone());
}

TEST_F(HttpExtract, ScimCountsFromOneAndLeavesOutAnEmptyList) {
  const std::string keys =
      "records = '/Resources'\n"
      "paging = { style = 'offset', offset = 'startIndex', limit = 'count', size = 10, start = 1, total = "
      "'/totalResults' }";
  serve([&](const net::Request& got) {
    return reply(200, R"({"totalResults":25.0,"Resources":)" + slice(number(got, "startIndex") - 1) + "}");
  });
  EXPECT_EQ(read(keys), everyone());
  serve([](const net::Request&) { return reply(200, R"({"totalResults":0})"); });
  EXPECT_EQ(read(keys), test::Table());
}

TEST_F(HttpExtract, ATokenIsSentBackAsText) {
  serve([&](const net::Request& got) {
    const int at = number(got, "after") + (net::value_of(got.query, "after") == "/a+b&c=" ? 10 : 0);
    return wrapped(slice(at), fmt::format(R"(,"meta":{{"next":{}}})", at == 0    ? R"("/a+b&c=")"
                                                                      : at == 10 ? "20"
                                                                                 : "null"));
  });
  EXPECT_EQ(read_paged(by_token), everyone());
  EXPECT_FAILS(read_paged("style = 'cursor', next = '/misspelt'"), "`next` says that there are more records");
}

TEST_F(HttpExtract, LinksAreFollowedWithTheAgentsOwnQuery) {
  url += "/v1?key=k";
  for (const std::string& start :
       {service.url() + "/v1/people", std::string("/v1/people"), std::string("people"), std::string()}) {
    serve([&](const net::Request& got) {
      if (got.path != "/v1/people" || net::value_of(got.query, "key") != "k") return reply(404);
      const int at = number(got, "at");
      if (at == 20) return wrapped(slice(at), "", {{"Link", R"(<?at=10>; rel="prev"; title="a, rel=next")"}});
      const std::string next = fmt::format("{}?at={}&f=a,b", start, at + 10);
      return wrapped(slice(at), R"(,"url":")" + next + '"',
                     {{"Link", "<?at=0>; rel=first, <" + next + R"(>; REL="last Next")"}});
    });
    EXPECT_EQ(read_paged("style = 'link'"), everyone());
    EXPECT_EQ(read_paged("style = 'cursor', next = '/url'"), everyone());
  }
}

TEST_F(HttpExtract, ALinkElsewhereIsFollowedWithoutCredentials) {
  test::WebService other;
  url += "?key=tok-0";
  agent_keys = "auth = { type = 'bearer', token = 'tok-1' }\nheaders = { X-Key = 'tok-2' }";
  const auto link = [](const std::string& to) { return net::Fields{{"Link", "<" + to + ">; rel=next"}}; };
  const auto lead_to = [&](const std::string& to) {
    serve([&, to](const net::Request&) { return wrapped(slice(0), "", link(to)); });
  };
  lead_to(other.url() + "/?offset=10");
  other.answer([&](const net::Request& got) {
    const int at = number(got, "offset");
    return wrapped(slice(at), "", at == 10 ? link("?offset=20") : net::Fields());
  });
  EXPECT_EQ(read_paged("style = 'link'", "headers = { X-Own = 'tok-3' }\nbody = { key = 'tok-4' }"), everyone());
  for (const net::Request& seen : other.requests()) {
    EXPECT_LACKS(seen.body + net::value_of(seen.query, "key"), "tok-");
    for (const auto& header : seen.headers) EXPECT_LACKS(header.second, "tok-");
  }
  for (const net::Response& shy : {reply(401), reply(403), wrapped("[]")}) {
    other.answer([shy](const net::Request&) { return shy; });
    EXPECT_FAILS(read_paged("style = 'link'"), "gets no credentials");
  }

  other.take_lines();
  lead_to(other.url() + "/?key=tok-0");
  EXPECT_FAILS(read_paged("style = 'link'"), "repeats a secret");
  serve([&](const net::Request&) { return reply(302, "", {{"Location", other.url()}}); });
  EXPECT_FAILS(read_paged("style = 'link'"), "a redirect that is not followed");
  EXPECT_EQ(other.take_lines(), Lines());
}

TEST_F(HttpExtract, PagesMayBeAskedForInABody) {
  serve([&](const net::Request& got) {
    if (got.method != "POST" || net::value_of(got.headers, "content-type") != "application/json") return reply(405);
    const auto member = [&](const std::string& start) {
      const size_t at = got.body.find(start);
      return at == std::string::npos ? 0 : std::stoi(got.body.substr(at + start.size()));
    };
    const int at = member(R"("offset":)") + member(R"("after":")");
    return wrapped(slice(at, member(R"("limit":)")), at < 20 ? fmt::format(R"(,"end":"{}")", at + 10) : "");
  });
  const std::string body = "body = { job = '{{job}}' }";
  EXPECT_EQ(read_paged("style = 'offset', offset = '/offset', size = 10", body), everyone());
  EXPECT_EQ(read_paged("style = 'cursor', cursor = '/at/after', next = '/end', limit = '/limit', size = 10", body),
            everyone());
  EXPECT_EQ(service.requests().back().body, R"({"job":"people","limit":10,"at":{"after":"20"}})");
  EXPECT_FAILS(origin("body = 'a=b'"), "not valid JSON");
}

TEST_F(HttpExtract, ADownloadFollowsASignedAddressWithoutCredentials) {
  test::WebService other;
  other.answer([](const net::Request& got) { return reply(200, got.path == "/login" ? "<html>" : "id\n1\n"); });
  agent_keys = "auth = { type = 'bearer', token = 'tok-1' }\nheaders = { X-Key = 'tok-2' }";
  const auto redirect = [&](int status, const std::string& target) {
    serve([status, to = other.url() + target](const net::Request&) { return reply(status, "", {{"Location", to}}); });
  };
  redirect(302, "/file?signed=a");
  EXPECT_EQ(read("format = 'csv'\nheaders = { X-Own = 'tok-3' }"), (test::Table{{"1"}}));
  const net::Request seen = other.requests().at(0);
  EXPECT_EQ(seen.query.at("signed"), "a");
  for (const auto& header : seen.headers) EXPECT_LACKS(header.second, "tok-");
  redirect(302, "/login");
  EXPECT_FAILS(read("format = 'csv'\ntrust_reply = true"), "HTML page");
  redirect(301, "/file");
  EXPECT_FAILS(read("format = 'csv'"), "a redirect that is not followed");
}

TEST_F(HttpExtract, AServerMayHaveNoEmptyPage) {
  int gap = 0;
  for (const net::Response& none : {reply(404), reply(400), reply(200, R"({ "v": 1 })")}) {
    serve([&](const net::Request& got) {
      const int page = number(got, "page");
      return page > 3 || page == gap ? none : wrapped(slice((page - 1) * 10), R"(,"v":1)");
    });
    gap = 0;
    EXPECT_EQ(read_paged(by_page), everyone());
    gap = 2;
    EXPECT_FAILS(read_paged(by_page), "page 2: ");
  }
}

TEST_F(HttpExtract, AServerMayCapTheSizeOfNumberedPages) {
  serve(
      [&](const net::Request& got) { return wrapped(slice((number(got, "page") - 1) * number(got, "per_page"), 7)); });
  EXPECT_EQ(read_paged(by_page), everyone());
}

TEST_F(HttpExtract, AServerMayKnowOnlyTheOffsetsOfItsPages) {
  all.resize(20);
  serve([&](const net::Request& got) {
    const int offset = number(got, "offset");
    return offset >= 20 ? reply(500) : with_total(slice(offset / 10 * 10));
  });
  EXPECT_EQ(read_paged(by_offset_to_total).size(), 20);
}

TEST_F(HttpExtract, APageThatRepeatsFails) {
  serve([&](const net::Request&) { return wrapped(slice(0), R"(,"meta":{"next":"a"})"); });
  for (const char* paging : {by_offset, by_page, by_token}) EXPECT_FAILS(read_paged(paging), "page 2: it repeats");
  serve([&](const net::Request&) { return wrapped("[]", R"(,"meta":{"next":"a"})"); });
  EXPECT_FAILS(read_paged(by_token), "leads back to a page");
  serve([&](const net::Request& got) { return wrapped(slice((number(got, "page") - 1) * 9)); });
  EXPECT_FAILS(read_paged(by_page), "repeats a record of page");
}

TEST_F(HttpExtract, APageThatIsMissingOrShortFails) {
  serve([&](const net::Request& got) {
    return number(got, "offset") == 10 ? wrapped("[]") : wrapped(test::page_of(all, got.query));
  });
  EXPECT_FAILS(read_paged(by_offset), "page 2: it is empty, but records follow");
  for (const int length : {0, 9}) {
    serve([&](const net::Request& got) {
      return wrapped(slice((number(got, "page") - 1) * 10, number(got, "page") == 2 ? length : 10));
    });
    EXPECT_FAILS(read_paged(by_page), "missing");
  }
  serve([&](const net::Request&) { return wrapped(slice(0), "", {{"Link", "<?page=3>; rel=next"}}); });
  EXPECT_FAILS(read_paged("style = 'link'", "path = '/people?page=1'"), "leads past a page");
}

TEST_F(HttpExtract, TheCountMustMatchTheTotal) {
  serve([&](const net::Request&) { return with_total(slice(0, 20)); });
  EXPECT_FAILS(read_paged("style = 'link', total = '/total'"), "incomplete: the total is 25");
  EXPECT_FAILS(read_paged("style = 'link'"), "incomplete: the total is 25");
  EXPECT_FAILS(read_paged("style = 'link', total = '/sum'"), "no count at /sum");
  serve([&](const net::Request& got) { return wrapped(test::page_of(all, got.query), R"(,"total":10)"); });
  EXPECT_FAILS(read_paged(by_offset_to_total), "more records follow than the total");
  serve([&](const net::Request& got) {
    if (number(got, "offset") == 10) all.pop_back();
    return with_total(test::page_of(all, got.query));
  });
  EXPECT_FAILS(read_paged(by_offset_to_total), "the total went from 25 to 24");
}

TEST_F(HttpExtract, ARecordThatSlipsBetweenPagesFailsThoughTheTotalStays) {
  for (const char* paging : {by_offset_to_total, by_page}) {
    bool has_shifted = false;
    serve([&](const net::Request& got) {
      const int at = got.query.contains("page") ? (number(got, "page") - 1) * 10 : number(got, "offset");
      if (at == 10 && !std::exchange(has_shifted, true)) {
        all.push_back(all.front().insert(6, "10"));
        all.erase(all.begin());
      }
      return with_total(slice(at));
    });
    EXPECT_FAILS(read_paged(paging), "records moved");
  }
}

TEST_F(HttpExtract, AnEditThatMovesNothingIsNoShift) {
  serve([&](const net::Request& got) {
    if (number(got, "offset") == 10) all[9] = R"({"id":9,"name":"new"})";
    return with_total(test::page_of(all, got.query));
  });
  EXPECT_EQ(read_paged(by_offset_to_total), everyone());
  all[9] = R"({"id":9})";
  extract.expected_columns.clear();
  EXPECT_EQ(read_paged(by_offset_to_total), everyone());
}

TEST_F(HttpExtract, ABadSecondPageFailsAndShowsNoQuery) {
  for (const auto& [bad, fault] : std::vector<std::pair<net::Response, std::string>>{
           {reply(500, "Cannot GET /people?key=hush"), "HTTP 500"},
           {reply(404), "HTTP 404"},
           {reply(202, R"({"data":[]})"), "HTTP 202"},
           {reply(200, R"({"message":"try later"})"), "there is no \"data\""},
           {reply(200, R"({"data":null})"), "not an array"},
           {reply(200, R"({"data":[],"errors":["hush"]})"), "`errors` reports a failure"},
           {reply(200, "<!DOCTYPE html><title>Sign in</title>"), "HTML page"},
           {reply(200, R"({"data":[{"id":10},)"), "cut short"}}) {
    serve([&, &bad = bad](const net::Request& got) { return number(got, "offset") == 0 ? wrapped(slice(0)) : bad; });
    const std::string error = test::error_of([&] { read_paged(by_offset, "path = '/people?key=hush'"); });
    EXPECT_CONTAINS(error, "GET /people: page 2: ");
    EXPECT_CONTAINS(error, fault);
    EXPECT_LACKS(error, "hush");
  }
}

TEST_F(HttpExtract, AColumnOfALaterPageIsNullInTheEarlier) {
  all.back() = R"({"id":24,"late":1.10})";
  serve([&](const net::Request& got) { return with_total(test::page_of(all, got.query)); });
  const test::Table rows = read_paged(by_offset_to_total);
  EXPECT_EQ(rows.front(), (test::Row{"0", std::nullopt}));
  EXPECT_EQ(rows.back(), (test::Row{"24", "1.10"}));
}

TEST_F(HttpExtract, AStopEndsTheWaitForRetryAfter) {
  std::stop_source stop;
  extract.run.oversight.stop = stop.get_token();
  serve([&](const net::Request&) {
    stop.request_stop();
    return reply(429, "", {{"Retry-After", "500"}});
  });
  EXPECT_FAILS(read_paged(by_offset), "told to stop");
}

TEST_F(HttpExtract, FaultsInPagingAreFoundOffline) {
  EXPECT_FAILS(origin("paging = { style = 'cursor' }"), "needs `next`");
  EXPECT_FAILS(origin("paging = { style = 'link', offset = 'o' }"), "`paging.offset` does not apply");
  EXPECT_FAILS(origin("paging = { style = 'cursor', cursor = '/next' }"), "the name of a query parameter");
  EXPECT_FAILS(origin("path = 'a.csv'\npaging = { style = 'link' }"), "`paging` is for JSON");
  EXPECT_FAILS(origin("path = '/{{term}}'"), "term");
  EXPECT_FAILS(origin("cursor = 'changed'"), "needs {{cursor}}");
  EXPECT_EQ(service.take_lines(), Lines());
}

}  // namespace
}  // namespace sluice::connectors
