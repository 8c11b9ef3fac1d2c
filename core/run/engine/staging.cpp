#include "core/run/engine/staging.h"

#include "core/run/engine/convert.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// Numbers strings so that equal ones get equal numbers, and the empty one 0.
class StringNumbers {
public:
    void encode(const Value& from, Value& to) {
        const Array strings = from.sharedArray();
        if (texts_.empty()) {
            numberOf({});
        }
        for (std::int64_t i = 0; i < strings.size(); ++i) {
            to.data<std::int64_t>()[i] = numberOf(std::string(strings.string(i)));
        }
    }

    void decode(const Value& from, Value& to) const {
        std::vector<std::string> strings;
        for (const std::int64_t number : from.values<std::int64_t>()) {
            checkIndex(number, std::ssize(texts_));
            strings.push_back(texts_[static_cast<std::size_t>(number)]);
        }
        to.hold(Array::ofStrings(from.shape(), strings));
    }

private:
    std::int64_t numberOf(const std::string& text) {
        const auto [entry, isNew] = numbers_.emplace(text, std::ssize(texts_));
        if (isNew) {
            texts_.push_back(text);
        }
        return entry->second;
    }

    std::unordered_map<std::string, std::int64_t> numbers_;
    std::vector<std::string> texts_;
};

TensorType wholeByteType(TensorType type) {
    if (elementSize(type) != 0) {
        return type;
    }
    return isInteger(type) ? TensorType::INT8 : TensorType::FLOAT32;
}

/// Converters leave scales on shapes and indices, so a wide integer counts as quantised only in the
/// company of a narrow one, as a bias is.
TensorType numberType(const Value& value, bool quantizedOperator) {
    const TensorType type = value.type();
    if (isNarrowQuantized(&value) || (quantizedOperator && value.isQuantized())) {
        return TensorType::FLOAT32;
    }
    if (type == TensorType::FLOAT64 || type == TensorType::UINT64 || isComplex(type)) {
        return type;
    }
    return isInteger(type) || type == TensorType::BOOL ? TensorType::INT64 : TensorType::FLOAT32;
}

class StagedKernel final : public Kernel {
public:
    explicit StagedKernel(const KernelEntry& entry) : entry_(entry) {}

    bool prepare(const KernelCall& call) override {
        quantized_ = std::ranges::any_of(call.inputs, isNarrowQuantized);
        const auto differs = [this](const Value* value) { return needsStaging(value); };
        direct_ = std::ranges::none_of(call.inputs, differs) && std::ranges::none_of(call.outputs, differs);
        return true;
    }

    void invoke(const KernelCall& call) override {
        // Beside a dimension of 0 the others may be huge, and loops over them would take for ever.
        if (call.definition->isPure() && !entry_.sizesOutputs &&
            std::ranges::all_of(call.outputs, [](const Value* output) { return output->size() == 0; }) &&
            call.output().type() != TensorType::STRING) {
            return;
        }
        if (direct_) {
            entry_.function(call);
            return;
        }
        strings_ = {};
        std::vector<Value> copies(call.inputs.size() + call.outputs.size());
        KernelCall staged = call;
        staged.unconverted = &call;
        stage(staged, copies);
        entry_.function(staged);
        for (std::size_t slot = 0; slot < call.outputs.size(); ++slot) {
            writeBack(*staged.outputs[slot], *call.outputs[slot], call.budget());
        }
        for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
            if (!call.definition->isPure() && call.inputs[slot] != nullptr && call.inputs[slot]->variable) {
                writeBack(*staged.inputs[slot], *call.inputs[slot], call.budget());
            }
        }
    }

private:
    TensorType stagedType(const Value& value) const {
        if (entry_.operands == Operands::Stored) {
            return value.type();
        }
        if (entry_.operands == Operands::Floats) {
            return TensorType::FLOAT32;
        }
        if (value.type() == TensorType::STRING) {
            return TensorType::INT64;
        }
        return entry_.operands == Operands::Elements ? wholeByteType(value.type())
                                                     : numberType(value, quantized_);
    }

    bool needsStaging(const Value* value) const {
        return value != nullptr && stagedType(*value) != value->type();
    }

    /// Points the call at converted copies of the tensors that need one.
    void stage(KernelCall& call, std::vector<Value>& copies) {
        auto copy = copies.begin();
        for (Value*& input : call.inputs) {
            if (needsStaging(input)) {
                *copy = emptyCopy(*input, call.budget());
                convert(*input, *copy, call.budget());
                input = &*copy++;
            }
        }
        for (Value*& output : call.outputs) {
            if (needsStaging(output)) {
                *copy = emptyCopy(*output, call.budget());
                output = &*copy++;
            }
        }
    }

    Value emptyCopy(const Value& value, Budget& budget) const {
        const bool keepsQuantization = entry_.operands == Operands::Elements;
        Value copy(stagedType(value), keepsQuantization ? value.quantization() : Shared<Quantization>());
        copy.allocate(value.shape(), budget);
        copy.variable = value.variable;
        return copy;
    }

    void writeBack(const Value& from, Value& to, Budget& budget) {
        if (&from == &to) {
            return;
        }
        if (entry_.sizesOutputs) {
            to.allocate(from.shape(), budget);
        }
        convert(from, to, budget);
    }

    void convert(const Value& from, Value& to, Budget& budget) {
        if (from.type() == TensorType::STRING) {
            strings_.encode(from, to);
        } else if (to.type() == TensorType::STRING) {
            strings_.decode(from, to);
        } else if (isInteger(from.type()) && isInteger(to.type())) {
            castValues(from, to);
        } else {
            convertValues(from, to, budget);
        }
    }

    const KernelEntry& entry_;
    bool quantized_ = false;
    bool direct_ = false;
    StringNumbers strings_;
};

} // namespace

bool isNarrowQuantized(const Value* value) {
    return value != nullptr && value->isQuantized() && elementSize(value->type()) <= 2;
}

std::unique_ptr<Kernel> stagedKernel(const KernelEntry& entry) {
    return std::make_unique<StagedKernel>(entry);
}

} // namespace circlet::run
