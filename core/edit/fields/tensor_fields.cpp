#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/edit/fields/assignment.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/encoding.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/syntax/groups.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet::fields {
namespace {

bool isQuantizationField(const script::Step& step) {
    return step.is("scale") || step.is("zero_point") || step.is("quantized_dimension") || step.is("min") ||
           step.is("max");
}

template <class Number>
void setNumbers(std::vector<Number>& numbers, script::Path rest, std::vector<Number> values) {
    if (rest.empty()) {
        numbers = std::move(values);
        return;
    }
    script::expectEnd(rest.subspan(1));
    if (values.size() != 1) {
        fail("expected one number");
    }
    numbers[rest[0].indexBelow(numbers.size(), "channel")] = values[0];
}

/// Scales and zero points come in pairs, so zero points that are all alike follow the number of scales.
void setScales(Quantization& quantization, script::Path rest, std::string_view text) {
    std::vector<std::int64_t>& zeroPoints = quantization.zeroPoint;
    setNumbers(quantization.scale, rest, script::parseFloats(text));
    if (rest.empty() && std::ranges::adjacent_find(zeroPoints, std::not_equal_to()) == zeroPoints.end()) {
        zeroPoints.resize(quantization.scale.size(), zeroPoints.empty() ? 0 : zeroPoints[0]);
    }
}

void setQuantizationField(Quantization& quantization, script::Path path, std::string_view text) {
    const script::Step& field = path[0];
    const script::Path rest = path.subspan(1);
    if (field.is("scale")) {
        setScales(quantization, rest, text);
    } else if (field.is("zero_point")) {
        setNumbers(quantization.zeroPoint, rest, script::parseIntegers(text));
    } else if (field.is("min") || field.is("max")) {
        setNumbers(field.is("min") ? quantization.min : quantization.max, rest, script::parseFloats(text));
    } else if (field.is("quantized_dimension")) {
        script::expectEnd(rest);
        quantization.quantizedDimension = narrow<std::int32_t>(script::parseWhole(text));
    } else {
        failUnknownField("quantization", field, {"scale", "zero_point", "quantized_dimension", "min", "max"});
    }
}

Shared<Quantization> wholeQuantization(const Assignment& value) {
    const std::string_view text = value.text;
    if (value.references) {
        return value.model().tensor(value.tensor()).quantization;
    }
    if (script::isNone(text)) {
        return {};
    }
    if (!text.starts_with('{') || !text.ends_with('}')) {
        fail("expected none, {{scale: [0.5], zero_point: [0]}} or a tensor to copy from");
    }
    Quantization quantization;
    for (const std::string_view member : script::splitOutsideGroups(text.substr(1, text.size() - 2), ",")) {
        const std::size_t colon = member.find(':');
        const script::Step field{.name = script::parseText(trimmed(member.substr(0, colon)))};
        setQuantizationField(quantization, {&field, 1}, trimmed(member.substr(colon + 1)));
    }
    return quantization;
}

void setQuantization(const Assignment& value, TensorId id, script::Path path) {
    Shared<Quantization> quantization = value.model().tensor(id).quantization;
    if (path.empty()) {
        quantization = wholeQuantization(value);
    } else {
        setQuantizationField(quantization.edit(), path, value.text);
    }
    const bool keepsValues = value.keep == Keep::Values && value.model().isConstant(id);
    const Array real = keepsValues ? quantized::realValuesOf(value.model(), id) : Array();
    value.editor().changeTensor(id, [&](Tensor& tensor) { tensor.quantization = quantization; });
    if (keepsValues) {
        quantized::storeAtGivenScales(value.call, id, real);
    }
    value.call.scales().pinned.insert(id);
    value.call.scales().follow &= value.keep == Keep::Values;
}

/// Another type for a quantised input or output of a sound graph, to hold the same real values.
std::optional<quantized::Encoding> boundaryEncoding(const Model& model, TensorId id, TensorType type) {
    const std::optional<quantized::Encoding> old = quantized::quantizedEncodingOf(model, id);
    const auto isWrong = [&](OpId op) {
        return op.valid() && std::ranges::any_of(checkOperator(model, op), &Diagnostic::isWrongForEverybody);
    };
    const bool applies = old && old->type != type && (model.isInput(id) || model.isOutput(id)) &&
                         (type == TensorType::FLOAT32 || quantized::isActivationType(type)) &&
                         !isWrong(model.producer(id)) &&
                         std::ranges::none_of(model.consumers(id), isWrong, &Use::op);
    return applies ? std::optional(old->as(type)) : std::nullopt;
}

void setType(const Assignment& value, TensorId id) {
    const TensorType type = script::parseType(value.text);
    const bool isConstant = value.model().isConstant(id);
    const auto encoding =
        value.keep == Keep::Bytes || isConstant ? std::nullopt : boundaryEncoding(value.model(), id, type);
    value.call.scales().pinned.insert(id);
    if (encoding) {
        value.editor().changeTensor(id, [&](Tensor& tensor) { encoding->applyTo(tensor); });
        value.call.addNote(
            fmt::format("{} is {} now", script::shown(value.model().tensor(id).name), encoding->text()));
    } else if (value.keep == Keep::Bytes || !isConstant) {
        value.editor().changeTensor(id, [&](Tensor& tensor) { tensor.type = type; });
        value.call.scales().follow = false;
    } else if (const std::optional<std::string> reason = whyUnreadable(value.model(), id)) {
        fail("the values cannot be kept: {}. Add keep-bytes to change the type alone", *reason);
    } else {
        quantized::castValues(value.call, id, type);
    }
}

std::int64_t flatIndex(const script::Step& step, const Array& array) {
    const Shape& shape = array.shape();
    if (step.indices.size() != shape.size() || shape.empty()) {
        return static_cast<std::int64_t>(step.indexBelow(static_cast<std::size_t>(array.size()), "element"));
    }
    std::int64_t index = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (step.indices[axis] < 0 || step.indices[axis] >= shape[axis]) {
            fail("{} lies outside the shape {}", formatList(step.indices), formatShape(shape));
        }
        index = index * shape[axis] + step.indices[axis];
    }
    return index;
}

