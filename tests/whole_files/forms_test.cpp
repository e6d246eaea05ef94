#include <gtest/gtest.h>

#include "connectors/files/checksum.h"
#include "connectors/files/trailer.h"
#include "support/expect.h"
#include "support/text_bytes.h"

namespace sluice::connectors {
namespace {

TEST(Checksums, AreFoundAsEachToolWritesThem) {
  const std::string own = "0123456789abcdef0123456789abcdef";
  const std::string upper = "0123456789ABCDEF0123456789ABCDEF";
  const std::string other(32, 'f');
  std::string utf16 = "\xFF\xFE";
  for (const char letter : upper + "\r\n") utf16 += {letter, '\0'};
  for (const std::string& text : {
           own,
           utf16,
           own + "  renamed.csv\n",
           other + "  data.csv\n" + other + "  a.csv.gz\n" + own + " *./a.csv\n",
           other + "  old/a.csv\n" + own + "  in/a.csv\n",
           "MD5 (" + other + ".csv) = " + other + "\nMD5(a.csv)= " + own + "\n",
           "\r\nAlgorithm  Hash  Path\r\n---------  ----  ----\r\nMD5   " + upper + "   C:\\Exp...\r\n\r\n",
           "Hash      : " + other + "\r\nPath      : C:\\b.csv\r\n\r\nHash      : " + upper +
               "\r\nPath      : C:\\a.csv\r\n",
           "MD5 hash of b.csv:\r\n" + other + "\r\nMD5 hash of a.csv:\r\n" + own + "\r\nCertUtil: -hashfile done\r\n",
           std::string("MD5 hash of file a.csv:\r\n01 23 45 67 89 ab cd ef 01 23 45 67 89 ab cd ef\r\n"),
       }) {
    EXPECT_EQ(find_checksum(test::file_of(text), "in/a.csv"), own) << text;
  }
  EXPECT_FAILS(find_checksum(test::file_of(own.substr(1)), "a.csv"), "holds no MD5");
  EXPECT_FAILS(find_checksum(test::file_of(own + "  b\n" + other + "  c\n"), "a.csv"), "none for a.csv");
  EXPECT_FAILS(find_checksum(test::file_of(std::string(5 << 20, 'a')), "a.csv"), "the limit");
}

TEST(Trailers, GiveTheNumberInTheirPlace) {
  EXPECT_EQ(Trailer("TRAILER,{{count}}").number_in("TRAILER,120,,,"), 120U);
  EXPECT_EQ(Trailer("TRAILER,{{count}}").number_in(R"("TRAILER","120")"), 120U);
  EXPECT_EQ(Trailer("EOF").number_in("EOF: 120 rows on 20270108"), 120U);
  EXPECT_EQ(Trailer("9{{count}}????").number_in("90001205555"), 120U);
  EXPECT_EQ(Trailer("T|*|{{count}}").number_in("T|20270108|120"), 120U);
  EXPECT_EQ(Trailer(R"({"rows":{{count}}})").number_in(R"({"rows":120})"), 120U);
  EXPECT_EQ(Trailer("TRAILER,{{count}}").number_in("TRAILER,120,Ann"), std::nullopt);
  EXPECT_EQ(Trailer("TRAILER,{{count}}").number_in("TRAILER,"), std::nullopt);
}

}  // namespace
}  // namespace sluice::connectors
