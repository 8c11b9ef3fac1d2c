//   input NCHW → TRANSPOSE → CONV_2D   ⇒   input NHWC → TRANSPOSE → TRANSPOSE → CONV_2D, and the pair cancels
//
// A tensor counts as NCHW if, through operators that do not care about layout, it meets a TRANSPOSE to or
// from NHWC.

#include "core/base/text.h"
#include "core/passes/layout/relayout.h"
#include "core/passes/pass_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

Permutation toChannelsLast() {
    return {0, 2, 3, 1};
}

bool meetsTranspose(const Rewriter& rewriter, TensorId start, bool downstream) {
    const Model& model = rewriter.model();
    const Permutation wanted = downstream ? toChannelsLast() : inverseOf(toChannelsLast());
    std::vector<TensorId> pending{start};
    std::unordered_set<OpId> seen;
    while (!pending.empty()) {
        const TensorId tensor = pending.back();
        pending.pop_back();
        std::vector<OpId> neighbours;
        if (downstream) {
            std::ranges::transform(model.consumers(tensor), std::back_inserter(neighbours), &Use::op);
        } else {
            neighbours.push_back(model.producer(tensor));
        }
        for (const OpId id : neighbours) {
            if (permutationOf(rewriter, id) == wanted) {
                return true;
            }
            if (canRelayout(rewriter, id, wanted) && seen.insert(id).second) {
                std::ranges::copy(downstream ? model.op(id).outputs : model.op(id).inputs,
                                  std::back_inserter(pending));
            }
        }
    }
    return false;
}

bool isChannelsFirst(const Rewriter& rewriter, TensorId id, bool isInput) {
    const Tensor* tensor = rewriter.model().findTensor(id);
    const bool isBoth = rewriter.model().isInput(id) && rewriter.model().isOutput(id);
    return tensor != nullptr && tensor->shape.size() == 4 && !isBoth && !isPerChannel(*tensor) &&
           meetsTranspose(rewriter, id, isInput);
}

/// The tensor keeps its name and place among the inputs or outputs; the graph gets one in the old layout.
TensorId splitOff(Rewriter& rewriter, TensorId id) {
    const Tensor old = rewriter.model().tensor(id);
    rewriter.note(fmt::format("{} {} becomes {}", inQuotes(old.name), formatShape(old.dims()),
                              formatShape(permuted(old.dims(), toChannelsLast()))));
    rewriter.noteChannelsLast(id);
    const TensorId inner = rewriter.builderAt(rewriter.model().operators(0).front())
                               .tensor({}, old.type, old.dims(), old.quantization);
    rewriter.editor().replaceConsumers(id, inner);
    rewriter.editor().changeTensor(
        id, [&](Tensor& tensor) { tensor.setDims(permuted(old.dims(), toChannelsLast())); });
    return inner;
}

void convertInput(Rewriter& rewriter, TensorId id) {
    const TensorId inner = splitOff(rewriter, id);
    Builder& builder = rewriter.builderAt(rewriter.model().operators(0).front());
    builder.add(Opcode::TRANSPOSE, {id, builder.integers(inverseOf(toChannelsLast()))}, {}, inner);
    const auto readers = rewriter.model().consumers(inner);
    for (const Use& use : std::vector(readers.begin(), readers.end())) {
        mergeTransposePair(rewriter, use.op);
    }
}

void convertOutput(Rewriter& rewriter, TensorId id) {
    const OpId producer = rewriter.model().producer(id);
    const TensorId inner = splitOff(rewriter, id);
    rewriter.editor().changeOperator(producer,
                                     [&](Operator& op) { std::ranges::replace(op.outputs, id, inner); });
    Builder& builder = rewriter.builderAt(producer);
    builder.insertBefore(rewriter.model().next(producer));
    builder.add(Opcode::TRANSPOSE, {inner, builder.integers(toChannelsLast())}, {}, id);
    mergeTransposePair(rewriter, rewriter.model().producer(id));
}

void makeInterfaceChannelsLast(Rewriter& rewriter) {
    if (!rewriter.model().hasSubgraph(0)) {
        return;
    }
    // All are decided first, since converting one removes the TRANSPOSE that another may go by.
    std::vector<TensorId> chosen;
    for (const bool isInput : {true, false}) {
        const Subgraph& main = rewriter.model().subgraph(0);
        for (const TensorId id : isInput ? main.inputs : main.outputs) {
            if (std::ranges::count(chosen, id) == 0 && isChannelsFirst(rewriter, id, isInput)) {
                chosen.push_back(id);
            }
        }
    }
    for (const TensorId id : chosen) {
        rewriter.model().isInput(id) ? convertInput(rewriter, id) : convertOutput(rewriter, id);
    }
}

} // namespace

constinit const Pass channelsLastInterface{
    .name = "channels-last-interface",
    .help = "Makes the model's NCHW inputs and outputs NHWC, which changes how it is called",
    .group = PassGroup::Layout,
    .sweep = makeInterfaceChannelsLast,
    .onRequest = true};

} // namespace circlet::passes
