// What the fixes for one diagnostic are written with.
#pragma once

#include "core/ops/definition.h"

namespace circlet::verifier {

class Proposal {
public:
    Proposal(const Model& model, Target target, const Diagnostic& diagnostic);

    const Model& model;
    const Target target;
    const Diagnostic& diagnostic;
    const Place& place;
    /// Null where the place names none.
    const Operator* const op;
    const Tensor* const tensor;
    const OperatorDefinition* const definition;

    bool is(Opcode opcode) const { return definition != nullptr && definition->opcode == opcode; }
    /// The input that the place names, if it does.
    const Operand* operand() const;
    const Tensor* input(std::size_t slot) const { return model.findTensor(op->input(slot)); }

    // As scripts write them.
    std::string opName() const;
    std::string tensorName() const;
    std::string inputName() const;
    std::string listOf(const std::vector<TensorId>& tensors) const;

    /// "Safe" means that it cannot change what the model computes, nor how it is called.
    void add(bool safe, std::string title, std::vector<std::string> commands);
    void addSafe(std::string title, std::string command) {
        add(true, std::move(title), {std::move(command)});
    }
    void offer(std::string title, std::string command) { add(false, std::move(title), {std::move(command)}); }
    /// `set op:3.field value`
    void setOption(bool safe, std::string_view field, const FieldValue& value);

    std::vector<Fix> take();

private:
    std::vector<Fix> fixes_;
};

struct FixRule {
    std::string_view code;
    void (*propose)(Proposal&);
    /// What the place must name.
    enum class Needs : std::uint8_t { Nothing, Tensor, Operator, Input } needs = Needs::Nothing;
};

std::vector<FixRule> operatorFixRules();
std::vector<FixRule> tensorFixRules();
std::vector<FixRule> legalizingFixRules();

} // namespace circlet::verifier
