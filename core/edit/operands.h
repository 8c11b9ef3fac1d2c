// Changes the tensors that operators read, by the rule that an edit changes what it points at and no more.
#pragma once

#include "core/edit/call.h"
#include "core/edit/script/address.h"
#include "core/model/array.h"
#include "core/ops/definition.h"

namespace circlet {

inline TensorId tensorAt(const Model& model, Use input) {
    return model.op(input.op).input(static_cast<std::size_t>(input.slot));
}

/// The first input with this role, of an operator that has a definition.
inline TensorId tensorInRole(const Model& model, OpId id, Role role) {
    return tensorAt(model, {id, findDefinition(model, id)->slotOf(role)});
}

/// In stored order. None if nothing reads the tensor.
OpId earliestReader(const Model& model, TensorId id);

/// Calls `change` on the subject's tensor. A constant that is reached through an input becomes that
/// operator's own first, unless the change is for `allReaders`; then it also reaches the tensors on the same
/// buffer. A RESHAPE's option follows its shape input.
void changeOperand(EditCall& call, const script::Subject& subject, bool allReaders,
                   const std::function<void(TensorId)>& change);

/// Makes an input read these values: in the constant that is there if nothing else reads it, otherwise in
/// a new one.
void setOperand(EditCall& call, Use input, const Array& values);
/// The tensor that the input reads, which is first copied for it if anything else reads it too.
TensorId ownOperand(EditCall& call, Use input);
/// Adds a constant that is named after the input, and connects it.
TensorId addOperand(EditCall& call, Use input, const Array& values);
/// `writeConstant`, unless the tensor holds just these values. Throws if it is computed or an input.
void storeValues(Editor& editor, TensorId id, const Array& values);
/// Throws, saying what the tensor is instead, unless it is a readable constant.
Array valuesOf(const Model& model, TensorId id);

/// If the input is a RESHAPE's constant shape, makes the `new_shape` option say the same.
void copyShapeToOption(Editor& editor, Use input);
/// The reverse. It does nothing for other operators, or without the option.
void copyOptionToShape(EditCall& call, OpId id);

/// Puts the subgraph in execution order if the operator reads something that comes after it. Throws if
/// the operator has come to depend on itself.
void restoreOrder(Editor& editor, OpId id);

} // namespace circlet
