#include "core/base/text.h"
#include "core/ops/rules/define.h"

#include <algorithm>

namespace circlet {
namespace {

/// Circle's own codes are small negative numbers.
std::size_t positionOf(Opcode opcode) {
    return static_cast<std::size_t>(static_cast<std::int64_t>(opcode) + 128);
}

/// LEAKY_RELU has LeakyReluOptions, if there is such a table.
const schema::Table* tableNamedAfter(std::string name) {
    std::erase(name, '_');
    name += "Options";
    const auto found = std::ranges::find_if(
        schema::tables(), [&](const schema::Table& table) { return equalsIgnoringCase(table.name, name); });
    return found != schema::tables().end() ? &*found : nullptr;
}

} // namespace

/// In the order of `Family`.
ops::Registry::Registry() {
    for (const auto define :
         {defineConvolutions, defineMatrixProducts, definePooling,    defineActivations, defineArithmetic,
          defineLogic,        defineNormalizations, defineReductions, defineReshaping,   defineJoining,
          defineRearranging,  defineSlicing,        defineGathering,  defineScattering,  defineConversions,
          defineRecurrent,    defineControl,        defineResources,  defineCollectives, defineGenerators,
          defineSelecting,    defineVision,         defineOpaque}) {
        define(*this);
    }
}

ops::Define ops::Registry::add(OperatorKey key, const char* help) {
    const bool isCustom = !key.customCode.empty();
    definitions_.push_back({.opcode = key.opcode,
                            .name = isCustom ? std::string(key.customCode) : nameOf(key.opcode),
                            .family = family_,
                            .help = help,
                            .outputs = {"output"},
                            .resizing = {resize::linkSameShape, resize::doubtConstants}});
    (isCustom ? custom_.emplace_back() : builtin_.at(positionOf(key.opcode))) = &definitions_.back();
    const Define define(definitions_.back());
    if (isCustom) {
        return define.scale(QuantizationRule::Output::Hidden);
    }
    const schema::Table* table = tableNamedAfter(definitions_.back().name);
    return table != nullptr ? define.options(table->name) : define;
}

const OperatorDefinition* ops::Registry::find(Opcode opcode, std::string_view customCode) const {
    // The latest definition of a code counts.
    for (auto each = custom_.rbegin(); opcode == Opcode::CUSTOM && each != custom_.rend(); ++each) {
        if ((*each)->name == customCode) {
            return *each;
        }
    }
    return positionOf(opcode) < builtin_.size() ? builtin_[positionOf(opcode)] : nullptr;
}

ops::Registry& ops::registry() {
    static Registry all;
    return all;
}

const std::deque<OperatorDefinition>& definitions() {
    return ops::registry().all();
}

const OperatorDefinition* findDefinition(Opcode opcode, std::string_view customCode) {
    return ops::registry().find(opcode, customCode);
}

const OperatorDefinition* findDefinition(const Model& model, const Operator& op) {
    const Opcode opcode = model.opcode(op);
    return findDefinition(opcode, opcode == Opcode::CUSTOM ? model.customCode(op) : std::string_view());
}

const OperatorDefinition* findDefinition(const Model& model, OpId id) {
    return findDefinition(model, model.op(id));
}

const OperatorDefinition* definitionNamed(std::string_view name) {
    const auto squeezed = [](std::string_view text) {
        std::string plain = lowercased(text);
        std::erase(plain, '_');
        return plain;
    };
    const auto found = std::ranges::find(definitions(), squeezed(name),
                                         [&](const auto& each) { return squeezed(each.name); });
    return found != definitions().end() ? findDefinition(found->opcode, found->name) : nullptr;
}

const OperatorDefinition& definitionOf(Opcode opcode, std::string_view customCode) {
    const OperatorDefinition* definition = findDefinition(opcode, customCode);
    if (definition == nullptr) {
        fail("there is no operator with code {}", nameOf(opcode));
    }
    return *definition;
}

} // namespace circlet
