// x(i64) → OP → y(i64)   becomes   x(i64) → CAST → OP in i32 → CAST → y(i64)
#include "core/builder/builder.h"
#include "core/edit/legalize.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

#include <map>

namespace circlet {
namespace {

/// The inputs that hold what the operator computes on. They have one type, and stand for themselves.
std::vector<std::size_t> plainOperands(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition == nullptr || !definition->isChecked() || !definition->isPure() ||
        definition->opcode == Opcode::BITCAST || definition->opcode == Opcode::CAST ||
        definition->family == Family::Quantization || check(model, *definition, op).firstError() != nullptr) {
        return {};
    }
    const std::vector<std::size_t> slots = quantized::dataSlots(*definition, op);
    const auto isPlain = [&](std::size_t slot) {
        const Tensor* tensor = model.findTensor(op.inputs[slot]);
        return tensor != nullptr && !quantized::storesQuantized(*tensor) && !tensor->isVariable &&
               tensor->type == model.tensor(op.inputs[slots[0]]).type;
    };
    return std::ranges::all_of(slots, isPlain) && definition->slotOf(Role::Weights) < 0
               ? slots
               : std::vector<std::size_t>();
}

/// What a CAST has only widened to give this tensor, if that has the type.
TensorId narrowSource(const Model& model, TensorId id, TensorType type) {
    const OpId producer = model.producer(id);
    const TensorId source =
        producer.valid() && model.opcode(producer) == Opcode::CAST ? model.op(producer).input(0) : TensorId();
    const TensorType wide = model.tensor(id).type;
    const bool isWidened = (type == TensorType::INT32 && wide == TensorType::INT64) ||
                           (type == TensorType::FLOAT32 && wide == TensorType::FLOAT64);
    return isWidened && model.contains(source) && model.tensor(source).type == type ? source : TensorId();
}

class Retyper {
public:
    Retyper(Editor& editor, OpId id, TensorType type)
        : editor_(editor), model_(editor.model()), builder_(editor, model_.subgraphOf(id)), id_(id),
          type_(type) {}

    void run(const std::vector<std::size_t>& slots) {
        const Operator old = model_.op(id_);
        Operator op = old;
        builder_.setNamePrefix(std::string(model_.name(id_)) + "/");
        builder_.insertBefore(id_);
        std::map<TensorId, TensorId> converted;
        for (const std::size_t slot : slots) {
            const auto [entry, isNew] = converted.try_emplace(old.inputs[slot]);
            entry->second = isNew ? convert(old.inputs[slot]) : entry->second;
            op.inputs[slot] = entry->second;
        }
        const std::vector<TensorFacts> results = infer(model_, *findDefinition(model_, op), op).outputs;
        for (std::size_t slot = 0; slot < std::min(results.size(), op.outputs.size()); ++slot) {
            const Tensor stored = model_.tensor(old.outputs[slot]);
            if (results[slot].type.value_or(stored.type) != stored.type) {
                op.outputs[slot] = builder_.tensor({}, type_, stored.dims());
            }
        }
        setWithoutLeftovers(editor_, id_, op);
        const OpId after = model_.next(id_);
        for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
            if (op.outputs[slot] != old.outputs[slot]) {
                addCast(op.outputs[slot], old.outputs[slot], after);
            }
        }
        for (const auto& entry : converted) {
            removeIdleCast(entry.first);
        }
    }

private:
    TensorId convert(TensorId input) {
        const Tensor tensor = model_.tensor(input);
        if (model_.isConstant(input)) {
            const Array values = readConstant(model_, input);
            if (isInteger(type_) && !values.fitsExactly(type_)) {
                fail("{} holds a value that {} cannot", objectName(model_, Object::of(input)), nameOf(type_));
            }
            return builder_.constant(values.converted(type_));
        }
        if (const TensorId source = narrowSource(model_, input, type_); source.valid()) {
            return source;
        }
        const TensorId twin = builder_.tensor({}, type_, tensor.dims());
        addCast(input, twin, id_);
        return twin;
    }

    void addCast(TensorId from, TensorId to, OpId before) {
        const Operator cast{.code = editor_.codeFor(Opcode::CAST),
                            .inputs = {from},
                            .outputs = {to},
                            .options = Options("CastOptions", {{"in_data_type", model_.tensor(from).type},
                                                               {"out_data_type", model_.tensor(to).type}})};
        editor_.addOperator(model_.subgraphOf(id_), cast, before);
    }

    void removeIdleCast(TensorId result) {
        if (model_.contains(result) && narrowSource(model_, result, type_).valid() &&
            !isReadOrOutput(model_, result)) {
            removeWithLeftovers(editor_, model_.producer(result));
        }
    }

    Editor& editor_;
    const Model& model_;
    Builder builder_;
    OpId id_;
    TensorType type_;
};

} // namespace

std::optional<TensorType> plainTypeOf(const Model& model, OpId id) {
    const std::vector<std::size_t> slots = plainOperands(model, id);
    return slots.empty() ? std::nullopt : std::optional(model.tensor(model.op(id).inputs[slots[0]]).type);
}

void computeIn(Editor& editor, OpId id, TensorType type) {
    const std::optional<TensorType> old = plainTypeOf(editor.model(), id);
    if (!old) {
        fail("{} does not compute on plain numbers of one type; for a quantised operator, use float",
             objectName(editor.model(), Object::of(id)));
    }
    if (old != type) {
        editor.setCurrentOrigins(editor.model().op(id).origins);
        Retyper(editor, id, type).run(plainOperands(editor.model(), id));
        editor.setCurrentOrigins({});
    }
}

} // namespace circlet
