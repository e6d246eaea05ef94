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

TEST(Template, AValueCannotChooseTheFolder) {
  for (const char* text : {"out/{{v}}", "out/{{{v}}}", "out/{{&v}}"}) {
    EXPECT_EQ(path(text, "../a\\b%"), "out/..%2Fa%5Cb%25");
    EXPECT_EQ(path(text, ".."), "out/%2E%2E");
  }
  EXPECT_FAILS(path("{{v}}/x", ""), "without a name");
  EXPECT_FAILS(path("out/.{{v}}./x", ""), "without a name");
  EXPECT_EQ(path("../out/a{{v}}.csv", ""), "../out/a.csv");
}

}  // namespace
}  // namespace sluice::expr
