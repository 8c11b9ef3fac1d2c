#include "core/lower/finishing/restated_shapes.h"

#include "core/builder/builder.h"
#include "core/edit/tidy.h"
#include "core/importer/simulation.h"
#include "core/ops/definition.h"

#include <algorithm>
#include <set>

namespace circlet::lower {
namespace {

namespace importer = verifier::importer;

/// Its rule for ADD keeps what that for SUB loses.
void addNegated(Builder& builder, OpId id) {
    Operator op = builder.model().op(id);
    const Activation activation = fusedActivation(builder.model(), id);
    const CodeId old = op.code;
    op.inputs[1] = builder.add(Opcode::NEG, {op.inputs[1]});
    op.code = builder.editor().codeFor(Opcode::ADD);
    op.options = definitionOf(Opcode::ADD).initialOptions;
    op.options.set("fused_activation_function", activation);
    builder.editor().setOperator(id, op);
    removeIfUnused(builder.editor(), old);
}

/// After a RESHAPE to a computed shape it takes every size for dynamic, and one to a constant shape then
/// gives it the static ones. After a BROADCAST_TO it knows the static sizes alone.
void restate(Builder& builder, OpId id, std::size_t slot, const Shape& inferred) {
    const Model& model = builder.model();
    const TensorId output = model.op(id).output(slot);
    const Tensor old = model.tensor(output);
    const Shape dims = old.dims();
    const auto another = [&] { return builder.tensor({}, old.type, dims, old.quantization); };
    builder.insertBefore(model.next(id));
    const TensorId lossy = another();
    builder.editor().changeOperator(id, [&](Operator& op) { op.outputs[slot] = lossy; });
    const TensorId shape = builder.add(Opcode::SHAPE, {lossy}, {{"out_type", TensorType::INT32}});
    if (std::ranges::count(dims, dynamicDim) == 1) {
        const TensorId unknown = builder.add(Opcode::RESHAPE, {lossy, shape}, {}, another());
        builder.add(Opcode::RESHAPE, {unknown, builder.integers(dims)}, {{"new_shape", dims}}, output);
    } else {
        const bool lostStatic =
            std::ranges::count(inferred, dynamicDim) > std::ranges::count(dims, dynamicDim);
        builder.add(lostStatic ? Opcode::BROADCAST_TO : Opcode::RESHAPE, {lossy, shape}, {}, output);
    }
}

void rewrite(Editor& editor, OpId id, const importer::Divergences& divergences) {
    const Model& model = editor.model();
    const std::vector<TensorId> outputs = model.op(id).outputs;
    Builder builder(editor, model.subgraphOf(id));
    builder.setNamePrefix(model.tensor(outputs.at(0)).name + "/");
    builder.insertBefore(id);
    editor.setCurrentOrigins(model.op(id).origins);
    if (model.opcode(id) == Opcode::SUB && !model.tensor(outputs[0]).isQuantized()) {
        addNegated(builder, id);
        return;
    }
    for (std::size_t slot = 0; slot < outputs.size(); ++slot) {
        if (const auto found = divergences.find(outputs[slot]); found != divergences.end()) {
            restate(builder, id, slot, found->second.shape);
        }
    }
}

} // namespace

Model withRestatedShapes(const Model& model, const Progress& progress) {
    Editor editor(model);
    std::set<OpId> treated;
    while (true) {
        const Model now = editor.model();
        importer::Divergences divergences;
        const importer::Stops found =
            importer::simulate(now, verifier::surveyOf(now, false), divergences, progress);
        const importer::OrderedStops stops = importer::inOrder(found);
        const std::size_t before = treated.size();
        for (const importer::Stop& stop : stops) {
            if (stop.cause.valid() && treated.insert(stop.cause).second) {
                rewrite(editor, stop.cause, divergences);
            }
        }
        if (treated.size() == before) {
            return stops.empty() ? now : model;
        }
    }
}

} // namespace circlet::lower
