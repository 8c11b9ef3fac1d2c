#include "core/quantize/rewriting.h"

#include "core/base/text.h"
#include "core/edit/quantized/mending.h"
#include "core/edit/tidy.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {

TensorId Rewriting::addTwin(TensorId id, const Encoding& encoding) {
    Tensor twin = editor.model().tensor(id);
    twin.name = names_.make(twin.name + "/" + lowercased(nameOf(encoding.type)));
    twin.buffer = {};
    twin.sparsity = {};
    encoding.applyTo(twin);
    return editor.addTensor(editor.model().subgraphOf(id), std::move(twin));
}

void Rewriting::addConversion(TensorId from, TensorId to, OpId before, OpId owner) {
    const OpId id = quantized::addConversion(editor, from, to, before);
    if (owner.valid()) {
        editor.inheritOrigins(id, owner);
    }
}

TensorId Rewriting::storedCopy(TensorId id, TensorType type, const Quantization& quantization) {
    for (const TensorId copy : copies_[id]) {
        const Tensor& tensor = editor.model().tensor(copy);
        if (tensor.type == type && (!tensor.quantization || *tensor.quantization == quantization)) {
            return copy;
        }
    }
    const TensorId copy =
        addCopy(id, type, quantization, storedBytes(editor.base(), id, type, quantization, *plan_.scheme));
    return copies_[id].emplace_back(copy);
}

TensorId Rewriting::addCopy(TensorId id, TensorType type, const Quantization& quantization, Bytes data) {
    const TensorId copy = addTwin(id, {type});
    editor.changeTensor(copy, [&](Tensor& tensor) {
        tensor.quantization = quantization.scale.empty() ? Shared<Quantization>() : quantization;
    });
    editor.setData(copy, std::move(data));
    copied_.emplace_back(id, copy);
    return copy;
}

Model Rewriting::finish() {
    for (const auto& [id, copy] : copied_) {
        const bool wasThere = editor.model().contains(id);
        removeIfUnused(editor, id);
        if (wasThere && !editor.model().contains(id)) {
            editor.changeTensor(
                copy, [&, id = id](Tensor& tensor) { tensor.name = editor.base().tensor(id).name; });
        }
    }
    return editor.model();
}

void setOption(Editor& editor, OpId id, std::string_view field, const FieldValue& value) {
    Options options = effectiveOptions(editor.model(), id);
    if (options.has(field) && options.value(field) != value) {
        options.set(field, value);
        editor.changeOperator(id, [&](Operator& op) { setOptionsTable(op, std::move(options)); });
    }
}

Model rewritten(const Model& floats, const Plan& plan) {
    return plan.scheme->needsRanges() ? withIntegers(floats, plan) : withSmallWeights(floats, plan);
}

} // namespace circlet::quantizer
