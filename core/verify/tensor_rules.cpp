// The rules about one tensor: its type, shape, data and quantisation, and where its value comes from.
#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/findings/problems.h"
#include "core/formats/metadata/references.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/verify/rules.h"

#include <cmath>

namespace circlet::verifier {
namespace {

class TensorRules {
public:
    TensorRules(const Model& model, TensorId id, std::vector<Diagnostic>& into)
        : model_(model), id_(id), tensor_(model.tensor(id)), problems_(into) {}

    void check(const Namesakes& namesakes) {
        const bool typeIsKnown = checkType();
        const bool shapeIsSound = checkShape();
        const bool bufferIsThere = checkBuffer();
        if (typeIsKnown && shapeIsSound && bufferIsThere) {
            checkData();
        }
        if (tensor_.quantization) {
            checkQuantization(*tensor_.quantization, shapeIsSound);
        }
        checkFlow(bufferIsThere);
        if (const auto namesake = namesakes.find(id_); namesake != namesakes.end()) {
            problems_
                .warning(Code::DUPLICATE_NAME, place("name"), "{} has the same name as {}", label(),
                         objectName(model_, Object::of(namesake->second)))
                .related = {Object::of(namesake->second)};
        }
    }

private:
    Place place(std::string_view field = {}) const { return placeOf(model_, id_, field); }
    std::string label() const { return labelOf(model_, id_); }

    bool checkType() {
        if (existsIn(model_.format(), tensor_.type)) {
            return true;
        }
        setValues(problems_.error(Code::UNKNOWN_TYPE, place("type"),
                                  "{} has type {}, which {} does not define", label(), nameOf(tensor_.type),
                                  nameOf(model_.format())),
                  nameOf(tensor_.type), "a tensor type");
        return false;
    }

    bool checkShape() {
        const Shape& shape = tensor_.shape;
        const Shape& signature = tensor_.shapeSignature;
        if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
            setValues(
                problems_.error(
                    Code::NEGATIVE_DIMENSION, place("shape"),
                    "the shape of {} is {}; a dynamic dimension is 1 in shape and -1 in shape_signature",
                    label(), formatList(shape)),
                formatList(shape), "sizes of 0 or more");
            return false;
        }
        if (signature.empty()) {
            return true;
        }
        if (signature.size() != shape.size()) {
            setValues(
                problems_.error(Code::SHAPE_SIGNATURE, place("shape_signature"),
                                "shape_signature of {} is {}; it must have as many entries as its shape, {}",
                                label(), formatList(signature), formatList(shape)),
                formatList(signature), counted(std::int64_t(shape.size()), "entry", "entries"));
            return false;
        }
        const auto fits = [](std::int64_t size, std::int64_t entry) {
            return entry == size || entry == dynamicDim;
        };
        if (!std::ranges::equal(shape, signature, fits)) {
            setValues(
                problems_.warning(Code::SHAPE_SIGNATURE, place("shape_signature"),
                                  "shape_signature of {} is {}; apart from -1 it should repeat the shape, {}",
                                  label(), formatList(signature), formatList(shape)),
                formatList(signature), formatList(shape));
        }
        return true;
    }

    bool checkBuffer() {
        if (!model_.contains(tensor_.buffer)) {
            const std::int64_t index = model_.indexOf(tensor_.buffer);
            // Buffer 0 means "no data" even in a file that leaves it out.
            if (index != 0) {
                problems_.outOfRange(Code::DANGLING_BUFFER, place("buffer"), label() + " points at buffer",
                                     index, model_.buffers().size(), "buffer");
            }
            return index == 0;
        }
        const Buffer& buffer = model_.buffer(tensor_.buffer);
        if (buffer.strayOffset > 1 && buffer.straySize > 0 && buffer.data.empty()) {
            problems_.error(
                Code::BUFFER_RANGE, place("buffer"),
                "the data of {} is said to be {} bytes from offset {}, which lies outside the file", label(),
                buffer.straySize, buffer.strayOffset);
            return false;
        }
        return true;
    }

    void checkData() {
        const std::uint64_t size = model_.data(id_).size();
        if (size == 0 || tensor_.compression != CompressionType::NONE) {
            return;
        }
        if (!model_.producers(id_).empty()) {
            problems_.warning(Code::IGNORED_DATA, place("buffer"),
                              "{} has {} of data, although an operator writes it", label(),
                              formatBytes(size));
        } else if (model_.isInput(id_) && !tensor_.isVariable) {
            problems_.warning(Code::IGNORED_DATA, place("buffer"),
                              "{} has {} of data, although it is an input of the subgraph", label(),
                              formatBytes(size));
        } else if (tensor_.sparsity || tensor_.type == TensorType::STRING) {
            checkEncodedData();
        } else if (model_.isConstant(id_) && (storageSize(tensor_.type, 32).has_value())) {
            checkDenseSize(size);
        }
    }

