#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

namespace sluice::test {

/// The message of the Error that `action` throws, or "(no error)".
std::string error_of(const std::function<void()>& action);

::testing::AssertionResult contains(std::string_view text, std::string_view part);

}  // namespace sluice::test

#define EXPECT_CONTAINS(text, part) EXPECT_TRUE(::sluice::test::contains(text, part))
#define EXPECT_LACKS(text, part) EXPECT_FALSE(::sluice::test::contains(text, part))
#define EXPECT_FAILS(statement, part) EXPECT_CONTAINS(::sluice::test::error_of([&] { (void)(statement); }), part)
