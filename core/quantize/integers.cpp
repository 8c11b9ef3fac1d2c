// The schemes in which operators compute on integers. Each float tensor takes the encoding that its producer
// writes, and a reader that needs another gets a QUANTIZE or a DEQUANTIZE.
#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/quantize/rewriting.h"
#include "core/quantize/sharing.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {
namespace {

/// Those whose ends may change. Unlike `entrySubgraphs`, it leaves out one that an operator calls too.
std::set<std::int64_t> uncalledEntries(const Model& model) {
    std::set<std::int64_t> entries{0};
    for (const Signature& signature : model.info().signatures) {
        entries.insert(signature.subgraph);
    }
    for (const OpId id : allOperators(model)) {
        for (const std::int64_t called : calledSubgraphs(model.op(id))) {
            entries.erase(called);
        }
    }
    return entries;
}

/// A coarser scale for the weights of a channel lets its bias take no more than half of INT32.
void makeRoomForBias(Quantization& weights, float inputScale, std::span<const float> bias) {
    constexpr double room = INT32_MAX / 2.0;
    for (std::size_t channel = 0; channel < bias.size(); ++channel) {
        float& scale = weights.scale[channel % weights.scale.size()];
        scale = std::max(scale, static_cast<float>(std::abs(bias[channel]) / (room * inputScale)));
    }
}

Array storedBias(const Array& real, TensorType type, const Quantization& sums, bool isOnes) {
    if (!isOnes) {
        return quantize(real, type, sums);
    }
    // ONE multiplies in float, which decides the last digits of a large bias.
    std::vector<double> stored;
    for (const float value : real.values<float>()) {
        stored.push_back(std::round(value * (1 / sums.scale[stored.size() % sums.scale.size()])));
    }
    return Array::of(real.shape(), stored).converted(type);
}

class IntegerWriter {
public:
    IntegerWriter(const Model& floats, const Plan& plan)
        : floats_(floats), plan_(plan), scheme_(*plan.scheme), sharing_(floats, plan),
          rewriting_(floats, plan) {}

    Model run() {
        const std::set<std::int64_t> entries = uncalledEntries(floats_);
        for (int subgraph = 0; subgraph < floats_.subgraphCount(); ++subgraph) {
            const bool isEntry = entries.contains(subgraph);
            for (const TensorId id : floats_.subgraph(subgraph).inputs) {
                if (isFloat32(floats_, id)) {
                    const Encoding encoding =
                        endEncoding(id, isEntry ? plan_.inputType : TensorType::FLOAT32);
                    encode(id, encoding);
                    forms_[id] = {{encoding, id}};
                }
            }
            for (const OpId id : floats_.operators(subgraph)) {
                writeInputs(id);
                writeOutputs(id, isEntry ? plan_.outputType : TensorType::FLOAT32);
            }
        }
        return rewriting_.finish();
    }

private:
    using Form = std::pair<Encoding, TensorId>;

    Editor& editor() { return rewriting_.editor; }

    void encode(TensorId id, const Encoding& encoding) {
        editor().changeTensor(id, [&](Tensor& tensor) { encoding.applyTo(tensor); });
    }

    Encoding endEncoding(TensorId id, TensorType type) const {
        if (type == TensorType::FLOAT32 || plan_.floatEnds.contains(id)) {
            return {};
        }
        const SharedGrid* narrow = sharing_.find(id, Precision::Bits8);
        const SharedGrid* wide = sharing_.find(id, Precision::Bits16);
        const bool isWide = type == TensorType::INT16;
        if (const SharedGrid* alike = isWide ? wide : narrow) {
            return alike->encoding.as(type);
        }
        const auto range = plan_.ranges.find(id);
        if (range == plan_.ranges.end()) {
            fail("{} cannot become {}, since its range is not known", inQuotes(floats_.tensor(id).name),
                 nameOf(type));
        }
        return scheme_.encodingFor(range->second, type);
    }

    /// The tensor that holds the values of a float tensor in this encoding.
    TensorId formOf(TensorId id, const Encoding& wanted, OpId reader) {
        if (floats_.isConstant(id)) {
            return wanted.isQuantized() ? rewriting_.storedCopy(id, wanted.type, wanted.grid.quantization())
                                        : id;
        }
        auto& forms = forms_[id];
        if (forms.empty()) {
            forms.emplace_back(Encoding(), id);
        }
        const auto found = std::ranges::find(forms, wanted, &Form::first);
        if (found != forms.end()) {
            return found->second;
        }
        const TensorId twin = rewriting_.addTwin(id, wanted);
        convert(id, {wanted, twin}, reader, reader);
        return twin;
    }

    void convert(TensorId id, const Form& to, OpId before, OpId owner) {
        Form from = forms_[id].front();
        if (from.first.isQuantized() && plan_.lackedConversions.contains({from.first.type, to.first.type})) {
            const TensorId real = rewriting_.addTwin(id, {});
            rewriting_.addConversion(std::exchange(from.second, real), real, before, owner);
        }
        rewriting_.addConversion(from.second, to.second, before, owner);
        forms_[id].push_back(to);
    }

