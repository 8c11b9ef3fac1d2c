#include "tests/bench/measure.h"

#include <fstream>
#include <string>

namespace circlet::test {
namespace {

double statusMebibytes(std::string_view key) {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != key) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes / 1024;
}

} // namespace

double privateMebibytes() {
    return statusMebibytes("RssAnon:");
}

double peakMebibytes() {
    return statusMebibytes("VmHWM:");
}

void forgetPeakMemory() {
    std::ofstream("/proc/self/clear_refs") << "5";
}

} // namespace circlet::test
