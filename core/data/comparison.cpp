#include "core/data/comparison.h"

#include "core/analysis/checked_run.h"

#include <algorithm>

namespace circlet {

ValueComparison compareOnSamples(const Model& a, const Model& b, const EntryPoint& entry,
                                 const DataChoice& data, CompareOptions options) {
    const Samples samples = openSamples(a, entry, data.path, data.options);
    options.samples = samples.stream();
    // A comparison takes them in the order of the subgraph, which a signature may not have.
    options.samples.inputs = [&](std::size_t index) {
        const std::vector<Array> given = samples.inputs(index);
        std::vector<Array> ordered;
        for (const TensorId id : a.subgraph(entry.subgraph).inputs) {
            if (const auto found = std::ranges::find(entry.inputs, id); found != entry.inputs.end()) {
                ordered.push_back(given[found - entry.inputs.begin()]);
            }
        }
        return ordered;
    };
    ValueComparison result = checkedComparison(a, b, options);
    const std::vector<std::string> notes = samples.notes();
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
    return result;
}

} // namespace circlet
