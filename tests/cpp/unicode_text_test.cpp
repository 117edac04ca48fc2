#include "table/cells/unicode_text.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

// Stored models depend on these results. They are those of ICU 72.

namespace gramian {
namespace {

TEST(UnicodeText, FoldingFollowsTheStandard) {
  EXPECT_EQ(fold("Stra\u00DFe \uFF21\u00A0\uFB01"), "strasse a fi");
  EXPECT_EQ(fold("E\u0301\u00ADT\u200D\u00C9"), "\u00E9t\u00E9");
  EXPECT_EQ(fold("\uFF76\uFF9E\u2122"), "\u30ACtm");
  EXPECT_EQ(fold("e\u2065\u0301\U000E0080"), "\u00E9");
}

TEST(UnicodeText, ComposingJoinsOnlyWhatBelongsTogether) {
  EXPECT_EQ(compose("E\u0301\uFB01\u2065"), "\u00C9\uFB01\u2065");
  EXPECT_EQ(compose("\u1100\u1161\u11A8"), "\uAC01");
  EXPECT_EQ(compose("\u1100\u1161\u11A7"), "\uAC00\u11A7");
}

TEST(UnicodeText, BytesThatAreNotUtf8Stay) {
  EXPECT_EQ(fold("A\xFF\u00C9\xE2\x82"), "a\xFF\u00E9\xE2\x82");
  EXPECT_THAT(words_of("x\xFFy"), testing::ElementsAre("x", "y"));
}

TEST(UnicodeText, ScriptsWithoutSpacesHaveAWordForEachCharacter) {
  EXPECT_THAT(words_of("\u6771\u4EAC\u3078\u30AB \uD55C\uAE00, 5\u20AC\U00020000"),
              testing::ElementsAre("\u6771", "\u4EAC", "\u3078", "\u30AB", "\uD55C\uAE00", "5",
                                   "\u20AC", "\U00020000"));
}

}  // namespace
}  // namespace gramian
