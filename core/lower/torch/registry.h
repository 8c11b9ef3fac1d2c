// One small lowering for each ATen operator. The files in aten/ hold them, by family.
#pragma once

#include "core/lower/lowering_table.h"
#include "core/lower/torch/call.h"

#include <functional>
namespace circlet::lower::torch {

/// When a result shares its memory with the first argument, so that writing to one changes the other.
enum class Aliasing : std::uint8_t {
    Never,
    Always,
    /// Unless the strides force a copy, as for `reshape`.
    IfViewable,
    /// When there is nothing to do, as for `contiguous` and `to`.
    IfUnchanged,
};

/// The results may have any type; they are cast to the one that the archive states.
using Lower = std::function<Results(AtenCall&)>;
/// For a view: its first argument, after the view's elements have become `written`.
using WriteBack = Value (*)(AtenCall& view, const Value& written);

struct Lowering {
    /// Empty for a wrapper, which only changes how PyTorch runs a graph: that graph takes its place.
    Lower lower;
    Aliasing aliasing = Aliasing::Never;
    /// Null where working out the place of each element will do.
    WriteBack writeBack = nullptr;
};

class Registry : public LoweringTable<Lowering> {
public:
    struct Match {
        /// Null if there is none.
        const Lowering* lowering = nullptr;
        Aliasing aliasing = Aliasing::Never;
        /// The result is written to the first argument.
        bool inPlace = false;
    };

    static const Registry& instance();

    /// `names` are separated by spaces, and have no overload: "add", "circle_custom.conv2d". A lowering
    /// also serves the in-place form (`add_`), and that of a view the copying form (`view_copy`).
    void add(std::string_view names, Lower lower, Aliasing aliasing = Aliasing::Never,
             WriteBack writeBack = nullptr) {
        LoweringTable::add(names, {std::move(lower), aliasing, writeBack});
    }

    /// By a node's target, such as "aten.add_.Tensor".
    Match find(std::string_view target) const;
    /// The same for a node with complex tensors, whose lowerings are named "abs(complex)". Any other is
    /// refused.
    Match findForComplex(std::string_view target) const;
};

/// "add_" for "aten.add_.Tensor"; "higher_order.cond" and its like keep their namespace.
std::string_view operatorName(std::string_view target);

void addArithmetic(Registry& registry);
void addLogic(Registry& registry);
void addFunctions(Registry& registry);
void addActivations(Registry& registry);
void addReductions(Registry& registry);
void addCreation(Registry& registry);
void addCopies(Registry& registry);
void addViews(Registry& registry);
void addJoining(Registry& registry);
void addPadding(Registry& registry);
void addIndexing(Registry& registry);
void addSampling(Registry& registry);
void addProducts(Registry& registry);
void addConvolutions(Registry& registry);
void addPooling(Registry& registry);
void addResizing(Registry& registry);
void addNormalization(Registry& registry);
void addSequences(Registry& registry);
void addSpectra(Registry& registry);
void addDetection(Registry& registry);
void addQuantization(Registry& registry);
void addSymbols(Registry& registry);
void addControlFlow(Registry& registry);

} // namespace circlet::lower::torch