Array withElementSet(Array array, const script::Step& step, std::string_view text) {
    const std::int64_t index = flatIndex(step, array);
    if (array.type() != TensorType::STRING) {
        array.setText(index, text);
        return array;
    }
    std::vector<std::string> strings;
    for (std::int64_t i = 0; i < array.size(); ++i) {
        strings.push_back(i == index ? script::parseText(text) : std::string(array.string(i)));
    }
    return Array::ofStrings(array.shape(), strings);
}

/// `{3: 1.5, 17: 2}`, by flat index.
Array withElementsSet(Array array, std::string_view text) {
    for (const std::string_view member : script::splitOutsideGroups(text.substr(1, text.size() - 2), ",")) {
        const std::size_t colon = member.find(':');
        if (colon == std::string_view::npos) {
            fail("expected an index, a colon and a value, as in {{3: 1.5}}");
        }
        const script::Step step{.indices = {script::parseWhole(trimmed(member.substr(0, colon)))}};
        array = withElementSet(std::move(array), step, trimmed(member.substr(colon + 1)));
    }
    return array;
}

/// In a quantised tensor, whole numbers are the stored ones, as they are in a file for `load`.
bool meansRealValues(const Tensor& tensor, std::string_view text) {
    return quantized::storesQuantized(tensor) && text.find_first_of(".eE") != std::string_view::npos;
}

