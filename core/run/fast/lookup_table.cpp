// A function of one 8-bit input has 256 values, so the reference kernel computes each of them once.
// Arithmetic with one constant number is such a function too.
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
        const auto isOneNumber = [](const Value* value) {
            return value != nullptr && value->constant && value->size() == 1;
        };
        const bool isBinary = call.inputs.size() == 2;
        slot_ = isBinary && isOneNumber(call.inputs[0]) ? 1 : 0;
        if ((isBinary && !isOneNumber(call.inputs[1 - slot_])) || !isByteWithOneScale(call.input(slot_)) ||
            !isByteWithOneScale(call.output())) {
            return false;
        }
        Shape shape(std::max<std::size_t>(call.output().shape().size(), 1), 1);
        shape.back() = 256;
        Value everyByte(call.input(slot_).type(), call.input(slot_).quantization());
        everyByte.allocate(shape, call.budget());
        std::iota(everyByte.bytes(), everyByte.bytes() + everyByte.size(), std::uint8_t{0});
        table_ = Value(call.output().type(), call.output().quantization());
        table_.allocate(shape, call.budget());
        KernelCall tabulation = call;
        tabulation.inputs[slot_] = &everyByte;
        tabulation.outputs = {&table_};
        prepareKernel(*registry().find(call.definition), tabulation, false)->invoke(tabulation);
        return true;
    }

    void invoke(const KernelCall& call) override {
        std::ranges::transform(call.input(slot_).values<std::uint8_t>(), call.output().bytes(),
                               [table = table_.bytes()](std::uint8_t byte) { return table[byte]; });
    }

    std::string_view library() const override { return "table"; }

private:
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
