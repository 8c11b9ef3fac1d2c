#include "core/importer/node.h"

#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"

#include <cstring>

namespace circlet::verifier::importer {
namespace {

void makeStatic(Shape& shape) {
    std::ranges::replace(shape, dynamicDim, 1);
}

} // namespace

bool hasImportedData(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    return !tensor.isVariable && model.producers(id).empty() && !model.isInput(id) &&
           (!model.data(id).empty() || std::ranges::count(tensor.shape, 0) != 0);
}

bool sameSizes(const Shape& a, const Shape& b) {
    return std::ranges::equal(a, b, sameSize);
}

void readShape(const Tensor& tensor, Shape& into) {
    into.resize(tensor.shape.size());
    for (std::size_t axis = 0; axis < into.size(); ++axis) {
        const bool isDynamic =
            axis < tensor.shapeSignature.size() && tensor.shapeSignature[axis] == dynamicDim;
        into[axis] = isDynamic ? dynamicDim : sizeFrom(tensor.shape[axis]);
    }
}

Shape shapeOf(const Tensor& tensor) {
    Shape shape;
    readShape(tensor, shape);
    return shape;
}

std::string assertionMessage(std::string_view expression) {
    return expression.empty() ? "" : fmt::format("Assertion `{}' failed.", expression);
}

Stop stopAt(Phase phase, Failure failure, std::string_view message, Code code, Place place,
            std::string reason) {
    return {phase,
            failure,
            std::string(message),
            {.code = nameOf(code),
             .target = Target::Luci,
             .place = std::move(place),
             .message = std::move(reason)}};
}

Words::Words(LuciNode& node, int slot, Block bytes, std::size_t size)
    : node_(node), slot_(slot), bytes_(std::move(bytes)), size_(size) {}

template <class T>
T Words::read(std::size_t index) const {
    node_.assume(index < count(sizeof(T)), "n < size<DT>()", slot_, "more values there");
    T value{};
    if (index < std::min(size_, bytes_.size()) / sizeof(T)) {
        std::memcpy(&value, bytes_.data() + index * sizeof(T), sizeof(T));
    }
    return value;
}
template std::int32_t Words::read(std::size_t) const;
template std::int64_t Words::read(std::size_t) const;
template float Words::read(std::size_t) const;

std::vector<std::int64_t> Words::all(bool wide) const {
    std::vector<std::int64_t> values(count(wide ? 8 : 4));
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = wide ? wideAt(index) : at(index);
    }
    return values;
}

void LuciNode::begin(OpId id, std::vector<Stop>& into) {
    id_ = id;
    op_ = &model_.op(id);
    opcode_ = model_.opcode(*op_);
    const OperatorDefinition* definition = findDefinition(opcode_);
    table_ = definition != nullptr ? definition->optionsTable : nullptr;
    phase_ = Phase::Operators;
    stops_ = &into;
    suspect_ = nullptr;
}

void LuciNode::prepareInference() {
    inputs_.resize(std::max(inputs_.size(), op_->inputs.size()));
    for (std::size_t slot = 0; slot < op_->inputs.size(); ++slot) {
        const TensorId id = op_->inputs[slot];
        Value& input = inputs_[slot];
        const Tensor* tensor = model_.findTensor(id);
        if (tensor == nullptr) {
            input = {};
        } else if (const auto divergence = divergences_.find(id);
                   divergence != divergences_.end() && !isUndefined(int(slot))) {
            input = {divergence->second.shape, divergence->second.type};
            if (suspect_ == nullptr || (divergence->second.contradicts && !suspect_->contradicts)) {
                suspect_ = &divergence->second;
            }
        } else {
            readShape(*tensor, input.shape);
            input.type = typeFrom(tensor->type);
            if (!tensor->shapeSignature.empty() && model_.producers(id).empty() && !model_.isInput(id)) {
                makeStatic(input.shape);
            }
        }
    }
    outputs_.resize(std::max(outputs_.size(), op_->outputs.size() + 1));
    for (int slot = 0; slot < outputCount(); ++slot) {
        if (const Tensor* tensor = model_.findTensor(op_->outputs[std::size_t(slot)])) {
            readShape(*tensor, output(slot).shape);
            makeStatic(output(slot).shape);
            output(slot).type = typeFrom(tensor->type);
        }
    }
}