    void writeInputs(OpId id) {
        const Precision precision = plan_.precisionOf(id);
        const Operator& op = floats_.op(id);
        for (const std::size_t slot : valueSlots(floats_, id)) {
            const Encoding wanted =
                precision == Precision::Float ? Encoding() : sharing_.readAt(id, slot).encoding;
            const bool isExact = wanted.isQuantized() && storesExactly(id, slot);
            editor().setInput(id, slot,
                              isExact ? exactCopy(op.input(slot), wanted.type)
                                      : formOf(op.input(slot), wanted, id));
        }
        if (precision != Precision::Float && isLayer(floats_, id)) {
            writeLayer(id, precision);
        }
        if (precision == Precision::Bits16 && !scheme_.isOnes) {
            setOption(editor(), id, "pot_scale_int16", false);
            setOption(editor(), id, "quantized_bias_type", TensorType::INT64);
        }
    }

    void writeOutputs(OpId id, TensorType endType) {
        const Precision precision = plan_.precisionOf(id);
        const OpId next = editor().model().next(id);
        for (std::size_t slot = 0; slot < floats_.op(id).outputs.size(); ++slot) {
            const TensorId output = floats_.op(id).output(slot);
            if (!isFloat32(floats_, output)) {
                continue;
            }
            const Encoding written =
                precision == Precision::Float ? Encoding() : sharing_.find(output, precision)->encoding;
            const Encoding given = floats_.isOutput(output) ? endEncoding(output, endType) : written;
            encode(output, given);
            const TensorId home = given == written ? output : rewriting_.addTwin(output, written);
            forms_[output] = {{written, home}};
            if (home != output) {
                editor().changeOperator(id, [&](Operator& op) { op.outputs[slot] = home; });
                convert(output, {given, output}, next, id);
            }
        }
    }

    /// ONE gives each element of these its own scale.
    bool storesExactly(OpId id, std::size_t slot) const {
        const Opcode opcode = floats_.opcode(id);
        const TensorId input = floats_.op(id).input(slot);
        const Shape& shape = floats_.tensor(input).shape;
        return scheme_.isOnes && plan_.choices.at(id).byChannel && slot > 0 && floats_.isConstant(input) &&
               (opcode == Opcode::PRELU || opcode == Opcode::INSTANCE_NORM || opcode == Opcode::RMS_NORM) &&
               !shape.empty() && elementCount(shape) == shape.back();
    }

    TensorId exactCopy(TensorId id, TensorType type) {
        const Array real = readConstant(floats_, id);
        Quantization quantization{.quantizedDimension = static_cast<std::int32_t>(real.shape().size() - 1)};
        std::vector<std::int64_t> stored;
        for (const float value : real.values<float>()) {
            const bool isShifted = value < 0 && type == TensorType::UINT8;
            quantization.scale.push_back(std::abs(value));
            quantization.zeroPoint.push_back(isShifted ? 1 : 0);
            stored.push_back(quantization.zeroPoint.back() + (value < 0 ? -1 : 1));
        }
        return rewriting_.addCopy(id, type, quantization,
                                  Bytes(Array::ofIntegers(type, real.shape(), stored).block()));
    }

    void writeLayer(OpId id, Precision precision) {
        const OperatorDefinition& definition = *findDefinition(floats_, id);
        const auto slotOf = [&](Role role) { return static_cast<std::size_t>(definition.slotOf(role)); };
        const TensorId weights = tensorInRole(floats_, id, Role::Weights);
        const TensorId bias = tensorInRole(floats_, id, Role::Bias);
        const Grid input = sharing_.readAt(id, slotOf(Role::Data)).encoding.grid;
        const TensorType type = scheme_.weightType(precision);

        Quantization steps = layerQuantization(floats_, id, plan_);
        if (bias.valid()) {
            const Array real = correctedBias(floats_, id, plan_);
            if (type != TensorType::INT16) {
                makeRoomForBias(steps, input.scale, real.values<float>());
            }
            Quantization sums = accumulatorQuantization(input.quantization(), steps);
            sums.quantizedDimension =
                static_cast<std::int32_t>(std::max<std::size_t>(real.shape().size(), 1) - 1);
            const TensorType sumType = precision == Precision::Bits16 ? TensorType::INT64 : TensorType::INT32;
            editor().setInput(
                id, slotOf(Role::Bias),
                rewriting_.addCopy(bias, sumType, sums,
                                   Bytes(storedBias(real, sumType, sums, scheme_.isOnes).block())));
        }
        editor().setInput(id, slotOf(Role::Weights), rewriting_.storedCopy(weights, type, steps));
    }

    const Model& floats_;
    const Plan& plan_;
    const Scheme& scheme_;
    Sharing sharing_;
    Rewriting rewriting_;
    /// Of each float tensor, first the one that is written.
    std::unordered_map<TensorId, std::vector<Form>> forms_;
};

} // namespace

Model withIntegers(const Model& floats, const Plan& plan) {
    return IntegerWriter(floats, plan).run();
}

} // namespace circlet::quantizer
