#include "core/base/text.h"
#include "core/ops/rules/define.h"

#include <array>

namespace circlet {
namespace {

constexpr std::array familyFiles{
    ops::defineConvolutions, ops::defineMatrixProducts, ops::definePooling,        ops::defineActivations,
    ops::defineArithmetic,   ops::defineLogic,          ops::defineNormalizations, ops::defineReductions,
    ops::defineReshaping,    ops::defineJoining,        ops::defineRearranging,    ops::defineSlicing,
    ops::defineGathering,    ops::defineScattering,     ops::defineConversions,    ops::defineRecurrent,
    ops::defineControl,      ops::defineResources,      ops::defineCollectives,    ops::defineGenerators,
    ops::defineSelecting,    ops::defineOpaque,
};

class DefinitionIndex {
public:
    DefinitionIndex() {
        ops::Registry registry;
        for (const auto define : familyFiles) {
            define(registry);
        }
        all_ = registry.finish();
        for (const OperatorDefinition& definition : all_) {
            if (definition.opcode == Opcode::CUSTOM && definition.name != nameOf(Opcode::CUSTOM)) {
                custom_.push_back(&definition);
            } else {
                builtin_.at(positionOf(definition.opcode)) = &definition;
            }
        }
    }

    const std::vector<OperatorDefinition>& all() const { return all_; }

    const OperatorDefinition* find(Opcode opcode, std::string_view customCode) const {
        if (opcode == Opcode::CUSTOM) {
            for (const OperatorDefinition* definition : custom_) {
                if (definition->name == customCode) {
                    return definition;
                }
            }
        }
        const std::size_t position = positionOf(opcode);
        return position < builtin_.size() ? builtin_[position] : nullptr;
    }

private:
    /// Circle's own codes are small negative numbers.
    static std::size_t positionOf(Opcode opcode) {
        return static_cast<std::size_t>(static_cast<std::int64_t>(opcode) + 128);
    }

    std::vector<OperatorDefinition> all_;
    std::array<const OperatorDefinition*, 512> builtin_{};
    std::vector<const OperatorDefinition*> custom_;
};

const DefinitionIndex& definitionIndex() {
    static const DefinitionIndex index;
    return index;
}

} // namespace

const std::vector<OperatorDefinition>& definitions() {
    return definitionIndex().all();
}

const OperatorDefinition* findDefinition(Opcode opcode, std::string_view customCode) {
    return definitionIndex().find(opcode, customCode);
}

const OperatorDefinition* findDefinition(const Model& model, const Operator& op) {
    const Opcode opcode = model.opcode(op);
    return findDefinition(opcode, opcode == Opcode::CUSTOM ? model.customCode(op) : std::string_view());
}

const OperatorDefinition* findDefinition(const Model& model, OpId id) {
    return findDefinition(model, model.op(id));
}

const OperatorDefinition* definitionNamed(std::string_view name) {
    for (const OperatorDefinition& definition : definitions()) {
        if (equalsIgnoringCase(definition.name, name)) {
            return &definition;
        }
    }
    return nullptr;
}

const OperatorDefinition& definitionOf(Opcode opcode, std::string_view customCode) {
    const OperatorDefinition* definition = findDefinition(opcode, customCode);
    if (definition == nullptr) {
        fail("there is no operator with code {}", nameOf(opcode));
    }
    return *definition;
}

} // namespace circlet