const Tensor& LuciNode::stored(int slot) {
    const Tensor* tensor = model_.findTensor(op_->input(std::size_t(slot)));
    if (tensor == nullptr) {
        abandon(Failure::Exception, std::string(outOfRangeMessage), slot, "a tensor there",
                Code::TARGET_INPUTS);
    }
    return *tensor;
}

const Tensor& LuciNode::storedOutput(int slot) {
    const Tensor* tensor = model_.findTensor(op_->output(std::size_t(slot)));
    if (tensor == nullptr) {
        abandon(Failure::Exception, std::string(outOfRangeMessage), {}, "a tensor for each output",
                Code::TARGET_INPUTS);
    }
    return *tensor;
}

bool LuciNode::hasOptions() const {
    return table_ != nullptr && op_->options.table() == table_;
}

const Options& LuciNode::options() {
    if (!hasOptions()) {
        abandon(Failure::Crash, "SIGSEGV", {},
                fmt::format("its {} table, even if every field has its default",
                            table_ != nullptr ? table_->name : ""),
                Code::TARGET_OPTIONS_TABLE);
    }
    return op_->options;
}

bool LuciNode::isUndefined(int slot) const {
    const TensorId id = op_->input(std::size_t(slot));
    if (!id.valid()) {
        return id.isDangling() && id.danglingIndex() >= 0;
    }
    const OpId producer = model_.producer(id);
    if (producer.valid() && model_.precedes(producer, id_)) {
        return false;
    }
    return !hasImportedData(model_, id) && !model_.isInput(id) && !model_.tensor(id).isVariable;
}

bool LuciNode::isConstant(int slot) const {
    const TensorId id = op_->input(std::size_t(slot));
    return id.valid() && hasImportedData(model_, id);
}

std::int64_t& LuciNode::at(Shape& shape, std::int64_t axis) {
    if (axis < 0 || axis >= std::int64_t(shape.size())) {
        abandon(Failure::Exception,
                fmt::format("vector::_M_range_check: __n (which is {}) >= this->size() (which is {})",
                            sizeFrom(axis), shape.size()),
                {}, fmt::format("a dimension {} in a shape of rank {}", axis, shape.size()));
    }
    return shape[std::size_t(axis)];
}

Words LuciNode::constant(int slot) {
    if (!isConstant(slot)) {
        abandon(Failure::Exception, "must_cast() failed to cast: PN4luci11CircleConstE", slot, "a constant",
                Code::TARGET_CONSTANT);
    }
    // No shape rule has a use for more.
    constexpr std::uint64_t mostBytes = 1 << 20;
    const TensorId id = op_->input(std::size_t(slot));
    const Tensor& tensor = model_.tensor(id);
    const Bytes& data = model_.data(id);
    const std::int64_t size = storageSize(tensor.type, elementCount(tensor.shape).value_or(0)).value_or(0);
    return {*this, slot, data.size() <= mostBytes ? data.load() : data.slice(0, mostBytes).load(),
            std::min(static_cast<std::size_t>(size), mostBytes)};
}

Words LuciNode::int32Constant(int slot, std::string_view text) {
    Words words = constant(slot);
    if (type(slot) != TensorType::INT32) {
        assumeLogged(false, text, slot, "INT32");
        blameIndexType(slot);
    }
    return words;
}

void LuciNode::blameIndexType(int slot) {
    Stop& stop = stops_->back();
    stop.cause = {};
    stop.diagnostic = {.code = nameOf(Code::TARGET_INDEX_TYPE),
                       .target = Target::Luci,
                       .place = placeOfInput(model_, id_, std::size_t(slot))};
    setValues(stop.diagnostic, nameOf(stored(slot).type), "INT32");
    stop.diagnostic.message =
        fmt::format("{} is {}; ONE's importer reads it as INT32",
                    labelOfInput(model_, id_, std::size_t(slot)), stop.diagnostic.found);
    stop.diagnostic.remedy.type = TensorType::INT32;
}

void LuciNode::setShape(const Shape& shape) {
    for (int slot = 0; slot < outputCount(); ++slot) {
        output(slot).shape = shape;
    }
}

void LuciNode::setType(TensorType type) {
    for (int slot = 0; slot < outputCount(); ++slot) {
        output(slot).type = type;
    }
}

void LuciNode::validate(bool holds, Subject subject, std::string_view need, Code code) {
    if (!holds) {
        abandon(Failure::Exception, "Invalid operator: " + nameOf(opcode_), subject, need, code);
    }
}

