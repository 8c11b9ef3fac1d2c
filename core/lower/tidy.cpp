#include "core/lower/tidy.h"

#include "core/builder/builder.h"
#include "core/edit/tidy.h"
#include "core/lower/lowering.h"
#include "core/model/unique_names.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

void dropUnusedIn(Editor& editor, int subgraph, Placeholders placeholders) {
    const Model& model = editor.model();
    const auto isRead = [&](TensorId id) { return isReadOrOutput(model, id); };
    const IdList<OpId> operators = model.operators(subgraph);
    for (std::size_t index = operators.size(); index-- > 0;) {
        const OpId id = operators[index];
        if (std::ranges::none_of(model.op(id).outputs, isRead) &&
            (placeholders == Placeholders::Go || !isPlaceholder(model, id))) {
            editor.removeOperator(id);
        }
    }
    for (const TensorId id : model.tensors(subgraph)) {
        removeIfUnused(editor, id);
    }
}

/// Tidies the subgraphs that the main one reaches, and says which those are.
std::vector<bool> dropUnusedInReached(Editor& editor, Placeholders placeholders) {
    const Model& model = editor.model();
    std::vector<bool> reached(model.subgraphCount());
    for (std::vector<std::int64_t> pending{0}; !pending.empty();) {
        const auto subgraph = static_cast<int>(pending.back());
        pending.pop_back();
        if (!model.hasSubgraph(subgraph) || reached[subgraph]) {
            continue;
        }
        reached[subgraph] = true;
        dropUnusedIn(editor, subgraph, placeholders);
        for (const OpId id : model.operators(subgraph)) {
            std::ranges::copy(calledSubgraphs(model.op(id)), std::back_inserter(pending));
        }
    }
    return reached;
}

void makeNamesUniqueIn(Editor& editor, int subgraph) {
    const Model& model = editor.model();
    std::vector<TensorId> order = model.subgraph(subgraph).inputs;
    std::ranges::copy(model.subgraph(subgraph).outputs, std::back_inserter(order));
    std::ranges::copy(model.tensors(subgraph), std::back_inserter(order));

    std::unordered_set<TensorId> seen;
    UniqueNames names;
    names.take("");
    std::erase_if(order,
                  [&](TensorId id) { return !seen.insert(id).second || names.take(model.tensor(id).name); });
    for (const TensorId id : order) {
        editor.changeTensor(id, [&](Tensor& tensor) { tensor.name = names.make(tensor.name); });
    }
}

} // namespace

void dropUnused(Editor& editor, Placeholders placeholders) {
    const Model& model = editor.model();
    const std::vector<bool> reached = dropUnusedInReached(editor, placeholders);
    // A caller is added before the bodies that it calls, so it goes before them too.
    for (int original = 0, index = 0; original < std::ssize(reached); ++original) {
        if (reached[original]) {
            ++index;
        } else {
            editor.removeSubgraph(index);
        }
    }
    for (const BufferId id : model.buffers()) {
        removeIfUnused(editor, id);
    }
    for (const CodeId id : model.codes()) {
        removeIfUnused(editor, id);
    }
}

void settleReshapes(Editor& editor) {
    const Model before = editor.model();
    for (int subgraph = 0; subgraph < before.subgraphCount(); ++subgraph) {
        Builder builder(editor, subgraph);
        for (const OpId id : before.operators(subgraph)) {
            const bool isComputed =
                before.opcode(id) == Opcode::RESHAPE && !before.isConstant(before.op(id).input(1));
            const Shape dims = isComputed ? before.tensor(before.op(id).output()).dims() : Shape{0};
            if (std::ranges::count(dims, dynamicDim) <= 1 && std::ranges::count(dims, 0) == 0) {
                const TensorId shape = builder.integers(dims);
                editor.changeOperator(id, [&](Operator& op) {
                    op.inputs[1] = shape;
                    op.options.set("new_shape", dims);
                });
            }
        }
    }
}

void dropBorrowedOrigins(Editor& editor) {
    const Model before = editor.model();
    std::vector<OpId> operators;
    for (int subgraph = 0; subgraph < before.subgraphCount(); ++subgraph) {
        std::ranges::copy_if(before.operators(subgraph), std::back_inserter(operators),
                             [&](OpId id) { return !before.op(id).origins.empty(); });
    }
    std::unordered_set<std::string_view> represented;
    for (const OpId id : operators) {
        represented.insert(before.op(id).origins.front()->node);
    }
    const auto isBorrowed = [&](const Shared<Origin>& origin) { return represented.contains(origin->node); };
    for (const OpId id : operators) {
        if (std::any_of(before.op(id).origins.begin() + 1, before.op(id).origins.end(), isBorrowed)) {
            editor.changeOperator(id, [&](Operator& op) {
                op.origins.erase(std::remove_if(op.origins.begin() + 1, op.origins.end(), isBorrowed),
                                 op.origins.end());
            });
        }
    }
}

void makeNamesUnique(Editor& editor) {
    for (int subgraph = 0; subgraph < editor.model().subgraphCount(); ++subgraph) {
        makeNamesUniqueIn(editor, subgraph);
    }
}

} // namespace circlet
