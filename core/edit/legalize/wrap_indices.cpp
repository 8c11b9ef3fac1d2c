#include "core/builder/builder.h"
#include "core/builder/formula/slicing.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/ops/definition.h"

namespace circlet {
namespace {

using formula::Value;

/// The last dimension of `indices` runs over the first dimensions of `table`.
Value wrappedCoordinates(const Value& indices, const Value& table) {
    Shape sizes;
    for (std::int64_t axis = 0; axis < indices.staticDim(-1); ++axis) {
        sizes.push_back(table.staticDim(axis));
    }
    std::optional<Array> values = indices.plainValues();
    if (!values) {
        return binary(Opcode::FLOOR_MOD, indices,
                      indices.constant(Array::ofIntegers(indices.type(), {std::ssize(sizes)}, sizes)));
    }
    for (std::int64_t position = 0; position < values->size(); ++position) {
        const std::int64_t size = sizes[std::size_t(position) % sizes.size()];
        const std::int64_t index = values->integer(position);
        if (index < -size) {
            fail("the index {} is out of range for a dimension of {}", index, size);
        }
        values->setInteger(position, index < 0 ? index + size : index);
    }
    return indices.constant(*values);
}

} // namespace

void wrapIndices(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const Operator op = model.op(id);
    const Opcode opcode = model.opcode(id);
    if ((opcode != Opcode::GATHER && opcode != Opcode::GATHER_ND) || !model.contains(op.input(0)) ||
        !model.contains(op.input(1))) {
        fail("{} is no GATHER or GATHER_ND with both its inputs", objectName(model, Object::of(id)));
    }
    Builder builder(editor, model.subgraphOf(id));
    builder.insertBefore(id);
    builder.setNamePrefix(std::string(model.name(id)) + "/");
    const Value table(builder, op.input(0));
    const Value indices(builder, op.input(1));
    const Value result =
        opcode == Opcode::GATHER_ND
            ? wrappedCoordinates(indices, table)
            : wrapped(indices, sizeOf(table, table.properAxis(effectiveOptions(model, id).integer("axis"))));
    reconnect(editor, {id, 1}, result.id());
}

} // namespace circlet