void LuciNode::assume(bool holds, std::string_view expression, Subject subject, std::string_view need) {
    if (!holds) {
        note(Failure::Assertion, assertionMessage(expression), subject, need);
    }
}

void LuciNode::assumeLogged(bool holds, std::string_view text, Subject subject, std::string_view need) {
    if (!holds) {
        note(Failure::Assertion, fmt::format("[assert failed] {}.", text), subject, need);
    }
}

void LuciNode::demand(bool holds, std::string_view text, Subject subject, std::string_view need) {
    if (!holds) {
        abandon(Failure::Exception, fmt::format("Internal Exception. {}", text), subject, need);
    }
}

std::int64_t LuciNode::divisor(std::int64_t number, Subject subject) {
    if (number == 0) {
        abandon(Failure::Crash, "SIGFPE", subject, "a number other than 0, since it divides by it");
    }
    return number;
}

std::string LuciNode::describe(Subject subject) const {
    if (!subject.field.empty()) {
        const schema::Field* field = op_->options ? op_->options.table()->find(subject.field) : nullptr;
        return field != nullptr ? formatField(*field, op_->options.value(*field)) : "missing";
    }
    const TensorId id = op_->input(std::size_t(subject.input));
    const Tensor* tensor = model_.findTensor(id);
    if (tensor == nullptr) {
        return "omitted";
    }
    if (const auto divergence = divergences_.find(id);
        divergence != divergences_.end() && phase_ >= Phase::Shape && !isUndefined(subject.input)) {
        return fmt::format("taken for {} {}", nameOf(divergence->second.type),
                           formatShape(divergence->second.shape));
    }
    constexpr std::int64_t mostValues = 8;
    const std::string text = fmt::format("{} {}", nameOf(tensor->type), formatShape(tensor->dims()));
    const auto values = constantIntegers(model_, id, mostValues);
    if (values && tensor->shape.size() == 1) {
        return formatList(*values);
    }
    return values ? text + ' ' + formatList(*values) : text;
}

Stop& LuciNode::note(Failure failure, std::string message, Subject subject, std::string_view need,
                     std::optional<Code> code) {
    const Code usual = phase_ == Phase::Type   ? Code::TARGET_TYPE
                       : subject.field.empty() ? Code::TARGET_SHAPE
                                               : Code::TARGET_OPTION;
    Diagnostic diagnostic{
        .code = nameOf(code.value_or(usual)), .target = Target::Luci, .expected = std::string(need)};
    std::string about;
    if (subject.input >= 0) {
        diagnostic.place = placeOfInput(model_, id_, std::size_t(subject.input));
        about = labelOfInput(model_, id_, std::size_t(subject.input));
    } else {
        diagnostic.place = placeOfOption(model_, id_, subject.field);
        about = subject.field.empty() ? "" : fmt::format("{} of {}", subject.field, typeLabelOf(model_, id_));
    }
    const bool wantsConstant = diagnostic.code == Code::TARGET_CONSTANT;
    if (about.empty()) {
        diagnostic.message = fmt::format("for {}, ONE's importer needs {}", typeLabelOf(model_, id_), need);
    } else {
        const Tensor* tensor = model_.findTensor(diagnostic.place.tensor);
        const bool isOfType = phase_ < Phase::Shape && tensor != nullptr &&
                              (code == Code::TARGET_TYPE || code == Code::TARGET_INDEX_TYPE);
        diagnostic.found = isOfType ? nameOf(tensor->type) : describe(subject);
        if (wantsConstant) {
            diagnostic.found =
                model_.isInput(diagnostic.place.tensor) ? "an input of the subgraph" : "computed";
        }
        diagnostic.message = fmt::format("{} is {}; ONE's importer needs {}", about, diagnostic.found, need);
    }
    const bool isMisled = suspect_ != nullptr && phase_ >= Phase::Shape && !wantsConstant;
    return stops_->emplace_back(Stop{phase_, failure, std::move(message), std::move(diagnostic),
                                     isMisled ? suspect_->cause : OpId()});
}

void LuciNode::abandon(Failure failure, std::string message, Subject subject, std::string_view need,
                       std::optional<Code> code) {
    note(failure, std::move(message), subject, need, code);
    throw Abandoned();
}

} // namespace circlet::verifier::importer
