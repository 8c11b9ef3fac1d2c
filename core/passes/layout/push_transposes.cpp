//   a → TRANSPOSE ┐
//   b → TRANSPOSE ┴ ADD → RELU → inverse TRANSPOSE   ⇒   a, b → ADD → RELU
//
// Moving one TRANSPOSE a step at a time would often have to make things worse first. So this takes a whole
// region of operators that do not care about layout, and changes it at once if fewer TRANSPOSEs are left.
// That number only falls, so it ends.

#include "core/base/text.h"
#include "core/passes/layout/relayout.h"
#include "core/passes/pass_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

class Region {
public:
    enum class Reach : std::uint8_t { Connected, Downstream };

    /// `Downstream` takes only the operators that need no new TRANSPOSE at their inputs.
    Region(Rewriter& rewriter, OpId seed, Permutation permutation, Reach reach)
        : rewriter_(rewriter), model_(rewriter.model()), permutation_(std::move(permutation)), reach_(reach) {
        std::vector<TensorId> pending{rewriter.output(seed)};
        while (!pending.empty()) {
            const TensorId tensor = pending.back();
            pending.pop_back();
            for (const Use& use : model_.consumers(tensor)) {
                consider(use.op, pending);
            }
            if (reach == Reach::Connected && handsOnLayout(rewriter, rewriter.producer(tensor))) {
                consider(model_.producer(tensor), pending);
            }
        }
    }

    const std::vector<OpId>& operators() const { return operators_; }

    /// How many TRANSPOSEs fewer there would be.
    std::int64_t gain() const {
        std::int64_t gain = 0;
        for (const TensorId tensor : tensors_) {
            const OpId source = model_.producer(tensor);
            if (isSeed(source) && members_.contains(model_.producer(rewriter_.input(source)))) {
                return 0; // It leads from the region back into it, and would count twice.
            }
            if (members_.contains(source)) {
                gain += gainAtExit(tensor);
            } else if (isSeed(source)) {
                gain += !model_.isOutput(tensor) && outsideReaders(tensor).empty() ? 1 : 0;
            } else {
                gain -= 1;
            }
        }
        return gain;
    }

    void convert() {
        std::ranges::sort(operators_, [this](OpId a, OpId b) { return model_.precedes(a, b); });
        for (const OpId id : operators_) {
            convertOperator(id);
        }
        for (const TensorId tensor : tensors_) {
            for (const OpId reader : outsideReaders(tensor)) {
                mergeTransposePair(rewriter_, reader);
            }
        }
        for (const TensorId tensor : tensors_) {
            retire(tensor);
        }
    }

private:
    bool isSeed(OpId id) const {
        return permutationOf(rewriter_, id) == permutation_ &&
               rewriter_.sameEncoding(rewriter_.input(id), rewriter_.output(id));
    }

    void consider(OpId id, std::vector<TensorId>& pending) {
        if (members_.contains(id) || !canRelayout(rewriter_, id, permutation_)) {
            return;
        }
        std::vector<TensorId> tensors;
        for (const std::size_t slot : layoutInputs(rewriter_, id)) {
            if (const TensorId input = rewriter_.input(id, slot); !model_.isConstant(input)) {
                if (reach_ == Reach::Downstream && !known_.contains(input) &&
                    !isSeed(model_.producer(input))) {
                    return;
                }
                tensors.push_back(input);
            }
        }
        if (handsOnLayout(rewriter_, id)) {
            std::ranges::copy(model_.op(id).outputs, std::back_inserter(tensors));
        }
        members_.insert(id);
        operators_.push_back(id);
        for (const TensorId tensor : tensors) {
            if (known_.insert(tensor).second) {
                tensors_.push_back(tensor);
                pending.push_back(tensor);
            }
        }
    }

    std::vector<OpId> outsideReaders(TensorId tensor) const {
        std::vector<OpId> readers;
        for (const Use& use : model_.consumers(tensor)) {
            if (!members_.contains(use.op)) {
                readers.push_back(use.op);
            }
        }
        return readers;
    }

    std::int64_t gainAtExit(TensorId tensor) const {
        const std::vector<OpId> readers = outsideReaders(tensor);
        const Permutation inverse = inverseOf(permutation_);
        const auto cancels = [&](OpId id) {
            return permutationOf(rewriter_, id) == inverse &&
                   rewriter_.sameEncoding(tensor, rewriter_.output(id));
        };
        const auto cancelled = std::ranges::count_if(readers, cancels);
        // Only one of them can hand an output of the model over to the region.
        const auto staying =
            std::max<std::int64_t>(0, std::ranges::count_if(readers, [&](OpId id) {
                                          return cancels(id) && model_.isOutput(rewriter_.output(id));
                                      }) - 1);
        // A lone TRANSPOSE takes the new one in, and so does a RESHAPE if only sizes of 1 move.
        const bool isTakenIn =
            readers.size() == 1 &&
            (permutationOf(rewriter_, readers[0]) ||
             (keepsOrder(inverse, rewriter_.dims(tensor)) && canReshapeFromAnyShape(rewriter_, readers[0])));
        const bool needsTranspose =
            model_.isOutput(tensor) || (cancelled < std::ssize(readers) && !isTakenIn);
        return cancelled - staying - (needsTranspose || staying > 0 ? 1 : 0);
    }

