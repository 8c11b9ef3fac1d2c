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

/// Longer stretches without a counterpart are not run again for each of their readers.
constexpr int mostUnpairedOperators = 64;

/// Both models have run as a whole, so an error means that an operator cannot run alone on these tensors.
template <class Action>
auto unlessUnfit(Action action) -> std::optional<decltype(action())> {
    try {
        return action();
    } catch (const FileError&) {
        throw;
    } catch (const Error&) {
        return std::nullopt;
    }
}

void requireRepeatable(const Model& model, OpId id) {
    const auto isResource = [&](TensorId tensor) {
        return model.contains(tensor) && model.tensor(tensor).type == TensorType::RESOURCE;
    };
    if (!id.valid() || hasTrait(model, id, Trait::Random) ||
        std::ranges::any_of(model.op(id).inputs, isResource) ||
        std::ranges::any_of(model.op(id).outputs, isResource)) {
        fail("it cannot run alone");
    }
}

/// What a variable holds when its only operator first runs.
Array initialState(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    if (model.consumers(id).size() > 1) {
        fail("it shares its state");
    }
    if (!model.data(id).empty()) {
        return readConstant(model, id);
    }
    return holdsQuantizedValues(tensor)
               ? quantize(Array(TensorType::FLOAT32, tensor.shape), tensor.type, *tensor.quantization)
               : Array(tensor.type, tensor.shape);
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): the budget bounds the depth.
class PairedRun::Attempt {
public:
    Attempt(const PairedRun& run, Purpose purpose) : run_(run), blames_(purpose == Purpose::Blame) {}

    Array computeInB(TensorId output) {
        const Model& b = run_.b_;
        OperandValues operands = operandsFor(b, output, forB_, [&](TensorId input) {
            const auto origin = run_.origins_.find(input);
            return origin != run_.origins_.end() ? feed(input, origin->second) : computeInB(input);
        });
        if (!blames_) {
            return outputGiven(b, output, operands);
        }
        realignBias(b, b.producer(output), operands);
        const Model aligned =
            hasTrait(b, b.producer(output), Trait::MovesData) ? withInputsLike(b, output, operands) : b;
        return outputGiven(aligned, output, operands);
    }

    OwnResult resultFor(TensorId inB) {
        Array actual = computeInB(inB);
        const TensorId inA = run_.origins_.at(inB);
        budget_ = mostUnpairedOperators;
        // A conversion that only B has is held against its own input.
        if (const auto fed = forA_.find(inA); fed != forA_.end()) {
            return {fed->second, std::move(actual)};
        }
        const std::optional<Array> expected = unlessUnfit([&] { return computeInA(inA); });
        return {expected ? *expected : recorded(inA), std::move(actual)};
    }

private:
    const Array& recorded(TensorId inA) const {
        const auto found = run_.ofA_.tensors.find(inA);
        if (found == run_.ofA_.tensors.end()) {
            fail("the first model did not compute it");
        }
        return found->second;
    }

    /// Fills in the operands of the producer of `output`, taking those that are computed from `valueOf`.
    template <class ValueOf>
    OperandValues operandsFor(const Model& model, TensorId output, OperandValues& known, ValueOf valueOf) {
        const OpId id = model.producer(output);
        requireRepeatable(model, id);
        if (--budget_ < 0) {
            fail("too many operators have no counterpart");
        }
        OperandValues operands;
        for (const TensorId input : model.op(id).inputs) {
            if (input.isNone() || model.isConstant(input)) {
                continue;
            }
            if (!known.contains(input)) {
                Array values = model.tensor(input).isVariable ? initialState(model, input) : valueOf(input);
                known.emplace(input, std::move(values));
            }
            operands[input] = known.at(input);
        }
        return operands;
    }

    Array feed(TensorId inB, TensorId inA) {
        const Tensor& source = run_.a_.tensor(inA);
        Array values = valuesAsStoredIn(run_.b_.tensor(inB), source, recorded(inA));
        forA_[inA] = blames_ ? valuesAsStoredIn(source, run_.b_.tensor(inB), values) : recorded(inA);
        return values;
    }

    Array computeInA(TensorId output) {
        const Model& a = run_.a_;
        return outputGiven(a, output, operandsFor(a, output, forA_, [&](TensorId input) {
                               return run_.pairedInA_.contains(input) ? recorded(input) : computeInA(input);
                           }));
    }

    const PairedRun& run_;
    bool blames_;
    int budget_ = mostUnpairedOperators;
    OperandValues forA_;
    OperandValues forB_;
};
// NOLINTEND(misc-no-recursion)

PairedRun::PairedRun(const Model& a, const Model& b, const Origins& origins, const RunResult& ofA)
    : a_(a), b_(b), origins_(origins), ofA_(ofA) {
    for (const auto& [inB, inA] : origins) {
        pairedInA_.insert(inA);
    }
}

std::optional<OwnResult> PairedRun::runAlone(TensorId inB, Purpose purpose) const {
    return unlessUnfit([&] { return Attempt(*this, purpose).resultFor(inB); });
}

std::optional<Array> PairedRun::computeAlone(TensorId inB) const {
    return unlessUnfit([&] { return Attempt(*this, Purpose::Proof).computeInB(inB); });
}

} // namespace circlet::analysis
