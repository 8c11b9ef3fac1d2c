// ONE's importer. What stops it is modelled in core/importer; these are the limits that it keeps quiet about.
#include "core/targets/builtin/luci.h"

#include "core/base/text.h"
#include "core/importer/table.h"

#include <algorithm>

namespace circlet::targets {

TargetRecord luci() {
    using enum TensorType;
    using enum BuiltinOperator;
    TargetRecord target{.name = "luci",
                        .label = "ONE's importer",
                        .description = "ONE's importer, which circle2circle and the compilers use",
                        .usesImporter = true};
    target.takesAllOf(Format::Circle);
    std::erase_if(target.operators, [](const auto& row) { return !verifier::importer::ruleFor(row.first); });
    target.takes({GATHER}, {ignores("batch_dims")});
    target.takes({RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")});
    target.takes({STRIDED_SLICE}, {ignores("offset")});
    target.takes({ADD, SUB}, {forTypes(0, INT16, {ignores("pot_scale_int16")})});
    target.takes({FULLY_CONNECTED, BATCH_MATMUL},
                 {forTypes(1, {INT8, UINT8, INT4, UINT4}, {ignores("asymmetric_quantize_inputs")})});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM}, {ignores("diagonal_recurrent_tensors")});
    target.takes({GRU}, {ignores(fusedActivationField), ignores("return_sequences")});
    // No kernel that comes after the importer takes another rank.
    target.takes({RMS_NORM}, {preferably(rankIn(0, 3, 4))});
    return target;
}

std::function<void(const Model&, verifier::Problems&)> exporterLimit(Severity severity) {
    return [severity](const Model& model, verifier::Problems& problems) {
        std::vector<TensorId> halves;
        for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
            std::ranges::copy_if(model.tensors(subgraph), std::back_inserter(halves), [&](TensorId id) {
                return model.tensor(id).type == TensorType::FLOAT16 && model.isConstant(id) &&
                       (!model.consumers(id).empty() || model.isOutput(id));
            });
        }
        if (halves.empty()) {
            return;
        }
        Diagnostic& problem = problems.warning(
            Code::TARGET_TYPE, {.subgraph = model.subgraphOf(halves[0]), .tensor = halves[0]},
            "{} is a FLOAT16 constant{}; ONE's tools read those, but cannot write them again",
            verifier::labelOf(model, halves[0]),
            halves.size() > 1 ? fmt::format(", the first of {}", formatCount(std::ssize(halves))) : "");
        problem.severity = severity;
        problem.notes = {R"(ONE's exporter stops with "Unsupported datatype")",
                         "behind a DEQUANTIZE, the pass widen-float16 or circle2circle's --fold_dequantize "
                         "stores them as FLOAT32"};
    };
}

TargetRecord luciWithExporter() {
    TargetRecord target = luci();
    target.tensorListLimits.emplace_back(exporterLimit(Severity::Warning));
    return target;
}

} // namespace circlet::targets
