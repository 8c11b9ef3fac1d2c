// The operators that a line touched are visited in execution order, each beside what it was in the baseline:
//  1. An input of another type than the operator read before is converted.
//  2. The bias follows the scales of input and weights.
//  3. The result gets the grid that the kernel demands: a fixed one, or that of the inputs, which are first
//     brought onto one. Where the kernel takes any, the grid is one that holds the results.
// A changed result puts its readers on the list, so a new scale travels through RESHAPEs and their like
// until an operator takes it as it is. No value is rounded on that way.
#include "core/edit/quantized/restore.h"

#include "core/edit/boundary.h"
#include "core/edit/follow_shapes.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/mending.h"
#include "core/edit/quantized/ranges.h"
#include "core/edit/quantized/real_values.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/syntax/values.h"

#include <fmt/format.h>

#include <set>

namespace circlet::quantized {
namespace {

/// A grid that is wider than the results need by more than this wastes too many of its steps.
constexpr double mostSpareRange = 4;

bool touchesQuantized(const Model& model, OpId id) {
    const auto isQuantized = [&](TensorId tensor) {
        return model.contains(tensor) && storesQuantized(model.tensor(tensor));
    };
    return model.contains(id) && (std::ranges::any_of(model.op(id).inputs, isQuantized) ||
                                  std::ranges::any_of(model.op(id).outputs, isQuantized));
}

bool sharesOneGrid(const Model& model, OpId id, const OperatorDefinition& definition) {
    const Operator& op = model.op(id);
    const std::optional<Encoding> output = quantizedEncodingOf(model, op.output());
    return output && std::ranges::all_of(dataSlots(definition, op), [&](std::size_t slot) {
               return encodingOf(model, op.inputs[slot]) == output;
           });
}

class Restorer {
public:
    explicit Restorer(EditCall& call)
        : call_(call), model_(call.model()), baseline_(call.scales().baseline), mending_(call),
          pending_(ExecutionOrder{&model_}) {}

    void run() {
        const ChangeSet changes = changesBetween(baseline_, model_);
        for (const auto* ids : {&changes.operators.added, &changes.operators.changed}) {
            std::ranges::for_each(*ids, [&](OpId id) { queue(id); });
        }
        for (const TensorId id : changes.tensors.changed) {
            queueReaders(id);
            queue(model_.producer(id));
        }
        while (!pending_.empty()) {
            call_.progress().checkCancelled();
            visit(pending_.extract(pending_.begin()).value());
        }
        // Once a subgraph has come or gone, indices no longer pair them.
        if (model_.subgraphCount() == baseline_.subgraphCount()) {
            changedEnds_.insert(changes.subgraphs.begin(), changes.subgraphs.end());
            std::ranges::for_each(changedEnds_, [&](int subgraph) { followOutputs(subgraph); });
        }
        mending_.publishNotes();
    }

private:
    void queue(OpId id) {
        if (model_.contains(id) && (touchesQuantized(model_, id) || touchesQuantized(baseline_, id)) &&
            queued_.insert(id).second) {
            pending_.insert(id);
        }
    }

    void queueReaders(TensorId id) {
        for (const Use& use : model_.consumers(id)) {
            queue(use.op);
        }
    }

    /// A replaced operator counts as new.
    bool isNew(OpId id) const { return !baseline_.contains(id) || baseline_.opcode(id) != model_.opcode(id); }

    void visit(OpId id) {
        const OperatorDefinition* definition = findDefinition(model_, id);
        if (!isNew(id) &&
            std::ranges::any_of(checkOperator(baseline_, id), &Diagnostic::isWrongForEverybody)) {
            keepBias(mending_, id);
            return;
        }
        if (hasHiddenDemands(definition)) {
            keepEncodings(id);
            return;
        }
        const bool otherValues = isNew(id) || computesOtherValues(id);
        matchTypes(id, *definition);
        quantizeWeights(id, *definition);
        keepBias(mending_, id);
        keepOutputTypes(id);
        if (isNew(id) && definition->opcode == Opcode::CAST &&
            quantizedEncodingOf(model_, model_.op(id).input(0))) {
            mending_.note(id, "converts the stored numbers; DEQUANTIZE would give the real values");
        }
        const std::optional<Encoding> output = quantizedEncodingOf(model_, model_.op(id).output());
        if (!output) {
            return;
        }
        if (const std::optional<Encoding> prescribed = prescribedEncoding(*definition, output->type)) {
            keepPrescribed(id, *prescribed);
        } else if (sharesGrid(*definition)) {
            shareGrid(id, *definition, *output);
        } else if (mending_.mayChange()) {
            holdResults(id, *output, otherValues);
        }
        if (isNew(id) && mending_.mayChange() &&
            lacksIntegerKernel(*definition, output->type, model_.format())) {
            runInFloat(id);
        }
    }

