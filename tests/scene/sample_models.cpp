#include "tests/scene/sample_models.h"

#include "core/builder/builder.h"

namespace circlet::test {

Model residualModel(int blocks, bool named) {
    Builder builder;
    TensorId state = builder.add(Opcode::RELU, {builder.input("x", TensorType::FLOAT32, {1, 8})});
    for (int block = 0; block < blocks; ++block) {
        builder.setNamePrefix(named ? fmt::format("net/layers/{}/", block) : "");
        const TensorId inner = builder.add(Opcode::NEG, {builder.add(Opcode::TANH, {state})});
        state = builder.add(Opcode::ADD, {state, builder.add(Opcode::LOGISTIC, {inner})});
    }
    builder.setNamePrefix("");
    builder.output(builder.add(Opcode::ABS, {state}), "y");
    return builder.finish();
}

} // namespace circlet::test
