// x(i8) → OP → y(i8)   becomes   x(i8) → DEQUANTIZE → OP in float → QUANTIZE → y(i8)
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/mending.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

class FloatConverter {
public:
    explicit FloatConverter(EditCall& call) : call_(call), editor_(call.editor()), model_(call.model()) {}

    /// Call it in execution order, so that neighbours hand their results on in float.
    void convert(OpId id) {
        if (quantized::isConversion(model_, id)) {
            return;
        }
        if (hasTrait(model_, id, Trait::CallsSubgraphs)) {
            fail("{} calls subgraphs; select the operators in those", script::summarize(call_.before(), id));
        }
        Operator op = model_.op(id);
        editor_.setCurrentOrigins(op.origins);
        for (TensorId& input : op.inputs) {
            input = isQuantized(input) ? floatInput(input, id) : input;
        }
        for (TensorId& output : op.outputs) {
            output = isQuantized(output) ? floatOutput(output, id) : output;
        }
        quantized::dropIntegerSettings(op);
        setWithoutLeftovers(editor_, id, std::move(op));
        editor_.setCurrentOrigins({});
    }

    /// Removes the QUANTIZE operators whose readers all run in float now. False if nothing was quantised.
    bool finish() {
        for (const OpId id : quantizers_) {
            const TensorId result = model_.op(id).output();
            if (!isReadOrOutput(model_, result)) {
                const std::string name = model_.tensor(result).name;
                editor_.changeTensor(twins_[result], [&](Tensor& tensor) { tensor.name = name; });
                removeWithLeftovers(editor_, id);
            }
        }
        return !twins_.empty();
    }

private:
    bool isQuantized(TensorId id) const {
        return model_.contains(id) && quantized::storesQuantized(model_.tensor(id));
    }

    TensorId floatInput(TensorId id, OpId reader) {
        if (twins_.contains(id)) {
            return twins_[id];
        }
        const TensorId twin = twins_[id] = quantized::addTwin(call_, id, {});
        if (model_.isConstant(id)) {
            writeConstant(editor_, twin, quantized::realValuesOf(model_, id));
        } else if (model_.tensor(id).isVariable) {
            editor_.changeTensor(twin, [](Tensor& tensor) { tensor.isVariable = true; });
        } else {
            quantized::addConversion(editor_, id, twin, reader);
        }
        return twin;
    }

    TensorId floatOutput(TensorId id, OpId producer) {
        const TensorId twin = twins_[id] = quantized::addTwin(call_, id, {});
        quantizers_.push_back(quantized::addConversion(editor_, twin, id, model_.next(producer)));
        return twin;
    }

    EditCall& call_;
    Editor& editor_;
    const Model& model_;
    std::unordered_map<TensorId, TensorId> twins_;
    std::vector<OpId> quantizers_;
};

void runInFloat(EditCall& call) {
    std::vector<OpId> ids = call.operators();
    std::ranges::sort(ids, {}, [&](OpId id) { return call.before().indexOf(id); });
    FloatConverter converter(call);
    for (const OpId id : ids) {
        call.progress().checkCancelled();
        converter.convert(id);
    }
    if (!converter.finish()) {
        fail("nothing here computes on quantised tensors");
    }
    call.keepShapes();
    call.setLabel(fmt::format("Run {} in float", script::summarize(call.before(), ids)));
}

} // namespace

std::vector<EditCommand> floatCommands() {
    return {{"float", "OPERATORS", "Runs quantised operators in float", runInFloat}};
}

} // namespace circlet
