#pragma once

#include "tests/support/scratch.h"

namespace circlet::test {

/// While it lives, this program and those that it starts use German, which writes 0.5 as 0,5.
class CommaLocale {
public:
    CommaLocale();
    ~CommaLocale();
    CommaLocale(const CommaLocale&) = delete;
    CommaLocale& operator=(const CommaLocale&) = delete;

private:
    Scratch compiled_;
    std::string previous_;
};

} // namespace circlet::test
