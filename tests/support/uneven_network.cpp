#include "tests/support/uneven_network.h"

#include "core/builder/builder.h"

#include <random>

namespace circlet::test {

Array noiseArray(const Shape& shape, unsigned seed) {
    Array array(TensorType::FLOAT32, shape);
    std::mt19937 random(seed);
    std::ranges::generate(array.mutableValues<float>(),
                          [&] { return static_cast<float>(random() % 20001) / 10000 - 1; });
    return array;
}

Model unevenNetwork() {
    const auto factorOf = [](std::int64_t channel) { return channel == 0 ? 64.0 : 1.0; };
    Array spreading = noiseArray({8, 3, 3, 3}, 1);
    Array gathering = noiseArray({6, 1, 1, 8}, 2);
    for (std::int64_t index = 0; index < spreading.size(); ++index) {
        spreading.setReal(index, spreading.real(index) * factorOf(index / 27));
    }
    for (std::int64_t index = 0; index < gathering.size(); ++index) {
        gathering.setReal(index, gathering.real(index) / factorOf(index % 8));
    }
    Builder b;
    const auto named = [&](const char* name, const Shape& shape) {
        return b.tensor(name, TensorType::FLOAT32, shape);
    };
    TensorId x = b.input("image", TensorType::FLOAT32, {1, 8, 8, 3});
    x = b.add(Opcode::CONV_2D, {x, b.weights("w1", spreading), b.weights("b1", noiseArray({8}, 3))},
              {{"padding", Padding::SAME}, {"fused_activation_function", Activation::RELU}},
              named("first", {1, 8, 8, 8}));
    x = b.add(Opcode::MAX_POOL_2D, {x},
              {{"filter_width", 2}, {"filter_height", 2}, {"stride_w", 2}, {"stride_h", 2}},
              named("pool", {1, 4, 4, 8}));
    x = b.add(Opcode::CONV_2D, {x, b.weights("w2", gathering), b.weights("b2", noiseArray({6}, 4))}, {},
              named("second", {1, 4, 4, 6}));
    x = b.add(Opcode::RESHAPE, {x, b.integers({1, 96})}, {}, named("flat", {1, 96}));
    b.output(b.add(Opcode::FULLY_CONNECTED,
                   {x, b.weights("w3", noiseArray({4, 96}, 5)), b.weights("b3", noiseArray({4}, 6))}),
             "scores");
    return b.finish();
}

} // namespace circlet::test