    void checkEncodedData() {
        if (const auto reason = model_.isConstant(id_) ? whyUnreadable(model_, id_) : std::nullopt) {
            problems_.error(Code::CONSTANT_DATA, place("buffer"), "the data of {} cannot be read: {}",
                            label(), printable(*reason));
        }
    }

    void checkDenseSize(std::uint64_t size) {
        const auto count = elementCount(tensor_.shape);
        const auto needed = count ? storageSize(tensor_.type, *count) : std::nullopt;
        if ((needed && static_cast<std::uint64_t>(*needed) == size) || formats::hasLookupTable(model_, id_)) {
            return;
        }
        const std::string expected = needed ? counted(*needed, "byte") : "a size that no buffer can have";
        const std::string found = counted(std::int64_t(size), "byte");
        setValues(problems_.error(Code::BUFFER_SIZE, place("buffer"), "{} has {} of data; {} {} takes {}",
                                  label(), found, nameOf(tensor_.type), formatShape(tensor_.shape), expected),
                  found, expected);
    }

    void checkQuantization(const Quantization& quantization, bool shapeIsSound) {
        if (quantization.details.kind != QuantizationDetails::Kind::None) {
            checkQuantizationTensors(quantization.details);
            return;
        }
        // Nothing reads the parameters of a float tensor.
        if (isFloat(tensor_.type) || (quantization.scale.empty() && quantization.zeroPoint.empty())) {
            return;
        }
        if (quantization.scale.size() != quantization.zeroPoint.size()) {
            const std::string scales = counted(std::int64_t(quantization.scale.size()), "scale");
            const std::string zeros = counted(std::int64_t(quantization.zeroPoint.size()), "zero point");
            setValues(problems_.error(Code::QUANTIZATION_COUNT, place("zero_point"),
                                      "{} has {} but {}; they come in pairs", label(), scales, zeros),
                      zeros, std::to_string(quantization.scale.size()));
        } else if (quantization.scale.size() > 1 && shapeIsSound) {
            checkChannels(quantization);
        }
        checkScales(quantization.scale);
        checkRangeIsNotEmpty(quantization.scale);
        checkZeroPoints(quantization.zeroPoint);
    }

    void checkQuantizationTensors(const QuantizationDetails& details) {
        for (const TensorId id : {details.scales, details.zeroPoints}) {
            if (id.isDangling()) {
                problems_.error(Code::DANGLING_TENSOR, place("quantization"),
                                "the quantisation of {} names tensor {}, which the subgraph does not have",
                                label(), model_.indexOf(id));
            }
        }
    }

    void checkChannels(const Quantization& quantization) {
        const Shape& shape = tensor_.shape;
        const auto count = std::int64_t(quantization.scale.size());
        // Converters have written the filter's dimension on its bias, and runtimes allow for that.
        const std::int64_t axis = shape.size() == 1 ? 0 : quantization.quantizedDimension;
        if (axis < 0 || axis >= std::int64_t(shape.size())) {
            setValues(problems_.error(Code::QUANTIZATION_DIMENSION, place("quantized_dimension"),
                                      "quantized_dimension of {} is {}, but its shape, {}, has rank {}",
                                      label(), axis, formatShape(shape), shape.size()),
                      std::to_string(axis), fmt::format("below {}", shape.size()));
        } else if (const std::int64_t channels = shape[std::size_t(axis)]; channels != count) {
            setValues(problems_.error(
                          Code::QUANTIZATION_COUNT, place("scale"),
                          "{} has {} scales; it must have 1, or one for each of the {} along dimension {}",
                          label(), count, counted(channels, "channel"), axis),
                      std::to_string(count), fmt::format("1 or {}", channels));
        }
    }

    void checkScales(const std::vector<float>& scales) {
        const auto bad =
            std::ranges::find_if(scales, [](float scale) { return !std::isfinite(scale) || scale <= 0; });
        if (bad == scales.end()) {
            return;
        }
        const std::string which =
            scales.size() == 1 ? "the scale" : fmt::format("scale {}", bad - scales.begin());
        Diagnostic& diagnostic = problems_.warning(Code::QUANTIZATION_SCALE, place("scale"),
                                                   "{} of {} is {}; a scale should be a positive number",
                                                   which, label(), formatNumber(*bad));
        setValues(diagnostic, formatNumber(*bad), "above 0");
        if (!std::isfinite(*bad)) {
            diagnostic.severity = Severity::Error;
        }
    }

