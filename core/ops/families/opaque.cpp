// Operators whose meaning lies outside the model or in StableHLO. They have no rule, and are reported as
// unchecked.

#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

/// Any of them may hide a call with effects, so passes leave them all alone.
void opaque(Define define) {
    define.input(operand("inputs").optional().variadic()).variadicOutputs().traits({Trait::SideEffects});
}

} // namespace

void defineOpaque(Registry& registry) {
    registry.begin(Family::Other);
    opaque(registry.add(Opcode::CUSTOM,
                        "An operator that the format does not define. Its custom code names it, its custom "
                        "options configure it, and the runtime has to be given a kernel for it."));
    opaque(registry.add(Opcode::RUN_MODEL,
                        "Hands its inputs to the model file that location names, relative to this one, and "
                        "gives that model's outputs. Saving this model in another folder breaks the link."));
    opaque(
        registry.add(Opcode::DELEGATE,
                     "Stands for a part of the graph that a runtime has handed to an accelerator. It exists "
                     "while a model runs, and does not belong in a file."));
    for (const schema::Member& member : schema::enumeration("BuiltinOperator").members) {
        if (member.name.starts_with("STABLEHLO_") && member.name != "STABLEHLO_COMPOSITE") {
            opaque(
                registry.add(static_cast<Opcode>(member.value),
                             "The StableHLO operation of this name, which TFLite files can hold as it is."));
        }
    }
}

} // namespace circlet::ops
