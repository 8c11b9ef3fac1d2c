// Fixes for a target that needs to know before a run what the model works out during one.
#include "core/base/text.h"
#include "core/edit/legalize.h"
#include "core/edit/legalize/calls.h"
#include "core/edit/script/names.h"
#include "core/formats/metadata/entries.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

/// The operator that the target lacks, the one that computes the operand, or a sparse constant's DENSIFY.
OpId operatorToFold(const Proposal& proposal) {
    const Model& model = proposal.model;
    const std::span<const Use> readers = model.consumers(proposal.place.tensor);
    if (readers.size() == 1 && model.opcode(readers[0].op) == Opcode::DENSIFY) {
        return readers[0].op;
    }
    return proposal.diagnostic.code == Code::TARGET_CONSTANT ? model.producer(proposal.place.tensor)
                                                             : proposal.place.op;
}

void foldOperator(Proposal& proposal) {
    const bool isAboutOperand = proposal.diagnostic.code == Code::TARGET_CONSTANT;
    const OpId id = operatorToFold(proposal);
    if (id.valid() && !proposal.hasSafeFix() && proposal.shared.mayAttempt(proposal.model.op(id)) &&
        canFold(proposal.model, id)) {
        proposal.add(!proposal.shared.doubtsShapes,
                     isAboutOperand ? "Compute the operand now, and store it"
                                    : "Compute it now, and store the result",
                     {"fold " + proposal.referenceTo(Object::of(id))});
    }
}

/// The WHILE at the place, or the one whose body the place is in.
void unrollLoop(Proposal& proposal) {
    const Model& model = proposal.model;
    OpId loop = proposal.place.op;
    if (!proposal.is(Opcode::WHILE)) {
        if (proposal.place.subgraph < 1 || proposal.hasSafeFix()) {
            return;
        }
        const auto callers = proposal.shared.callers().find(proposal.place.subgraph);
        if (callers == proposal.shared.callers().end() || model.opcode(callers->second[0]) != Opcode::WHILE) {
            return;
        }
        loop = callers->second[0];
    }
    const auto [entry, isNew] = proposal.shared.loopObstacles.try_emplace(loop);
    if (isNew) {
        entry->second = whyNotUnrollable(model, loop);
    }
    const std::string name = objectName(model, Object::of(loop));
    if (entry->second) {
        proposal.notes.push_back(fmt::format("the loop {} cannot be unrolled: {}", name, *entry->second));
    } else {
        proposal.add(proposal.shared.wrong.empty(), "Unroll the loop " + name,
                     {"unroll " + proposal.referenceTo(Object::of(loop))});
    }
}

/// The file stores 1 for a size that it does not know, which suits a batch but is too small for a window.
Shape likelySizes(const Tensor& input) {
    constexpr std::int64_t imageSide = 224;
    constexpr std::int64_t sequenceLength = 128;
    const Shape dims = input.dims();
    Shape sizes = input.shape;
    for (std::size_t axis = 1; axis < sizes.size(); ++axis) {
        if (dims[axis] == dynamicDim && sizes[axis] <= 1) {
            sizes[axis] = sizes.size() == 4 ? imageSide : sequenceLength;
        }
    }
    return sizes;
}

void fixInputSizes(Proposal& proposal) {
    const Model& model = proposal.model;
    const auto isDynamic = [&](TensorId id) {
        return model.contains(id) && !isStatic(model.tensor(id).dims());
    };
    const bool mayHelp =
        proposal.diagnostic.code == Code::TARGET_CONSTANT
            ? model.producer(proposal.place.tensor).valid()
            : isDynamic(proposal.place.tensor) ||
                  (proposal.op != nullptr && std::ranges::any_of(proposal.op->inputs, isDynamic));
    if (!mayHelp || proposal.hasSafeFix()) {
        return;
    }
    std::vector<std::string> sizes;
    std::string line = "resize";
    for (const TensorId id : model.subgraph(0).inputs) {
        if (isDynamic(id)) {
            const Shape shape = likelySizes(model.tensor(id));
            sizes.push_back(formatShape(shape));
            line += fmt::format(" {} {}", proposal.referenceTo(Object::of(id)), script::shapeArgument(shape));
        }
    }
    if (!sizes.empty()) {
        std::vector<std::string> lines{line};
        if (const OpId source = model.producer(proposal.place.tensor);
            source.valid() && proposal.diagnostic.code == Code::TARGET_CONSTANT) {
            lines.push_back("fold " + proposal.referenceTo(Object::of(source)));
        }
        proposal.add(false, "Resize the model to a fixed size, such as " + elided(joined(sizes, " and "), 60),
                     std::move(lines));
    }
}

void planAgain(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    const std::vector<Metadata>& entries = proposal.model.info().metadata;
    if (field == "arena") {
        proposal.addSafe("Store a tighter plan for TFLite Micro", "plan tflite-micro");
    }
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (field == fmt::format("metadata[{}]", index)) {
            // The graph may have become one that ONE's plan cannot hold.
            const bool isMicros = entries[index].name == formats::memoryPlanName;
            proposal.add(isMicros, "Plan the memory again", {isMicros ? "plan tflite-micro" : "plan one"});
        }
    }
}

void offerReordering(Proposal& proposal) {
    if (proposal.place.field == "ram") {
        proposal.offer("Look for an order of the operators that needs less", "reorder");
    }
}

} // namespace

std::vector<FixRule> staticFixRules() {
    using enum FixRule::Needs;
    constexpr bool readsInputs = true;
    return {{"fold", foldOperator, Nothing, readsInputs},
            {"unroll", unrollLoop, Operator},
            {"resize", fixInputSizes},
            {"plan-memory", planAgain},
            {"reorder", offerReordering}};
}

} // namespace circlet::verifier
