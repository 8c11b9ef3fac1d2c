#pragma once

#include "core/base/error.h"

#include <QTest>

#include <string>

namespace circlet::test {

/// The message of the `Error` that `action` throws; empty if it throws none.
template <class Action>
std::string errorOf(Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

} // namespace circlet::test

#define VERIFY_CONTAINS(text, part)                                                                          \
    do {                                                                                                     \
        const auto checkedText = std::string(text);                                                          \
        QVERIFY2(checkedText.find(part) != std::string::npos, ("found: " + checkedText).c_str());            \
    } while (false)

/// The expression must throw an `Error` whose message contains `part`.
#define VERIFY_FAILS(expression, part)                                                                       \
    VERIFY_CONTAINS(circlet::test::errorOf([&] { (void)(expression); }), part)

template <>
inline char* QTest::toString(const std::string& text) {
    return qstrdup(text.c_str());
}
