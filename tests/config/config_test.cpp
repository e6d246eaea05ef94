#include <filesystem>

#include "config/folder.h"
#include "config/reference.h"
#include "support/expect.h"
#include "support/temp_folder.h"

namespace sluice::config {
namespace {

class ConfigFolder : public ::testing::Test {
 protected:
  Node read(const std::string& environment = "") {
    Context context{.folder = folder.path()};
    Node root = read_folder(context, environment);
    context.problems.throw_if_any();
    return root;
  }

  test::TempFolder folder;
};

TEST_F(ConfigFolder, MergesFilesAndKeepsTheWrittenOrder) {
  folder.write("a.toml", "\xEF\xBB\xBF[t]\r\nz = 1\r\nb = 2\r\n");
  folder.write("deeper/b.toml", "[t]\nc = 3");
  const Node root = read();
  const std::vector<Node>& entries = root.find("t")->children;
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[0].key + entries[1].key + entries[2].key, "zbc");
  EXPECT_EQ(entries[1].location.text(), folder / "a.toml:3");
}

TEST_F(ConfigFolder, NoFileIsPassedOverForHowWindowsNamedIt) {
  folder.write("a.TOML", "x = 1");
  folder.write("notes.txt", "not TOML");
  folder.write("env/prod.toml.txt", "x = 2");
  EXPECT_EQ(read().find("x")->text, "1");
  EXPECT_FAILS(read("prod"), "Rename it to \"prod.toml\"");
  folder.write("b.toml.txt", "y = 1");
  EXPECT_FAILS(read(), "b.toml.txt: only *.toml files are read. Rename it to \"b.toml\"");
}

TEST_F(ConfigFolder, ReadsAMountedConfigMapOnce) {
  folder.write("..2027_01_02/a.toml", "x = 1");
  std::filesystem::create_directory_symlink("..2027_01_02", folder / "..data");
  std::filesystem::create_symlink("..data/a.toml", folder / "a.toml");
  EXPECT_EQ(read().find("x")->text, "1");
}

TEST_F(ConfigFolder, KeyDefinedTwiceNamesBothPlaces) {
  folder.write("a.toml", "[t]\nx = 1");
  folder.write("b.toml", "\n[t]\nx = 1");
  EXPECT_FAILS(read(), "b.toml:3: `t.x` is already defined at " + folder / "a.toml:2");
}

TEST_F(ConfigFolder, EnvironmentOverridesOnlyWhenNamed) {
  folder.write("a.toml", "[t]\nx = 1\ny = 2");
  folder.write("env/prod.toml", "[t]\nx = 'high'");
  EXPECT_EQ(read().find("t")->find("x")->text, "1");
  EXPECT_EQ(read("prod").find("t")->find("x")->text, "high");
  EXPECT_EQ(read("prod").find("t")->find("y")->text, "2");
  EXPECT_FAILS(read("prd"), "Did you mean \"prod\"?");
}

TEST_F(ConfigFolder, NamesWhatIsWrongWithAFile) {
  EXPECT_FAILS(read(), "sluice init");
  folder.write("a.toml", "x = 1\ny = \n");
  folder.write("b.toml", "\xFF\xFEx");
  EXPECT_FAILS(read(), "a.toml:2: ");
  for (const std::string value : {"sis", "files", "10%", "\u201Csis\u201D"}) {
    folder.write("c.toml", "z = " + value);
    EXPECT_FAILS(read(), "straight quotes") << value;
  }
  folder.write("c.toml", R"(z = "C:\data")");
  EXPECT_FAILS(read(), "single quotes");
  for (const auto& [toml, advice] :
       std::vector<std::pair<std::string, std::string>>{{R"(z = "C:\Users")", "single quotes"},
                                                        {"z = nightly", "straight quotes"},
                                                        {"z = 15m", "straight quotes"},
                                                        {"z = 0 2 * * *", "straight quotes"},
                                                        {"z = \"a\ny = 1", "closing quote"},
                                                        {"z = { a = 1,\n b = 2 }", "on one line"},
                                                        {"z = { a = 1,\r\n b = 2 }", "on one line"},
                                                        {"z = { a = 1\n}", "on one line"},
                                                        {"z = 'Zo\xEB'\n", "Save the file"},
                                                        {"[z]\n[z]", "only once"}}) {
    folder.write("c.toml", toml);
    EXPECT_FAILS(read(), advice) << toml;
  }
  EXPECT_FAILS(read(), "b.toml:1: the file is UTF-16");
}

TEST(ConfigText, DottedKeysCannotExhaustTheStack) {
  Problems problems;
  std::string key;
  for (int count = 0; count < 200'000; ++count) key += "'='.";
  EXPECT_FAILS(parse(key + "a = 1", "a.toml", problems), "nested more than 32 deep");
  const std::string dots(100, '.');
  const std::string toml = fmt::format("a = \"\\\"{0}\" # {0}\nb = '''\n'{0}''''\nc = ['\\', '{0}']", dots);
  EXPECT_EQ(parse(toml, "a.toml", problems).children.size(), 3);
}

TEST_F(ConfigFolder, ReferencesAreReadWhenUsed) {
  const Text text("${SLUICE_TEST_USER}:${file:password}/$${kept}", folder.path(), "a.toml:4");
  EXPECT_FAILS(text.resolve(), "SLUICE_TEST_USER is not set (needed by a.toml:4)");
  setenv("SLUICE_TEST_USER", "${ann}", 1);
  folder.write("password", "open sesame\r\n");
  EXPECT_EQ(text.resolve(), "${ann}:open sesame/${kept}");
  EXPECT_FAILS(Text("${not closed"), "${NAME}");
}

TEST(Reference, PathsInsideTheConfigFolderAreNamedFromIt) {
  const auto portable = [](const std::string& written, const std::string& folder) {
    const Text text(written, folder);
    return text.portable(text.resolve_path());
  };
  EXPECT_EQ(portable("./data/../lms.db", "/one/checkout"), "lms.db");
  EXPECT_EQ(portable("/one/checkout/lms.db", "/one/checkout/"), "lms.db");
  EXPECT_EQ(portable("../lms.db", "config"), "../lms.db");
  EXPECT_EQ(portable("/srv/lms.db", "/one/checkout"), "/srv/lms.db");
}

}  // namespace
}  // namespace sluice::config
