//   a = EXP(x), b = EXP(x)   ⇒   a = EXP(x), read in place of b

#include "core/ops/effects.h"
#include "core/passes/pass_list.h"

#include <algorithm>

namespace circlet::passes {
namespace {

std::uint64_t computationHash(const Model& model, const Operator& op) {
    auto hash = static_cast<std::uint64_t>(model.opcode(op));
    for (const TensorId input : op.inputs) {
        hash = (hash + input.slot()) * 0x9E3779B97F4A7C15U;
    }
    return hash;
}

/// An operator that alone reads one of its inputs has no twin, and that is true of most.
bool mayHaveTwin(const Rewriter& rewriter, OpId id) {
    const Model& model = rewriter.model();
    const auto isShared = [&](TensorId input) {
        return input.isNone() || (model.consumers(input).size() > 1 && !model.tensor(input).isVariable);
    };
    return std::ranges::all_of(model.op(id).inputs, isShared) && isPureFunction(model, id);
}

bool canStandFor(const Rewriter& rewriter, OpId first, OpId second) {
    const Operator& a = rewriter.model().op(first);
    const Operator& b = rewriter.model().op(second);
    const auto canReplace = [&](TensorId kept, TensorId gone) {
        return rewriter.sameEncoding(kept, gone) && !rewriter.model().isOutput(gone);
    };
    return rewriter.opcode(first) == rewriter.opcode(second) && a.inputs == b.inputs &&
           rewriter.options(first) == rewriter.options(second) &&
           std::ranges::equal(a.outputs, b.outputs, canReplace);
}

void mergeDuplicateOperators(Rewriter& rewriter) {
    const Model& model = rewriter.model();
    std::unordered_multimap<std::uint64_t, OpId> seen;
    for (const OpId id : rewriter.operators()) {
        if (!model.contains(id) || !mayHaveTwin(rewriter, id)) {
            continue;
        }
        const std::uint64_t hash = computationHash(model, model.op(id));
        const auto [first, last] = seen.equal_range(hash);
        const auto twin = std::find_if(
            first, last, [&](const auto& entry) { return canStandFor(rewriter, entry.second, id); });
        if (twin == last) {
            seen.emplace(hash, id);
            continue;
        }
        rewriter.note(id, "repeats " + rewriter.label(twin->second));
        for (std::size_t slot = 0; slot < model.op(id).outputs.size(); ++slot) {
            rewriter.editor().replaceConsumers(model.op(id).output(slot),
                                               model.op(twin->second).output(slot));
        }
        rewriter.remove(id, twin->second);
    }
}

} // namespace

constinit const Pass mergeDuplicates{.name = "merge-duplicates",
                                     .help =
                                         "Computes once what several operators compute from the same inputs",
                                     .group = PassGroup::CleanUp,
                                     .sweep = mergeDuplicateOperators};

} // namespace circlet::passes
