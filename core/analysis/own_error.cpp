// A tensor's scale is its producer's choice, so what a bad scale does must count against the producer and
// not against the readers. Hence A's operator gets the same rounded inputs as B's, and whatever B's
// operator merely assumes about the scale of an input is made true first.
#include "core/analysis/own_error.h"

#include "core/analysis/real_values.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/run/evaluate.h"

#include <algorithm>
#include <cmath>

namespace circlet::analysis {
namespace {

using OperandValues = std::unordered_map<TensorId, Array>;

Array outputGiven(const Model& model, TensorId output, const OperandValues& operands) {
    const OpId id = model.producer(output);
    const Operator& op = model.op(id);
    std::vector<const Array*> inputs(op.inputs.size());
    std::ranges::transform(op.inputs, inputs.begin(), [&](TensorId input) {
        return operands.contains(input) ? &operands.at(input) : nullptr;
    });
    const auto slot = static_cast<std::size_t>(std::ranges::find(op.outputs, output) - op.outputs.begin());
    return evaluateOperator(model, id, inputs).at(slot);
}

/// A bias is taken to be in units of input scale times weight scale, whatever it declares.
void realignBias(const Model& model, OpId id, OperandValues& operands) {
    const auto operandFor = [&](Role role) {
        return model.op(id).input(static_cast<std::size_t>(findDefinition(model, id)->slotOf(role)));
    };
    const auto scaleOf = [&](Role role) {
        const Tensor* tensor = model.findTensor(operandFor(role));
        return tensor != nullptr && tensor->isQuantized() ? double{tensor->quantization->scale.front()} : 0;
    };
    const double product = scaleOf(Role::Data) * scaleOf(Role::Weights);
    const double factor = product > 0 ? scaleOf(Role::Bias) / product : 0;
    const TensorId bias = operandFor(Role::Bias);
    if (std::isnormal(factor) && std::abs(factor - 1) > 0.01 && model.isConstant(bias)) {
        std::vector<double> values = readConstant(model, bias).toDoubles();
        std::ranges::transform(values, values.begin(), [=](double value) { return value * factor; });
        operands[bias] = Array::of(model.tensor(bias).shape, values).converted(model.tensor(bias).type);
    }
}

/// An operator that only moves elements takes its inputs to be quantised like its output.
Model withInputsLike(const Model& model, TensorId output, OperandValues& operands) {
    const Tensor& like = model.tensor(output);
    Editor editor(model);
    for (auto& [id, values] : operands) {
        const Tensor& input = model.tensor(id);
        if (holdsQuantizedValues(like) && holdsQuantizedValues(input) && input.type == like.type &&
            input.quantization != like.quantization) {
            values = valuesAsStoredIn(like, input, values);
            editor.changeTensor(id, [&](Tensor& tensor) { tensor.quantization = like.quantization; });
        }
    }
    return editor.model();
}

std::optional<OwnResult> runBoth(const PairedRun& run, TensorId inB) {
    const OpId id = run.b.producer(inB);
    OperandValues forA;
    OperandValues forB;
    for (const TensorId input : run.b.op(id).inputs) {
        const auto origin = run.originOf.find(input);
        if (origin != run.originOf.end() && run.ofA.tensors.contains(origin->second)) {
            const Tensor& source = run.a.tensor(origin->second);
            forB[input] = valuesAsStoredIn(run.b.tensor(input), source, run.ofA.tensors.at(origin->second));
            forA[origin->second] = valuesAsStoredIn(source, run.b.tensor(input), forB[input]);
        } else if (!input.isNone() && !run.b.isConstant(input)) {
            return std::nullopt;
        }
    }
    realignBias(run.b, id, forB);
    const Model b = hasTrait(run.b, id, Trait::MovesData) ? withInputsLike(run.b, inB, forB) : run.b;
    const TensorId inA = run.originOf.at(inB);
    const OpId producer = run.a.producer(inA);
    const auto isFed = [&](TensorId input) {
        return input.isNone() || run.a.isConstant(input) || forA.contains(input);
    };
    const bool readsTheSame = producer.valid() && std::ranges::all_of(run.a.op(producer).inputs, isFed);
    return OwnResult{readsTheSame ? outputGiven(run.a, inA, forA) : run.ofA.tensors.at(inA),
                     outputGiven(b, inB, forB)};
}

} // namespace

std::optional<OwnResult> runAlone(const PairedRun& run, TensorId inB) {
    try {
        return runBoth(run, inB);
    } catch (const FileError&) {
        throw;
    } catch (const Error&) {
        // B has run as a whole, so it is a tensor of A that does not fit.
        return std::nullopt;
    }
}

} // namespace circlet::analysis
