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
    return ports::permutationOfTurns(1);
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

void convert(Rewriter& rewriter, TensorId id) {
    const Model& model = rewriter.model();
    const Shape dims = model.tensor(id).dims();
    rewriter.note(fmt::format("{} {} becomes {}", inQuotes(model.tensor(id).name), formatShape(dims),
                              formatShape(ports::reordered(dims, toChannelsLast()))));
    rewriter.noteChannelsLast(id);
    const bool isInput = model.isInput(id);
    rewriter.editor().setCurrentOrigins(
        model.op(isInput ? model.consumers(id)[0].op : model.producer(id)).origins);
    ports::Port port(rewriter.editor(), isInput ? Side::Inputs : Side::Outputs, id,
                     [](const std::string&) { return std::string(); });
    ports::changeLayout(port, true);
    if (!isInput) {
        mergeTransposePair(rewriter, model.producer(id));
    } else if (const OpId first = port.neighbour(); first.valid()) {
        const auto readers = model.consumers(model.op(first).output());
        for (const Use& use : std::vector(readers.begin(), readers.end())) {
            mergeTransposePair(rewriter, use.op);
        }
    }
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
        convert(rewriter, id);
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
