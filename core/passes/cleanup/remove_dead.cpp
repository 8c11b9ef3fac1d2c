//   x → RELU → output, x → EXP → nothing   ⇒   x → RELU → output

#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/formats/metadata/references.h"
#include "core/ops/effects.h"
#include "core/passes/pass_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

void removeDeadOperators(Rewriter& rewriter) {
    const Model& model = rewriter.model();
    const std::vector<bool> mustRun = operatorsThatMustRun(model);
    // A dead reader outside the selection stays, and so must what it reads.
    const auto isRead = [&](TensorId id) { return !model.consumers(id).empty(); };
    std::vector<OpId> operators = rewriter.operators();
    std::ranges::reverse(operators);
    for (const OpId id : operators) {
        if (model.contains(id) && !mustRun[id.slot()] && std::ranges::none_of(model.op(id).outputs, isRead)) {
            rewriter.note(id, "is dead, with whatever only it read");
            rewriter.remove(id);
        }
    }
}

void removeDeadTensors(Rewriter& rewriter) {
    const Model& model = rewriter.model();
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            if (formats::isUnused(model, id)) {
                rewriter.note("tensor " + inQuotes(model.tensor(id).name) + " is unused");
                removeIfUnused(rewriter.editor(), id);
            }
        }
    }
}

template <class IdType>
void removeUnusedParts(Rewriter& rewriter, const IdList<IdType>& ids, std::string_view noun) {
    for (std::size_t index = 0; index < ids.size(); ++index) {
        removeIfUnused(rewriter.editor(), ids[index]);
        if (!rewriter.model().contains(ids[index])) {
            rewriter.note(fmt::format("{} {} is unused", noun, index));
        }
    }
}

void removeDeadParts(Rewriter& rewriter) {
    removeDeadOperators(rewriter);
    // The rest belongs to no operator, and so to no selection.
    if (!rewriter.hasSelection()) {
        removeDeadTensors(rewriter);
        removeUnusedParts(rewriter, rewriter.model().buffers(), "buffer");
        removeUnusedParts(rewriter, rewriter.model().codes(), "operator code");
    }
}

} // namespace

constinit const Pass removeDead{
    .name = "remove-dead",
    .help = "Removes operators, tensors, buffers and operator codes that nothing needs",
    .group = PassGroup::CleanUp,
    .sweep = removeDeadParts};

} // namespace circlet::passes
