// libFuzzer's entry point. CIRCLET_FUZZ_TARGET names the parser.
#include "tests/fuzz/targets.h"

#include <cstdio>
#include <cstdlib>

namespace {

const circlet::test::FuzzTarget& chosenTarget() {
    const char* name = std::getenv("CIRCLET_FUZZ_TARGET");
    for (const circlet::test::FuzzTarget& target : circlet::test::fuzzTargets()) {
        if (name != nullptr && target.name == name) {
            return target;
        }
    }
    std::fputs("set CIRCLET_FUZZ_TARGET to a name from tests/fuzz/targets.cpp\n", stderr);
    std::exit(2);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const circlet::test::FuzzTarget& target = chosenTarget();
    target.feed({data, size});
    return 0;
}
