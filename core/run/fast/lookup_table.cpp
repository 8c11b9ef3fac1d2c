// A function of one 8-bit input has 256 values, so the reference kernel computes each of them once.
// Arithmetic with a constant is such a function too, if the constant has one number or one for each colour.
#include "core/run/fast/families.h"

#include <algorithm>
#include <numeric>

namespace circlet::run {
namespace {

bool isByteWithOneScale(const Value& value) {
    return elementSize(value.type()) == 1 && value.isQuantized() && value.quantization()->scale.size() == 1;
}

class LookupTable final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        const auto isByChannel = [](const Value* value) {
            return value != nullptr && value->constant &&
                   (value->size() == 1 ||
                    (value->size() > 0 && value->size() == value->dim(-1) && value->size() <= mostChannels));
        };
        const bool isBinary = call.inputs.size() == 2;
        slot_ = isBinary && isByChannel(call.inputs[0]) ? 1 : 0;
        if ((isBinary && !isByChannel(call.inputs[1 - slot_])) || !isByteWithOneScale(call.input(slot_)) ||
            !isByteWithOneScale(call.output()) || call.input(slot_).size() != call.output().size()) {
            return false;
        }
        const std::int64_t channels = isBinary ? call.input(1 - slot_).size() : 1;
        Shape shape(std::max<std::size_t>(call.output().shape().size(), 2), 1);
        shape.end()[-2] = byteValues;
        Value everyByte(call.input(slot_).type(), call.input(slot_).quantization());
        everyByte.allocate(shape, call.budget());
        std::iota(everyByte.bytes(), everyByte.bytes() + everyByte.size(), std::uint8_t{0});
        shape.back() = channels;
        table_ = Value(call.output().type(), call.output().quantization());
        table_.allocate(shape, call.budget());
        KernelCall tabulation = call;
        tabulation.inputs[slot_] = &everyByte;
        tabulation.outputs = {&table_};
        prepareReferenceKernel(tabulation)->invoke(tabulation);
        return true;
    }

    void invoke(const KernelCall& call) override {
        const std::int64_t channels = table_.dim(-1);
        const std::int64_t size = call.output().size();
        const std::uint8_t* from = call.input(slot_).bytes();
        std::uint8_t* to = call.output().bytes();
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            const std::uint8_t* column = table_.bytes() + channel;
            for (std::int64_t i = channel; i < size; i += channels) {
                to[i] = column[from[i] * channels];
            }
        }
    }

    std::string_view library() const override { return "table"; }

private:
    static constexpr std::int64_t byteValues = 256;
    /// Enough for the colours of an image. Each channel takes a pass of its own.
    static constexpr std::int64_t mostChannels = 4;

    std::size_t slot_ = 0;
    Value table_;
};

} // namespace

void addLookupTables(Registry& registry) {
    using enum BuiltinOperator;
    for (const Opcode opcode :
         {RELU, RELU6, RELU_N1_TO_1, RELU_0_TO_1, LEAKY_RELU, LOGISTIC, TANH,     ELU, GELU, HARD_SWISH,
          ABS,  NEG,   EXP,          LOG,         SQRT,       RSQRT,    QUANTIZE, ADD, SUB,  MUL}) {
        registry.addFast(opcode, makeKernel<LookupTable>);
    }
}

} // namespace circlet::run
