#include "expr/template.h"

#include "support/expect.h"

namespace sluice::expr {
namespace {

std::string path(const std::string& text, const std::string& value) {
  return Template(text).render({{"v", value}}, Escape::path);
}

TEST(Template, FillsNamesAndSections) {
  const Template text("{{a.b}} {{#a.b}}yes{{/a.b}}{{#empty}}no{{/empty}}{{^empty}}!{{/empty}}{{! note }}");
  EXPECT_EQ(text.render({{"a.b", "<&/>"}, {"empty", ""}}, Escape::none), "<&/> yes!");
  EXPECT_EQ(Template().render({}, Escape::none), "");
}

TEST(Template, ALineOfSectionTagsLeavesNoBlankLine) {
  const Template text("a\n  {{#v}}\r\n{{v}}\n\n{{/v}}\n{{! note }}\n{{^v}}none{{/v}} b\n");
  EXPECT_EQ(text.render({{"v", "x"}}, Escape::none), "a\nx\n\n b\n");
  EXPECT_EQ(text.render({{"v", ""}}, Escape::none), "a\nnone b\n");
}

TEST(Template, RefusesMalformedText) {
  EXPECT_FAILS(Template("{{run"), "malformed");
  EXPECT_FAILS(Template("{{#run}}"), "malformed");
  EXPECT_FAILS(Template("{{}}"), "no name");
  EXPECT_FAILS(Template("{{> other}}"), "cannot include");
}

TEST(Template, AnUnknownNameIsAnErrorEvenInAHiddenSection) {
  EXPECT_FAILS(Template("{{^load}}{{lod}}{{/load}}").check_names({{"load", "x"}}), "Did you mean \"load\"?");
  EXPECT_FAILS(Template("{{other}}").render({{"load", "x"}}, Escape::none), "unknown name");
}

TEST(Template, SectionsCannotExhaustTheStack) {
  std::string text;
  for (int count = 0; count < 100'000; ++count) text += "{{#a}}";
  EXPECT_FAILS(Template{text}, "more than 2,000 sections");
}

TEST(Template, AValueCannotChooseTheFolder) {
  for (const char* text : {"out/{{v}}", "out/{{{v}}}", "out/{{&v}}"}) {
    EXPECT_EQ(path(text, "../a\\b%"), "out/..%2Fa%5Cb%25");
    EXPECT_EQ(path(text, ".."), "out/%2E%2E");
  }
  EXPECT_FAILS(path("{{v}}/x", ""), "without a name");
  EXPECT_FAILS(path("out/.{{v}}./x", ""), "without a name");
  EXPECT_EQ(path("../out/a{{v}}.csv", ""), "../out/a.csv");
}

TEST(Template, AValueStaysTextWhereItLands) {
  const auto escaped = [](Escape escape) {
    return Template("{{{v}}}").render({{"v", "<a&'\"\\/ é\r\n\x01."}}, escape);
  };
  EXPECT_EQ(escaped(Escape::url), "%3Ca%26%27%22%5C%2F%20%C3%A9%0D%0A%01.");
  EXPECT_EQ(escaped(Escape::html), "&lt;a&amp;&#39;&quot;\\/ é&#13;&#10;\uFFFD.");
  EXPECT_EQ(escaped(Escape::header), "<a&'\"\\/ é .");
  EXPECT_EQ(escaped(Escape::json), R"(<a&'\"\\/ é\u000d\u000a\u0001.)");
}

}  // namespace
}  // namespace sluice::expr
