// Looks for NaN and infinities in the weights.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"
#include "core/verify/verify.h"

#include <cmath>

namespace circlet {
namespace {

struct NonFinite {
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    std::int64_t first = -1;

    template <class Values>
    void count(const Values& values, std::int64_t offset) {
        for (std::size_t index = 0; index < values.size(); ++index) {
            if (!std::isfinite(values[index])) {
                ++(std::isnan(values[index]) ? nans : infinities);
                first = first < 0 ? offset + std::int64_t(index) : first;
            }
        }
    }
};

/// In pieces, so that memory stays small and a cancellation is soon heard.
NonFinite scanConstant(const Model& model, TensorId id, const Progress& progress) {
    const Tensor& tensor = model.tensor(id);
    const std::int64_t size = elementCount(tensor.shape).value_or(0);
    const std::int64_t piece = tensor.sparsity ? size : std::int64_t{1} << 20;
    NonFinite found;
    for (std::int64_t offset = 0; offset < size; offset += piece) {
        progress.checkCancelled();
        const Array values = readConstantRange(model, id, offset, std::min(piece, size - offset));
        if (values.type() == TensorType::FLOAT32) {
            found.count(values.values<float>(), offset);
        } else {
            found.count(values.toDoubles(), offset);
        }
    }
    return found;
}

void reportNonFinite(const Model& model, TensorId id, const NonFinite& found, verifier::Problems& problems) {
    std::vector<std::string> parts;
    if (found.nans > 0) {
        parts.push_back(counted(found.nans, "NaN"));
    }
    if (found.infinities > 0) {
        parts.push_back(counted(found.infinities, "infinity", "infinities"));
    }
    const std::string what = joined(parts, " and ");
    Diagnostic& diagnostic = problems.warning(
        Code::NON_FINITE_WEIGHTS, verifier::placeOf(model, id, "values"),
        "{} holds {}, the first at element {}", verifier::labelOf(model, id), what, found.first);
    verifier::setValues(diagnostic, what, "finite values");
}

} // namespace

std::vector<Diagnostic> checkWeights(const Model& model, const Progress& progress) {
    std::vector<Diagnostic> diagnostics;
    verifier::Problems problems(diagnostics);
    double done = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            const TensorType type = model.tensor(id).type;
            ++done;
            if (!(isFloat(type) || isGgml(type)) || !model.isConstant(id) || whyUnreadable(model, id)) {
                continue;
            }
            progress.report("Checking weights", done / static_cast<double>(model.tensorCount()));
            if (const NonFinite found = scanConstant(model, id, progress); found.first >= 0) {
                reportNonFinite(model, id, found, problems);
            }
        }
    }
    return diagnostics;
}

} // namespace circlet
