#include "tests/support/comma_locale.h"

#include "core/base/error.h"
#include "tests/support/process.h"

#include <QLocale>

#include <clocale>
#include <cstdlib>

namespace circlet::test {

CommaLocale::CommaLocale() : previous_(std::setlocale(LC_ALL, nullptr)) {
    const char* const name = "de_DE.UTF-8";
    const Outcome compiling = runProgram("localedef", {"-i", "de_DE", "-f", "UTF-8", compiled_.path(name)});
    setenv("LOCPATH", compiled_.path().c_str(), 1);
    setenv("LC_ALL", name, 1);
    if (std::setlocale(LC_ALL, "") == nullptr || *std::localeconv()->decimal_point != ',') {
        fail("the locale {} cannot be made: {}", name, compiling.messages);
    }
    QLocale::setDefault(QLocale(QLocale::German));
}

CommaLocale::~CommaLocale() {
    unsetenv("LOCPATH");
    unsetenv("LC_ALL");
    std::setlocale(LC_ALL, previous_.c_str());
    QLocale::setDefault(QLocale::system());
}

} // namespace circlet::test