    bool computesOtherValues(OpId id) const {
        const auto hasOtherData = [&](TensorId input) {
            return model_.isConstant(input) && baseline_.contains(input) && !mending_.isPinned(input) &&
                   (!baseline_.data(input).sharesStorageWith(model_.data(input)) ||
                    baseline_.tensor(input).quantization != model_.tensor(input).quantization);
        };
        const Operator& op = model_.op(id);
        return op.inputs != baseline_.op(id).inputs ||
               fusedActivation(model_, id) != fusedActivation(baseline_, id) ||
               std::ranges::any_of(op.inputs, hasOtherData);
    }

    /// For an operator whose demands we cannot follow: it reads and writes what it did before.
    void keepEncodings(OpId id) {
        if (isNew(id)) {
            return;
        }
        const Operator old = baseline_.op(id);
        for (std::size_t slot = 0;
             slot < old.inputs.size() && old.inputs.size() == model_.op(id).inputs.size(); ++slot) {
            const TensorId input = model_.op(id).input(slot);
            const std::optional<Encoding> was = encodingOf(baseline_, old.inputs[slot]);
            if (was && encodingOf(model_, input) && !model_.tensor(input).isVariable &&
                !(model_.isConstant(input) && mending_.isPinned(input))) {
                mending_.convertInput({id, static_cast<int>(slot)}, *was);
            }
        }
        keepOutputTypes(id);
    }

    void matchTypes(OpId id, const OperatorDefinition& definition) {
        const Operator op = model_.op(id);
        const std::vector<std::size_t> slots = dataSlots(definition, op);
        for (const std::size_t slot : slots) {
            const std::optional<Encoding> is = encodingOf(model_, op.inputs[slot]);
            const std::optional<Encoding> wanted =
                !isNew(id)                           ? encodingOf(baseline_, baseline_.op(id).input(slot))
                : definition.input(slot)->sharesType ? encodingOf(model_, op.inputs[slots[0]])
                                                     : std::nullopt;
            if (!is || !wanted || is->type == wanted->type || takesAsItIs(definition.opcode, *is) ||
                (model_.isConstant(op.inputs[slot]) && mending_.isPinned(op.inputs[slot]))) {
                continue;
            }
            const std::optional<Range> range = knownRange(model_, op.inputs[slot]);
            mending_.convertInput({id, static_cast<int>(slot)}, is->isQuantized() ? is->as(wanted->type)
                                                                : range
                                                                    ? Encoding::covering(*range, wanted->type)
                                                                    : *wanted);
        }
    }

    static bool takesAsItIs(Opcode opcode, const Encoding& input) {
        return opcode == Opcode::QUANTIZE || opcode == Opcode::SHAPE || opcode == Opcode::RANK ||
               (opcode == Opcode::DEQUANTIZE && input.isQuantized());
    }

    /// For float weights that take the place of quantised ones.
    void quantizeWeights(OpId id, const OperatorDefinition& definition) {
        if (isNew(id) || !mending_.mayChange() || !accumulatorOf(baseline_, id)) {
            return;
        }
        const auto slot = static_cast<std::size_t>(definition.slotOf(Role::Weights));
        const TensorId weights = model_.op(id).input(slot);
        if (model_.isConstant(weights) && isFloat(model_.tensor(weights).type) &&
            !mending_.isPinned(weights) && !whyUnreadable(model_, weights)) {
            const TensorType type = baseline_.tensor(baseline_.op(id).input(slot)).type;
            const Array real = readConstant(model_, weights);
            storeAtNewScales(call_.editor(), ownOperand(call_, {id, static_cast<int>(slot)}), real, type);
            mending_.note(id, fmt::format("has its new weights quantised to {}", nameOf(type)));
        }
    }

    /// For a result whose type was set by hand.
    void keepOutputTypes(OpId id) {
        for (std::size_t slot = 0; slot < model_.op(id).outputs.size(); ++slot) {
            const TensorId output = model_.op(id).output(slot);
            const std::optional<Encoding> was = encodingOf(baseline_, output);
            const std::optional<Encoding> is = encodingOf(model_, output);
            if (mending_.isPinned(output) && was && is && was->type != is->type &&
                !(model_.opcode(id) == Opcode::QUANTIZE && is->isQuantized())) {
                mending_.convertOutput(id, slot, *was);
            }
        }
    }

    void setOutput(OpId id, std::size_t slot, const Encoding& encoding) {
        const TensorId output = model_.op(id).output(slot);
        const std::optional<Encoding> is = quantizedEncodingOf(model_, output);
        if (!is || is == encoding) {
            return;
        }
        if (!mending_.mayChange() || mending_.isPinned(output)) {
            mending_.convertOutput(id, slot, encoding);
            return;
        }
        call_.editor().changeTensor(output, [&](Tensor& tensor) { encoding.applyTo(tensor); });
        queueReaders(output);
        if (model_.isOutput(output)) {
            changedEnds_.insert(model_.subgraphOf(id));
        }
    }

    /// ONE prescribes slightly other scales than TFLite, so an old operator keeps the one that it had.
    void keepPrescribed(OpId id, const Encoding& prescribed) {
        const std::optional<Encoding> was =
            isNew(id) ? std::nullopt : quantizedEncodingOf(baseline_, baseline_.op(id).output());
        const std::optional<Encoding> is = encodingOf(model_, model_.op(id).output());
        if (isNew(id)) {
            setOutput(id, 0, prescribed);
        } else if (was && is != prescribed && was->type == prescribed.type) {
            setOutput(id, 0, *was);
        }
    }

