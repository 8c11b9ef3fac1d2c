#include "core/analysis/timed_run.h"

#include <algorithm>

namespace circlet {

TimedRun timedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                  std::int64_t repeats, const RunOptions& options) {
    Interpreter interpreter(model, entry, options);
    interpreter.run(inputs);
    TimedRun timed;
    std::vector<double> seconds;
    while (std::ssize(seconds) < repeats) {
        interpreter.resetVariables();
        RunResult result = interpreter.run(inputs);
        seconds.push_back(result.seconds);
        if (seconds.size() == 1 || result.seconds < timed.fastest.seconds) {
            timed.fastest = std::move(result);
        }
    }
    std::ranges::sort(seconds);
    timed.medianSeconds = (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2;
    return timed;
}

} // namespace circlet
