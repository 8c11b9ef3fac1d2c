// Variables and hash tables, which last from one run to the next.

#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

constexpr TypeSet handleTypes{TensorType::RESOURCE, TensorType::INT32};

/// Converters give a handle any shape.
void handleRule(RuleCall& call) {
    call.chooseType(handleTypes, TensorType::RESOURCE);
}

void readVariableRule(RuleCall& call) {
    call.chooseType(anyType, std::nullopt);
}

void assignVariableRule(RuleCall& call) {
    call.requireSingle(0);
}

void hashtableFindRule(RuleCall& call) {
    call.out().shape = call.in(1).shape;
}

void hashtableImportRule(RuleCall& call) {
    call.requireShape(2, call.shape(1), "the shape of keys");
}

void hashtableSizeRule(RuleCall& call) {
    call.out().type = TensorType::INT64;
}

Define stateful(Define define, void (*rule)(RuleCall&)) {
    return define.traits({Trait::SideEffects}).rule(rule);
}

} // namespace

void defineResources(Registry& registry) {
    const Input handle = operand("handle", handleTypes);
    registry.begin(Family::Control);
    stateful(
        registry.add(Opcode::VAR_HANDLE,
                     "Gives a handle to the variable that container and shared_name identify, in whichever "
                     "subgraph it is used."),
        handleRule);
    stateful(registry.add(Opcode::READ_VARIABLE, "Gives the value that was last assigned to a variable."),
             readVariableRule)
        .input(handle);
    stateful(registry.add(Opcode::ASSIGN_VARIABLE,
                          "Stores a value in a variable, where it stays until the next assignment. It has no "
                          "output."),
             assignVariableRule)
        .inputs({handle, operand("value")})
        .outputs({})
        .resizes(resize::linkNothing, resize::refuseNewValue);
    stateful(
        registry.add(Opcode::HASHTABLE,
                     "Gives a handle to the hash table with this table_id, whose keys and values have the "
                     "given types."),
        handleRule);
    stateful(registry.add(Opcode::HASHTABLE_FIND,
                          "Gives the value that a hash table holds for each key, or default_value."),
             hashtableFindRule)
        .inputs({handle, operand("keys"), data("default_value")});
    stateful(registry.add(Opcode::HASHTABLE_IMPORT,
                          "Fills a hash table with keys and their values. It has no output."),
             hashtableImportRule)
        .inputs({handle, operand("keys"), operand("values")})
        .outputs({});
    stateful(registry.add(Opcode::HASHTABLE_SIZE, "The number of entries in a hash table."),
             hashtableSizeRule)
        .input(handle);
}

} // namespace circlet::ops
