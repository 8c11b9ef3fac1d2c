#include "core/edit/ports/port.h"

#include "core/edit/operands.h"
#include "core/edit/tidy.h"

namespace circlet::ports {
namespace {

using quantized::Encoding;
using quantized::encodingOf;

TensorId otherSide(const Model& model, Side side, OpId id) {
    return side == Side::Inputs ? model.op(id).output() : model.op(id).input(0);
}

bool canAbsorb(const Model& model, Side side, TensorId port, OpId id) {
    const TensorId other = id.valid() ? otherSide(model, side, id) : TensorId();
    return model.contains(other) && model.op(id).outputs.size() == 1 && !model.isOutput(other) &&
           (side == Side::Inputs || (model.producer(other).valid() && model.consumers(port).empty()));
}

/// Those of an input must all give the same, and be all that reads its values.
std::vector<OpId> conversionsAt(const Model& model, Side side, TensorId port) {
    const std::vector<OpId> ids = operatorsAt(model, side, port);
    const auto converts = [&](OpId id) {
        if (!canAbsorb(model, side, port, id) || !quantized::isConversion(model, id)) {
            return false;
        }
        const std::optional<Encoding> other = encodingOf(model, otherSide(model, side, id));
        return other && other == encodingOf(model, otherSide(model, side, ids[0]));
    };
    return encodingOf(model, port) && std::ranges::all_of(ids, converts) ? ids : std::vector<OpId>();
}

} // namespace

Port::Port(Editor& editor, Side side, TensorId id, Namer namer)
    : builder_(editor, editor.model().subgraphOf(id)), side_(side), id_(id), namer_(std::move(namer)) {}

OpId Port::neighbour() const {
    const OpId id = side_ == Side::Outputs               ? model().producer(id_)
                    : model().consumers(id_).size() == 1 ? earliestReader(model(), id_)
                                                         : OpId();
    return canAbsorb(model(), side_, id_, id) ? id : OpId();
}

void Port::absorb(OpId id) {
    const Operator op = model().op(id);
    const TensorId other = otherSide(model(), side_, id);
    const Tensor form = model().tensor(other);
    editor().removeOperator(id);
    if (side_ == Side::Outputs) {
        editor().changeOperator(model().producer(other), [&](Operator& producer) {
            std::ranges::replace(producer.outputs, other, id_);
        });
    }
    editor().replaceConsumers(other, id_);
    editor().changeTensor(id_, [&](Tensor& port) {
        port.type = form.type;
        port.quantization = form.quantization;
        // A conversion does not change the shape, whatever the file says about the tensor behind it.
        if (model().opcode(op) == Opcode::TRANSPOSE) {
            port.shape = form.shape;
            port.shapeSignature = form.shapeSignature;
        }
    });
    removeLeftovers(editor(), op);
}

void Port::absorbConversion() {
    for (const OpId id : conversionsAt(model(), side_, id_)) {
        absorbed_ = model().tensor(otherSide(model(), side_, id));
        absorb(id);
    }
}

void Port::insert(Opcode opcode, const std::vector<TensorId>& constants, const std::string& suffix,
                  const std::function<void(Tensor&)>& change, const std::vector<NamedValue>& options) {
    const bool restores = (opcode == Opcode::QUANTIZE || opcode == Opcode::DEQUANTIZE) && absorbed_ &&
                          absorbed_->type == tensor().type &&
                          absorbed_->quantization == tensor().quantization;
    const std::string name =
        restores ? std::exchange(absorbed_, std::nullopt)->name : namer_(tensor().name + "/" + suffix);
    const TensorId inner = builder_.tensor(name, tensor().type, tensor().dims(), tensor().quantization);
    editor().changeTensor(inner, [&](Tensor& twin) {
        twin.shape = tensor().shape;
        twin.shapeSignature = tensor().shapeSignature;
    });
    const bool isInput = side_ == Side::Inputs;
    builder_.insertBefore(isInput ? earliestReader(model(), id_) : model().next(model().producer(id_)));
    if (!isInput) {
        editor().changeOperator(model().producer(id_), [&](Operator& producer) {
            std::ranges::replace(producer.outputs, id_, inner);
        });
    }
    editor().replaceConsumers(id_, inner);
    if (change) {
        editor().changeTensor(id_, change);
    }
    std::vector<TensorId> inputs{isInput ? id_ : inner};
    inputs.insert(inputs.end(), constants.begin(), constants.end());
    builder_.add(opcode, std::move(inputs), options, isInput ? inner : id_);
}

void Port::insertConversion(const Encoding& wanted) {
    const bool isFloat = tensor().type == TensorType::FLOAT32;
    const bool givesFloat = side_ == Side::Inputs ? isFloat : !wanted.isQuantized();
    insert(givesFloat ? Opcode::DEQUANTIZE : Opcode::QUANTIZE, {}, isFloat ? "float" : "quantized",
           [&](Tensor& port) { wanted.applyTo(port); });
}

void Port::convertTo(const Encoding& wanted) {
    const Encoding present = encoding().value_or(wanted);
    if (present == wanted) {
        return;
    }
    // TFLite has no QUANTIZE between UINT8 and INT16.
    const auto [narrow, wide] =
        present.type == TensorType::UINT8 ? std::pair(present, wanted) : std::pair(wanted, present);
    if (narrow.type == TensorType::UINT8 && wide.type == TensorType::INT16) {
        insertConversion(narrow.as(TensorType::INT8));
    }
    insertConversion(wanted);
}

TensorId Port::constant(const std::string& suffix, const Array& values, Shared<Quantization> quantization) {
    return builder_.weights(namer_(tensor().name + "/" + suffix), values, std::move(quantization));
}

std::vector<OpId> operatorsAt(const Model& model, Side side, TensorId id) {
    if (side == Side::Outputs) {
        return {model.producer(id)};
    }
    std::vector<OpId> readers;
    for (const Use& use : model.consumers(id)) {
        if (model.opcode(use.op) != Opcode::SHAPE) {
            readers.push_back(use.op);
        }
    }
    return readers;
}

std::optional<Encoding> graphEncodingOf(const Model& model, Side side, TensorId id) {
    const std::vector<OpId> conversions = conversionsAt(model, side, id);
    return encodingOf(model, conversions.empty() ? id : otherSide(model, side, conversions[0]));
}

bool losesNothing(const Encoding& source, const Encoding& middle) {
    return !middle.isQuantized() ||
           (source.isQuantized() && elementSize(source.type) == elementSize(middle.type) &&
            source.as(middle.type) == middle);
}

} // namespace circlet::ports
