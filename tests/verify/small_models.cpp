#include "tests/verify/small_models.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/edit/command.h"

namespace circlet::test {

using enum TensorType;

Model network() {
    Builder b;
    const auto weights = [&](const char* name, const Shape& shape) {
        return b.weights(name, Array::filled(FLOAT32, shape, 0.5));
    };
    const auto named = [&](const char* name, const Shape& shape) { return b.tensor(name, FLOAT32, shape); };
    TensorId x = b.input("x", FLOAT32, {1, 4, 4, 2});
    const TensorId conv = named("conv", {1, 4, 4, 3});
    x = b.add(Opcode::CONV_2D, {x, weights("filter", {3, 1, 1, 2}), weights("bias", {3})}, {}, conv);
    x = b.add(Opcode::TRANSPOSE, {x, b.weights("perm", Array::ofIntegers(INT32, {4}, {0, 3, 1, 2}))}, {},
              named("planes", {1, 3, 4, 4}));
    x = b.add(Opcode::RESHAPE, {x, b.integers({1, 48})}, {}, named("flat", {1, 48}));
    x = b.add(Opcode::FULLY_CONNECTED, {x, weights("matrix", {5, 48}), TensorId::none()}, {},
              named("dense", {1, 5}));
    b.output(b.add(Opcode::RELU, {x}), "y");
    return b.finish();
}

Model computedShape() {
    Builder b;
    const TensorId like = b.input("like", FLOAT32, {1, 4, 4, 2});
    const TensorId x = b.add(Opcode::RESHAPE, {b.input("x", FLOAT32, {32}), b.add(Opcode::SHAPE, {like})});
    b.output(b.add(Opcode::MAX_POOL_2D, {b.add(Opcode::RELU, {x})}));
    return b.finish();
}

Model branching() {
    Editor editor;
    for (int subgraph = 0; subgraph < 3; ++subgraph) {
        editor.addSubgraph();
    }
    for (const int subgraph : {1, 2}) {
        Builder branch(editor, subgraph);
        branch.output(
            branch.add(subgraph == 1 ? Opcode::NEG : Opcode::ABS, {branch.input("x", FLOAT32, {2})}));
    }
    Builder b(editor, 0);
    b.output(b.add(Opcode::IF, {b.input("flag", BOOL, {}), b.input("x", FLOAT32, {2})},
                   {{"then_subgraph_index", 1}, {"else_subgraph_index", 2}}));
    return editor.model();
}

Model edited(const Model& model, const std::string& script) {
    return applyScript(model, script, {.followShapes = false}).model;
}

TensorId tensorNamed(const Model& model, const std::string& name) {
    return resolveObjects(model, "tensor:" + inQuotes(name)).at(0).tensor;
}

} // namespace circlet::test
