#include "core/lower/erf.h"

#include "core/edit/legalize.h"
#include "core/passes/pass_list.h"

#include <cmath>

namespace circlet::lower {
namespace {

constexpr std::string_view erfCode = "Erf";

std::vector<OpId> erfsIn(const Model& model) {
    std::vector<OpId> found;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::copy_if(model.operators(subgraph), std::back_inserter(found),
                             [&](OpId id) { return model.customCode(model.op(id)) == erfCode; });
    }
    return found;
}

} // namespace

formula::Value erf(const formula::Value& x) {
    const formula::Value real = cast(x, TensorType::FLOAT32);
    if (const std::optional<Array> constant = real.plainValues()) {
        std::vector<double> values = constant->toDoubles();
        std::ranges::transform(values, values.begin(), [](double value) { return std::erf(value); });
        return x.constant(Array::ofReals(real.type(), real.dims(), values));
    }
    Builder& builder = x.builder();
    const TensorId result = builder.tensor({}, real.type(), real.dims());
    builder.add({.code = builder.editor().codeFor(Opcode::CUSTOM, erfCode),
                 .inputs = {real.id()},
                 .outputs = {result}});
    return x.with(result);
}

bool settleErfs(Editor& editor) {
    if (erfsIn(editor.model()).empty()) {
        return false;
    }
    const passes::Scope everything;
    const OptimizeOptions options{.target = Target::None};
    passes::Rewriter rewriter(editor.model(), everything, options);
    rewriter.applyEverywhere(passes::fuseGelu.pattern);
    editor.restore(rewriter.model());
    const std::vector<OpId> others = erfsIn(editor.model());
    decompose(editor, others);
    return !others.empty();
}

} // namespace circlet::lower
