// A function of one 8-bit input has 256 values, so the reference kernel computes each of them once.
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
        if (!isByteWithOneScale(call.input()) || !isByteWithOneScale(call.output())) {
            return false;
        }
        Value everyByte(call.input().type(), call.input().quantization());
        everyByte.allocate({256}, call.budget());
        std::iota(everyByte.bytes(), everyByte.bytes() + everyByte.size(), std::uint8_t{0});
        table_ = Value(call.output().type(), call.output().quantization());
        table_.allocate({256}, call.budget());
        KernelCall tabulation = call;
        tabulation.inputs = {&everyByte};
        tabulation.outputs = {&table_};
        prepareKernel(*registry().find(call.definition), tabulation, false)->invoke(tabulation);
        return true;
    }

    void invoke(const KernelCall& call) override {
        std::ranges::transform(call.input().values<std::uint8_t>(), call.output().bytes(),
                               [table = table_.bytes()](std::uint8_t byte) { return table[byte]; });
    }

    std::string_view library() const override { return "table"; }

private:
    Value table_;
};

} // namespace

void addLookupTables(Registry& registry) {
    using enum BuiltinOperator;
    for (const Opcode opcode : {RELU, RELU6, RELU_N1_TO_1, RELU_0_TO_1, LEAKY_RELU, LOGISTIC, TANH, ELU, GELU,
                                HARD_SWISH, ABS, NEG, EXP, LOG, SQRT, RSQRT, QUANTIZE}) {
        registry.addFast(opcode, makeKernel<LookupTable>);
    }
}

} // namespace circlet::run
