#include "core/model/constants.h"

#include "core/base/checked.h"
#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/model/element_codec.h"
#include "core/model/sparsity.h"

#include <cstring>

namespace circlet {
namespace {

std::vector<std::int64_t> sparsePositions(const Tensor& tensor, const Bytes& data) {
    const auto size = static_cast<std::int64_t>(elementSize(tensor.type));
    if (size == 0) {
        fail("values of type {} cannot be stored sparsely", nameOf(tensor.type));
    }
    const auto stored = static_cast<std::int64_t>(data.size());
    std::vector<std::int64_t> positions = denseIndices(*tensor.sparsity, tensor.shape, stored / size);
    // Runtimes never look at what follows the last value.
    if (std::ssize(positions) * size > stored) {
        fail("its sparsity describes {}, but it has {}", counted(std::ssize(positions), "value"),
             counted(stored, "byte"));
    }
    return positions;
}

void checkDenseSize(const Tensor& tensor, const Bytes& data, std::int64_t count) {
    const auto needed = storageSize(tensor.type, count);
    if (isGgml(tensor.type) && (tensor.shape.empty() || tensor.shape.back() % 32 != 0)) {
        fail("{} needs a last dimension that is a multiple of 32", nameOf(tensor.type));
    }
    if (!needed) {
        fail("values of type {} and shape {} have no defined bytes", nameOf(tensor.type),
             formatShape(tensor.shape));
    }
    if (data.size() != static_cast<std::uint64_t>(*needed)) {
        fail("it has {}, but {} {} takes {}", counted(static_cast<std::int64_t>(data.size()), "byte"),
             nameOf(tensor.type), formatShape(tensor.shape), formatCount(*needed));
    }
}

void checkReadable(const Tensor& tensor, const Bytes& data) {
    const auto count = elementCount(tensor.shape);
    if (tensor.externalBuffer != 0) {
        fail("its data lies in another file");
    }
    if (tensor.compression != CompressionType::NONE) {
        fail("its data is compressed, in a form that ONE does not describe");
    }
    if (!count) {
        fail("its shape {} has no definite number of elements", formatList(tensor.shape));
    }
    if (tensor.sparsity) {
        sparsePositions(tensor, data);
    } else if (tensor.type == TensorType::STRING) {
        Array(tensor.type, tensor.shape, data.load()).size();
    } else {
        checkDenseSize(tensor, data, *count);
    }
}

Array densify(const Tensor& tensor, const Bytes& data) {
    const std::vector<std::int64_t> positions = sparsePositions(tensor, data);
    const std::size_t size = elementSize(tensor.type);
    const Block stored = data.load();
    Block dense = Array(tensor.type, tensor.shape).block();
    const auto target = dense.mutableBytes();
    for (std::size_t i = 0; i < positions.size(); ++i) {
        std::memcpy(&target[positions[i] * size], stored.data() + i * size, size);
    }
    return {tensor.type, tensor.shape, std::move(dense)};
}

Array readValues(const Tensor& tensor, const Bytes& data) {
    return tensor.sparsity ? densify(tensor, data) : Array(tensor.type, tensor.shape, data.load());
}

} // namespace

std::optional<std::string> whyUnreadable(const Model& model, TensorId id) {
    return failureOf([&] { checkReadable(model.tensor(id), model.data(id)); });
}

Array readConstant(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    if (const auto reason = whyUnreadable(model, id)) {
        fail("the values of {} cannot be read: {}", inQuotes(elided(tensor.name, 80)), *reason);
    }
    return readValues(tensor, model.data(id));
}

Array readConstantRange(const Model& model, TensorId id, std::int64_t first, std::int64_t count) {
    const Tensor& tensor = model.tensor(id);
    if (tensor.sparsity || tensor.type == TensorType::STRING || whyUnreadable(model, id)) {
        return readConstant(model, id).strided({count}, {1}, first);
    }
    const std::int64_t total = elementCount(tensor.shape).value_or(0);
    if (first < 0 || count < 0 || first > total || count > total - first) {
        fail("{} from element {} on do not lie within {}", counted(count, "element"), first, total);
    }
    const detail::Packing packing = detail::packingOf(tensor.type);
    const std::int64_t skipped = first / packing.elements;
    const std::int64_t runs = divideRoundingUp(first + count, packing.elements) - skipped;
    Array part(tensor.type, {runs * packing.elements},
               model.data(id).slice(skipped * packing.bytes, runs * packing.bytes).load());
    if (isGgml(tensor.type)) {
        part = part.converted(TensorType::FLOAT32);
    }
    return part.size() == count ? part : part.strided({count}, {1}, first % packing.elements);
}

std::optional<Array> smallConstant(const Model& model, TensorId id, std::int64_t maxElements) {
    if (!model.isConstant(id) || elementCount(model.tensor(id).shape).value_or(INT64_MAX) > maxElements) {
        return std::nullopt;
    }
    return whyUnreadable(model, id) ? std::nullopt
                                    : std::optional(readValues(model.tensor(id), model.data(id)));
}

std::optional<std::vector<std::int64_t>> constantIntegers(const Model& model, TensorId id,
                                                          std::int64_t maxElements) {
    const Tensor* tensor = model.findTensor(id);
    const auto values =
        tensor != nullptr && isInteger(tensor->type) ? smallConstant(model, id, maxElements) : std::nullopt;
    return values ? std::optional(values->toIntegers()) : std::nullopt;
}

TensorId addConstant(Editor& editor, int subgraph, std::string name, const Array& values) {
    editor.emptyBuffer(); // Buffer 0 must be the empty one.
    const BufferId buffer = editor.addBuffer({.data = Bytes(values.block())});
    return editor.addTensor(
        subgraph,
        {.name = std::move(name), .type = values.type(), .shape = values.shape(), .buffer = buffer});
}

void writeConstant(Editor& editor, TensorId id, const Array& values) {
    editor.changeTensor(id, [&](Tensor& tensor) {
        tensor.type = values.type();
        if (tensor.dims() != values.shape()) {
            tensor.setDims(values.shape());
        }
        tensor.sparsity = {};
        tensor.compression = CompressionType::NONE;
        tensor.externalBuffer = 0;
    });
    editor.setData(id, Bytes(values.block()));
}

} // namespace circlet