Array shapedFor(const Tensor& tensor, const Array& values) {
    if (elementCount(tensor.shape) == values.size()) {
        return values.reshaped(tensor.shape);
    }
    if (tensor.shape.size() > 1 && values.shape().size() != tensor.shape.size()) {
        fail("the shape {} takes {}, not {}; nest the list to change the shape too",
             formatShape(tensor.shape), counted(elementCount(tensor.shape).value_or(0), "value"),
             values.size());
    }
    return values.shape().empty() ? values.reshaped({1}) : values;
}

void setValues(const Assignment& value, TensorId id, script::Path rest) {
    const Tensor tensor = value.model().tensor(id);
    const bool isReal = meansRealValues(tensor, value.text);
    const auto present = [&] {
        return isReal ? quantized::realValuesOf(value.model(), id) : valuesOf(value.model(), id);
    };
    Array values;
    if (rest.empty() && value.text.starts_with('{') && value.text.ends_with('}')) {
        values = withElementsSet(present(), value.text);
    } else if (rest.empty()) {
        values =
            shapedFor(tensor, script::parseArray(isReal ? TensorType::FLOAT32 : tensor.type, value.text));
    } else {
        script::expectEnd(rest.subspan(1));
        values = withElementSet(present(), rest[0], value.text);
    }
    if (isReal) {
        quantized::storeRealValues(value.call, id, values);
    } else {
        storeValues(value.editor(), id, values);
    }
}

void setRawData(const Assignment& value, TensorId id) {
    const std::string bytes = script::parseBytes(value.text);
    const BufferId old = value.model().tensor(id).buffer;
    if (!bytes.empty()) {
        value.editor().setData(id, Bytes::copyOf(asBytes(bytes)));
    } else if (!value.model().contains(old) || !value.model().data(id).empty() ||
               (value.model().tensor(id).isVariable &&
                value.model().buffer(old).placement != Placement::Absent)) {
        removeData(value.editor(), id);
    }
}

void setShape(Tensor& tensor, script::Path rest, std::string_view text) {
    Shape dims = tensor.dims();
    const bool removes = rest.empty() && script::isNone(text);
    setNumbers(dims, rest, removes ? Shape() : script::parseDims(text));
    tensor.setDims(dims);
    tensor.hasShape = !removes;
}

void setStoredField(Tensor& tensor, const script::Step& field, std::string_view text) {
    if (field.is("name")) {
        tensor.name = script::parseText(text);
    } else if (field.is("shape_signature")) {
        tensor.shapeSignature = script::isNone(text) ? Shape() : script::parseDims(text);
        tensor.emptySlots.set(schema::table("Tensor").find("shape_signature")->slot, false);
    } else if (field.is("is_variable")) {
        tensor.isVariable = script::parseFlag(text);
    } else if (field.is("has_rank")) {
        tensor.hasRank = script::parseFlag(text);
    } else if (field.is("sparsity") && script::isNone(text)) {
        tensor.sparsity = {};
    } else {
        failUnknownField("a tensor", field,
                         {"name", "type", "shape", "shape_signature", "values", "data", "quantization",
                          "scale", "zero_point", "quantized_dimension", "min", "max", "is_variable",
                          "has_rank"});
    }
}

} // namespace

void setTensorField(const Assignment& value, TensorId id, script::Path path) {
    const script::Step& field = path[0];
    const script::Path rest = path.subspan(1);
    if (field.is("quantization") || isQuantizationField(field)) {
        setQuantization(value, id, field.is("quantization") ? rest : path);
    } else if (field.is("values") || field.isIndex()) {
        setValues(value, id, field.isIndex() ? path : rest);
    } else if (field.is("shape")) {
        value.editor().changeTensor(id, [&](Tensor& tensor) { setShape(tensor, rest, value.text); });
    } else if (!rest.empty()) {
        script::expectEnd(path);
    } else if (field.is("type")) {
        setType(value, id);
    } else if (field.is("data")) {
        setRawData(value, id);
    } else {
        value.editor().changeTensor(id, [&](Tensor& tensor) { setStoredField(tensor, field, value.text); });
    }
}

} // namespace circlet::fields
