// Operators whose meaning lies outside the model or in StableHLO. They have no rule, and are reported as
// unchecked.

#include "core/base/text.h"
#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

Define opaque(Define define) {
    return define.input(operand("inputs").optional().variadic()).variadicOutputs();
}

/// STABLEHLO_DOT_GENERAL has StablehloDotGeneralOptions, if there is such a table.
const schema::Table* tableNamedAfter(std::string name) {
    std::erase(name, '_');
    name += "Options";
    const auto found = std::ranges::find_if(
        schema::tables(), [&](const schema::Table& table) { return equalsIgnoringCase(table.name, name); });
    return found != schema::tables().end() ? &*found : nullptr;
}

void defineStablehlo(Registry& registry) {
    for (const schema::Member& member : schema::enumeration("BuiltinOperator").members) {
        if (member.name.starts_with("STABLEHLO_") && member.name != "STABLEHLO_COMPOSITE") {
            const schema::Table* table = tableNamedAfter(member.name);
            // Any of them may hide a call with effects, so passes leave them all alone.
            opaque(
                registry.add(static_cast<Opcode>(member.value),
                             "The StableHLO operation of this name, which TFLite files can hold as it is."))
                .options(table != nullptr ? table->name.c_str() : nullptr)
                .traits({Trait::SideEffects});
        }
    }
}

} // namespace

void defineOpaque(Registry& registry) {
    registry.begin(Family::Other);
    opaque(registry.add(Opcode::CUSTOM,
                        "An operator that the format does not define. Its custom code names it, its custom "
                        "options configure it, and the runtime has to be given a kernel for it."))
        .traits({Trait::SideEffects});
    opaque(registry.add(Opcode::RUN_MODEL,
                        "Hands its inputs to the model file that location names, relative to this one, and "
                        "gives that model's outputs. Saving this model in another folder breaks the link."))
        .options("RunModelOptions")
        .traits({Trait::SideEffects});
    opaque(
        registry.add(Opcode::DELEGATE,
                     "Stands for a part of the graph that a runtime has handed to an accelerator. It exists "
                     "while a model runs, and does not belong in a file."))
        .traits({Trait::SideEffects});
    defineStablehlo(registry);
}

} // namespace circlet::ops
