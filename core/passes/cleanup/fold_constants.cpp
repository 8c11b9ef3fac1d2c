//   weights → TRANSPOSE → CONV_2D   ⇒   transposed weights → CONV_2D

#include "core/base/lost_data.h"
#include "core/model/constants.h"
#include "core/ops/effects.h"
#include "core/ops/inference.h"
#include "core/passes/pass_list.h"
#include "core/run/evaluate.h"

#include <algorithm>

namespace circlet::passes {
namespace {

/// In bytes: how much one fold may add to the model, and how much it may read or write.
constexpr std::int64_t mostGrowth = 1 << 20;
constexpr std::int64_t mostFoldedBytes = 256 << 20;
constexpr std::int64_t mostFoldedOperations = 1 << 30;

bool isWorthFolding(const Model& model, OpId id) {
    std::int64_t read = 0;
    std::int64_t freed = 0;
    for (const TensorId input : model.op(id).inputs) {
        const auto size = static_cast<std::int64_t>(model.data(input).size());
        read += size;
        freed += model.consumers(input).size() == 1 ? size : 0;
    }
    std::int64_t written = 0;
    for (const TensorFacts& output : infer(model, id).outputs) {
        const auto count = output.shape ? elementCount(*output.shape) : std::nullopt;
        const auto size = count && output.type ? storageSize(*output.type, *count) : std::nullopt;
        written += std::min(size.value_or(INT64_MAX), mostFoldedBytes + 1);
    }
    return std::max(read, written) <= mostFoldedBytes && written - freed <= mostGrowth &&
           costOf(model, id).operations <= mostFoldedOperations;
}

void foldConstantAt(Rewriter& rewriter, OpId id) {
    const Model& model = rewriter.model();
    const auto isGiven = [&](TensorId input) { return input.isNone() || model.isConstant(input); };
    // Weights behind DEQUANTIZE and DENSIFY are stored small on purpose.
    if (!std::ranges::all_of(model.op(id).inputs, isGiven) ||
        rewriter.is(id, {Opcode::DEQUANTIZE, Opcode::DENSIFY})) {
        return;
    }
    const std::vector<TensorId> outputs = model.op(id).outputs;
    const auto isSeenOutside = [&](TensorId output) {
        return model.isOutput(output) || model.tensor(output).isVariable;
    };
    if (std::ranges::any_of(outputs, isSeenOutside) || !isPureFunction(model, id) ||
        !isWorthFolding(model, id)) {
        return;
    }
    std::vector<Array> results;
    if (failureOf([&] { results = evaluateOperator(model, id); })) {
        return; // No kernel for these types, or a division by zero: the operator stays for a run to report.
    }
    rewriter.note(id, "becomes a constant");
    rewriter.remove(id);
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        if (model.contains(outputs[slot])) {
            writeConstant(rewriter.editor(), outputs[slot], results.at(slot));
        }
    }
}

} // namespace

constinit const Pass foldConstants{
    .name = "fold-constants",
    .help = "Computes operators whose inputs are all constants, unless the model would grow by much",
    .group = PassGroup::CleanUp,
    .pattern = foldConstantAt};

} // namespace circlet::passes
