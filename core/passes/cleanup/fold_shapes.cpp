//   x [?, 6, 4] → SHAPE → STRIDED_SLICE [1:]   ⇒   [6, 4]

#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void foldShapeAt(Rewriter& rewriter, OpId id) {
    const Model& model = rewriter.model();
    const TensorId output = rewriter.output(id);
    if (model.op(id).outputs.size() != 1 || !hasTrait(model, id, Trait::FollowsValues) ||
        model.isOutput(output)) {
        return;
    }
    const TensorType type = model.tensor(output).type;
    if (type != TensorType::INT32 && type != TensorType::INT64) {
        return;
    }
    const TensorFacts facts = factsWithValues(model, output);
    if (!facts.shape || !facts.values || !facts.hasAllValues()) {
        return;
    }
    if (const Array values = Array::of(*facts.shape, *facts.values); values.fitsExactly(type)) {
        rewriter.note(id, "is " + formatValues(values, 8));
        rewriter.remove(id);
        if (model.contains(output)) {
            writeConstant(rewriter.editor(), output, values.converted(type));
        }
    }
}

} // namespace

constinit const Pass foldShapes{
    .name = "fold-shapes",
    .help = "Turns SHAPE, RANK and what is computed from them into constants, where the sizes are static",
    .group = PassGroup::CleanUp,
    .pattern = foldShapeAt};

} // namespace circlet::passes