    /// Weights may be all but zero. A computed tensor with such a scale was zero throughout calibration.
    void checkRangeIsNotEmpty(const std::vector<float>& scales) {
        constexpr float leastScale = 1e-20F;
        if (scales.size() == 1 && scales[0] > 0 && scales[0] < leastScale && !model_.producers(id_).empty()) {
            setValues(problems_.warning(Code::QUANTIZATION_SCALE, place("scale"),
                                        "the scale of {} is {}, so it can hold next to nothing but 0",
                                        label(), formatNumber(scales[0])),
                      formatNumber(scales[0]), "above 1e-20");
        }
    }

    void checkZeroPoints(const std::vector<std::int64_t>& zeroPoints) {
        if (!isInteger(tensor_.type)) {
            return;
        }
        const IntegerRange range = rangeOf(tensor_.type);
        const auto bad = std::ranges::find_if(
            zeroPoints, [&](std::int64_t zero) { return zero < range.minimum || zero > range.maximum; });
        if (bad == zeroPoints.end()) {
            return;
        }
        const std::string expected = fmt::format("{} to {}", range.minimum, range.maximum);
        Diagnostic& diagnostic =
            problems_.error(Code::ZERO_POINT, place("zero_point"), "a zero point of {} is {}; {} holds {}",
                            label(), *bad, nameOf(tensor_.type), expected);
        setValues(diagnostic, std::to_string(*bad), expected);
        // Kernels still run with the zero point of the other 8-bit type.
        const auto fitsByte = [](std::int64_t zero) { return zero >= INT8_MIN && zero <= UINT8_MAX; };
        if (elementSize(tensor_.type) == 1 && std::ranges::all_of(zeroPoints, fitsByte)) {
            diagnostic.severity = Severity::Warning;
        }
    }

    void checkFlow(bool bufferIsThere) {
        const std::span<const OpId> producers = model_.producers(id_);
        if (!producers.empty()) {
            if (producers.size() > 1 || model_.isInput(id_)) {
                reportSecondWriter(producers);
            }
        } else if (!isReadOrOutput(model_, id_)) {
            if (formats::isUnused(model_, id_)) {
                problems_.warning(Code::UNUSED_TENSOR, place(), "nothing reads or writes {}", label());
            }
        } else if (bufferIsThere && !model_.isConstant(id_) && !model_.isInput(id_) && !tensor_.isVariable &&
                   tensor_.externalBuffer == 0) {
            reportNoValue();
        }
    }

    void reportSecondWriter(std::span<const OpId> producers) {
        const OpId first = model_.producer(id_);
        if (model_.isInput(id_)) {
            problems_.error(Code::MULTIPLE_PRODUCERS, place(),
                            "{} writes {}, which is an input of the subgraph", labelOf(model_, first),
                            label());
            return;
        }
        const OpId last = std::ranges::max(producers, [&](OpId a, OpId b) { return model_.precedes(a, b); });
        Diagnostic& diagnostic =
            problems_.error(Code::MULTIPLE_PRODUCERS, place(),
                            "{} is written by {} and again by {}; a tensor has one producer", label(),
                            labelOf(model_, first), labelOf(model_, last));
        setValues(diagnostic, counted(std::int64_t(producers.size()), "producer"), "1 producer");
        diagnostic.related = {Object::of(last)};
    }

    void reportNoValue() {
        const Place use = placeOfFirstUse(model_, id_);
        const std::string role = use.op.valid() ? labelOfInput(model_, use.op, std::size_t(use.input))
                                                : "an output of the subgraph";
        Diagnostic& diagnostic = problems_.error(
            Code::NEVER_PRODUCED, use,
            "{} is {}, which has no value: it has no data, is no input, and no operator writes it", role,
            label());
        const bool onlyScratch =
            !model_.isOutput(id_) && std::ranges::all_of(model_.consumers(id_), [&](const Use& each) {
                return model_.opcode(each.op) == Opcode::CUSTOM;
            });
        if (onlyScratch) {
            diagnostic.severity = Severity::Warning;
            diagnostic.notes.emplace_back("a custom operator may use such a tensor as scratch memory");
        }
    }

    const Model& model_;
    TensorId id_;
    const Tensor& tensor_;
    Problems problems_;
};

} // namespace

void checkTensor(const Model& model, const Namesakes& namesakes, TensorId id, std::vector<Diagnostic>& into) {
    TensorRules(model, id, into).check(namesakes);
}

} // namespace circlet::verifier