    TensorId convertedInput(OpId reader, TensorId tensor) {
        TensorId& converted = converted_[tensor];
        if (converted.valid()) {
            return converted;
        }
        if (const OpId source = model_.producer(tensor); isSeed(source)) {
            converted = rewriter_.input(source);
        } else {
            Builder& builder = rewriter_.builderAt(reader);
            converted = builder.add(Opcode::TRANSPOSE, {tensor, builder.integers(inverseOf(permutation_))});
        }
        return converted;
    }

    void convertOperator(OpId id) {
        relayoutOperands(rewriter_, id, permutation_);
        for (const std::size_t slot : layoutInputs(rewriter_, id)) {
            const TensorId input = rewriter_.input(id, slot);
            if (const TensorId converted = known_.contains(input) ? convertedInput(id, input) : input;
                converted != input) {
                rewriter_.editor().setInput(id, slot, converted);
            }
        }
        for (std::size_t slot = 0; slot < model_.op(id).outputs.size() && handsOnLayout(rewriter_, id);
             ++slot) {
            convertOutput(id, slot);
        }
    }

    /// A tensor that is read outside the region stays as it is, as the TRANSPOSE of a new one.
    void convertOutput(OpId id, std::size_t slot) {
        const TensorId output = model_.op(id).output(slot);
        const Shape dims = ports::reordered(rewriter_.dims(output), inverseOf(permutation_));
        if (!model_.isOutput(output) && outsideReaders(output).empty()) {
            rewriter_.editor().changeTensor(output, [&](Tensor& tensor) { tensor.setDims(dims); });
            converted_[output] = output;
            return;
        }
        const Tensor old = model_.tensor(output);
        Builder& builder = rewriter_.builderAt(id);
        const TensorId fresh = builder.tensor({}, old.type, dims, old.quantization);
        rewriter_.editor().changeOperator(id, [&](Operator& op) { op.outputs[slot] = fresh; });
        builder.insertBefore(model_.next(id));
        builder.add(Opcode::TRANSPOSE, {fresh, builder.integers(permutation_)}, {}, output);
        converted_[output] = fresh;
        names_[output] = old.name;
    }

    /// Removes an old tensor if nothing reads it now, and hands its name on.
    void retire(TensorId tensor) {
        const TensorId heir = converted_[tensor];
        if (heir == tensor) {
            return;
        }
        rewriter_.release(tensor, model_.producer(heir));
        const auto name = names_.find(tensor);
        if (name != names_.end() && !model_.contains(tensor) && model_.contains(heir)) {
            rewriter_.editor().changeTensor(heir, [&](Tensor& renamed) { renamed.name = name->second; });
        }
    }

    Rewriter& rewriter_;
    const Model& model_;
    Permutation permutation_;
    Reach reach_;
    std::vector<OpId> operators_;
    std::unordered_set<OpId> members_;
    /// The computed tensors that change their layout, in the order found.
    std::vector<TensorId> tensors_;
    std::unordered_set<TensorId> known_;
    std::unordered_map<TensorId, TensorId> converted_;
    std::unordered_map<TensorId, std::string> names_;
};

/// For each operator, the permutation with which its region was last found not to pay. Every TRANSPOSE
/// around a large region would otherwise walk it again.
using Refusals = std::unordered_map<OpId, Permutation>;

bool tryRegion(Rewriter& rewriter, OpId seed, const Permutation& permutation, Region::Reach reach,
               Refusals& refusals) {
    const auto wasRefused = [&](const Use& use) {
        const auto found = refusals.find(use.op);
        return found != refusals.end() && found->second == permutation;
    };
    if (std::ranges::any_of(rewriter.model().consumers(rewriter.output(seed)), wasRefused)) {
        return false;
    }
    Region region(rewriter, seed, permutation, reach);
    if (const std::int64_t gain = region.gain(); gain > 0) {
        rewriter.note(seed, fmt::format("moves through {}, which saves {}",
                                        counted(std::ssize(region.operators()), "operator"),
                                        counted(gain, "TRANSPOSE")));
        region.convert();
        return true;
    }
    for (const OpId id : region.operators()) {
        refusals[id] = permutation;
    }
    return false;
}

void pushAllTransposes(Rewriter& rewriter) {
    Refusals connected;
    Refusals downstream;
    for (const OpId id : rewriter.operators()) {
        const auto permutation = permutationOf(rewriter, id);
        if (permutation && !std::ranges::is_sorted(*permutation) &&
            !tryRegion(rewriter, id, *permutation, Region::Reach::Connected, connected)) {
            tryRegion(rewriter, id, *permutation, Region::Reach::Downstream, downstream);
        }
    }
}

} // namespace

constinit const Pass pushTransposes{.name = "push-transposes",
                                    .help = "Moves TRANSPOSEs through element-wise, padding, joining, "
                                            "slicing and reducing operators until they cancel",
                                    .group = PassGroup::Layout,
                                    .sweep = pushAllTransposes};

} // namespace circlet::passes
