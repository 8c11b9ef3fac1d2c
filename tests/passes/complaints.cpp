#include "tests/passes/complaints.h"

#include "core/verify/verify.h"

namespace circlet::test {

std::string complaintAbout(const Model& model, const Optimization& result, OptimizeOptions options) {
    for (const PassStep& step : result.steps) {
        if (!step.kept()) {
            return std::string(step.pass->name) + ": " + step.failure;
        }
    }
    options.compare = false;
    // An operator that was left alone for its error may have lost that error by now.
    const bool curedAnError = blockingErrors(result.model).size() < blockingErrors(model).size();
    if (const Optimization again = optimize(result.model, options); !again.steps.empty() && !curedAnError) {
        return std::string(again.steps[0].pass->name) + " finds more in a second run";
    }
    return model.subgraphCount() == 0 || model.subgraph(0) == result.model.subgraph(0)
               ? ""
               : "the interface changed";
}

} // namespace circlet::test