    void shareGrid(OpId id, const OperatorDefinition& definition, const Encoding& output) {
        const Operator op = model_.op(id);
        const std::vector<std::size_t> slots = dataSlots(definition, op);
        std::vector<Encoding> inputs;
        for (const std::size_t slot : slots) {
            if (const auto input = quantizedEncodingOf(model_, op.inputs[slot]);
                input && input->type == output.type) {
                inputs.push_back(*input);
            }
        }
        if (slots.empty() || inputs.size() != slots.size() ||
            (!isNew(id) && !sharesOneGrid(baseline_, id, definition))) {
            return;
        }
        Encoding shared = inputs[0];
        if (std::ranges::count(inputs, shared) != std::ssize(inputs)) {
            const Range range = resultRange(model_, id).value_or(output.range());
            inputs.insert(inputs.begin(), output);
            const auto fit =
                std::ranges::find_if(inputs, [&](const Encoding& each) { return each.covers(range); });
            shared = !mending_.mayChange() ? output
                     : fit != inputs.end() ? *fit
                                           : Encoding::covering(range, output.type);
        }
        for (const std::size_t slot : slots) {
            mending_.convertInput({id, static_cast<int>(slot)}, shared);
        }
        for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
            setOutput(id, slot, shared);
        }
    }

    /// The default ones of a new operator.
    bool hasIdentityWeights(OpId id) const {
        return isNew(id) && accumulatorOf(model_, id) &&
               !baseline_.contains(tensorInRole(model_, id, Role::Weights));
    }

    /// A measured range is tighter than any bound, so it gives way only where the line widened the bound of
    /// this very operator. Otherwise one edit would coarsen every ADD down a residual network.
    void holdResults(OpId id, const Encoding& output, bool otherValues) {
        const std::optional<Range> bound = hasIdentityWeights(id)
                                               ? knownRange(model_, tensorInRole(model_, id, Role::Data))
                                               : resultRange(model_, id);
        const std::optional<Range> former = isNew(id) ? std::nullopt : resultRange(baseline_, id);
        if (mending_.isPinned(model_.op(id).output()) || (!otherValues && bound == former)) {
            return;
        }
        const bool isEdited = otherValues || model_.op(id).options != baseline_.op(id).options;
        if (bound && (!former || output.covers(*former) || (isEdited && former->united(*bound) != *former))) {
            const double needed = bound->united({}).width();
            const bool isCoarse =
                bound != former && needed > 0 && output.range().width() > mostSpareRange * needed;
            if (isCoarse || !output.covers(*bound)) {
                const Encoding chosen = Encoding::covering(*bound, output.type);
                setOutput(id, 0, chosen);
                mending_.note(id, fmt::format("has the range {} for its results", chosen.range().text()));
            }
        } else if (isEdited && (!bound || !output.covers(*bound))) {
            mending_.note(
                id, fmt::format(
                        "clips its results to {}; only a run can tell whether that range still suits them",
                        output.range().text()));
        }
    }

    void runInFloat(OpId id) {
        const Operator op = model_.op(id);
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            if (model_.contains(op.inputs[slot]) && storesQuantized(model_.tensor(op.inputs[slot]))) {
                mending_.convertInput({id, static_cast<int>(slot)}, {});
            }
        }
        mending_.convertOutput(id, 0, {});
    }

    /// A caller gets the encodings that it had; whoever runs the model is told of new ones.
    void followOutputs(int subgraph) {
        const std::vector<TensorId> old = baseline_.subgraph(subgraph).outputs;
        for (std::size_t position = 0;
             position < old.size() && old.size() == model_.subgraph(subgraph).outputs.size(); ++position) {
            const TensorId output = model_.subgraph(subgraph).outputs[position];
            const std::optional<Encoding> was = quantizedEncodingOf(baseline_, old[position]);
            const std::optional<Encoding> is = encodingOf(model_, output);
            if (!was || !is || is == was) {
                continue;
            }
            if (!isEntry(model_, subgraph) && mending_.mayChange() && !mending_.isPinned(output)) {
                mending_.convertSubgraphOutput(subgraph, position, *was);
            } else if (!mending_.isPinned(output)) {
                call_.addNote(fmt::format("output {} is {} now; it was {}",
                                          script::shown(model_.tensor(output).name), is->text(),
                                          was->text()));
            }
        }
    }

    EditCall& call_;
    const Model& model_;
    const Model& baseline_;
    Mending mending_;
    std::set<OpId, ExecutionOrder> pending_;
    /// Each is visited once, which ends the walk in a cycle too.
    std::unordered_set<OpId> queued_;
    std::set<int> changedEnds_;
};

} // namespace

void restoreQuantization(EditCall& call) {
    Restorer(call).run();
}

} // namespace circlet::quantized
