#include "core/run/custom_operator.h"

#include "core/ops/rules/define.h"
#include "core/run/engine/kernel.h"

namespace circlet {
namespace {

/// What is not known ends the rule in silence, as it does a built-in one.
class RuleView final : public CustomCall {
public:
    explicit RuleView(const ops::RuleCall& call) : call_(call) {}

    TensorType type(std::size_t input) const override {
        const std::optional<TensorType>& type = call_.in(input).type;
        return type ? *type : throw ops::RuleEnded();
    }
    Shape shape(std::size_t input) const override { return call_.shape(input); }
    Array values(std::size_t /*input*/) const override { fail("a shape rule cannot read values"); }
    Bytes options() const override { return call_.op().extras().customOptions.data; }

private:
    const ops::RuleCall& call_;
};

class KernelView final : public CustomCall {
public:
    explicit KernelView(const run::KernelCall& call) : call_(call) {}

    TensorType type(std::size_t input) const override { return call_.input(input).type(); }
    Shape shape(std::size_t input) const override { return call_.input(input).shape(); }
    Array values(std::size_t input) const override { return call_.input(input).copiedArray(); }
    Bytes options() const override { return call_.stored->extras().customOptions.data; }

private:
    const run::KernelCall& call_;
};

} // namespace

void registerOperator(std::string_view customCode, const std::vector<std::string>& inputs,
                      std::function<std::vector<CustomOutput>(const CustomCall&)> shapeRule,
                      std::function<std::vector<Array>(const CustomCall&)> kernel) {
    if (customCode.empty() || customCode == nameOf(Opcode::CUSTOM) || !shapeRule || !kernel) {
        fail("a custom operator needs a code of its own, a shape rule and a kernel");
    }
    // The definition only points at the names, so its rule keeps them alive.
    const auto names = std::make_shared<const std::vector<std::string>>(inputs);
    const ops::Define define =
        ops::registry().add(customCode, "A custom operator that a program has registered.");
    for (const std::string& name : *names) {
        define.input(ops::operand(name));
    }
    define.variadicOutputs().rule([names, shapeRule = std::move(shapeRule)](ops::RuleCall& call) {
        const std::vector<CustomOutput> outputs = shapeRule(RuleView(call));
        call.setOutputCount(outputs.size());
        for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
            call.out(slot) = TensorFacts::of(outputs[slot].type, outputs[slot].shape);
        }
    });
    run::registry().add(customCode, run::Operands::Stored,
                        [kernel = std::move(kernel)](const run::KernelCall& call) {
                            const std::vector<Array> results = kernel(KernelView(call));
                            const auto fits = [](const Array& result, const run::Value* output) {
                                return result.type() == output->type() && result.shape() == output->shape();
                            };
                            if (!std::ranges::equal(results, call.outputs, fits)) {
                                fail("its kernel does not give the outputs that its shape rule promised");
                            }
                            call.giveResults(results);
                        });
}

} // namespace circlet
