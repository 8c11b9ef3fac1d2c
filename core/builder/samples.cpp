#include "core/builder/samples.h"

#include "core/builder/elementwise.h"
#include "core/builder/layers.h"
#include "core/model/constants.h"
#include "core/model/quantization.h"

#include <array>
#include <cmath>
#include <random>

namespace circlet {
namespace {

using enum TensorType;

class SeededWeights {
public:
    /// Uniform, with a variance that keeps activations of the same size from layer to layer.
    Array make(Shape shape, std::int64_t fanIn, double gain = 1) {
        return uniform(std::move(shape), limitFor(fanIn, gain));
    }

    Array uniform(Shape shape, float limit) {
        Array values(FLOAT32, std::move(shape));
        // The standard's distributions differ between libraries; its engines do not.
        for (float& value : values.mutableValues<float>()) {
            value = limit * (static_cast<float>(random_()) / 0x1p30F - 1);
        }
        return values;
    }

    static float limitFor(std::int64_t fanIn, double gain) {
        return static_cast<float>(std::sqrt(3 * gain / static_cast<double>(fanIn)));
    }

private:
    std::minstd_rand random_{1};
};

Model described(Builder& b, std::string description) {
    b.editor().changeInfo([&](ModelInfo& info) { info.description = std::move(description); });
    return b.finish();
}

class MobileNetWriter {
public:
    explicit MobileNetWriter(const MobileNetOptions& options) : options_(options) {}

    Model write() {
        struct Stage {
            std::int64_t expansion, channels, repeats, stride;
        };
        constexpr std::array<Stage, 7> stages{{{1, 16, 1, 1},
                                               {6, 24, 2, 2},
                                               {6, 32, 3, 2},
                                               {6, 64, 4, 2},
                                               {6, 96, 3, 1},
                                               {6, 160, 3, 2},
                                               {6, 320, 1, 1}}};
        const std::int64_t side = options_.resolution;
        TensorId x = b_.input("image", type(), {1, side, side, 3}, range(-1, 1));
        x = convolution("stem", x, scaled(32), 3, 2, Activation::RELU6);
        int block = 0;
        for (const Stage& stage : stages) {
            for (std::int64_t repeat = 0; repeat < stage.repeats; ++repeat) {
                x = invertedResidual(fmt::format("blocks/{}/", block++), x, stage.expansion,
                                     scaled(stage.channels), repeat == 0 ? stage.stride : 1);
            }
        }
        const std::int64_t features = std::max<std::int64_t>(1280, scaled(1280));
        x = convolution("head/features", x, features, 1, 1, Activation::RELU6);
        x = b_.add(Opcode::MEAN, {x, b_.integers({1, 2})}, {},
                   b_.tensor("head/pool", type(), {1, features}, range(0, 6)));
        const auto operands = parameters("head/classifier", x, {options_.classes, features}, 0, features, 1);
        b_.output(b_.add(Opcode::FULLY_CONNECTED, operands, {},
                         b_.tensor("logits", type(), {1, options_.classes}, range(-8, 8))));
        return described(b_, "MobileNetV2 with random weights");
    }

private:
    TensorType type() const { return options_.quantized ? INT8 : FLOAT32; }

    Shared<Quantization> range(float lowest, float highest) const {
        return options_.quantized ? Grid::covering(lowest, highest, INT8, false).quantization()
                                  : Shared<Quantization>();
    }

    /// A multiple of 8, and no more than a tenth below the exact figure.
    std::int64_t scaled(std::int64_t channels) const {
        const double exact = static_cast<double>(channels) * options_.width;
        const std::int64_t rounded = std::max<std::int64_t>(8, static_cast<std::int64_t>(exact + 4) / 8 * 8);
        return static_cast<double>(rounded) < 0.9 * exact ? rounded + 8 : rounded;
    }

    /// Input, weights and bias.
    std::vector<TensorId> parameters(const std::string& name, TensorId x, const Shape& shape, int channelAxis,
                                     std::int64_t fanIn, double gain) {
        const std::int64_t channels = shape[channelAxis];
        const Array weights = random_.make(shape, fanIn, gain);
        const Array bias = random_.uniform({channels}, 0.1F);
        if (!options_.quantized) {
            return {x, b_.weights(name + "/weights", weights), b_.weights(name + "/bias", bias)};
        }
        Quantization ofWeights{.zeroPoint = Shape(channels, 0), .quantizedDimension = channelAxis};
        Quantization ofBias{.zeroPoint = Shape(channels, 0)};
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            ofWeights.scale.push_back(SeededWeights::limitFor(fanIn, gain) /
                                      static_cast<float>(127 - channel % 8));
            ofBias.scale.push_back(ofWeights.scale.back() * b_.model().tensor(x).quantization->scale[0]);
        }
        return {x, b_.weights(name + "/weights", quantize(weights, INT8, ofWeights), ofWeights),
                b_.weights(name + "/bias", quantize(bias, INT32, ofBias), ofBias)};
    }

    /// Depthwise if `channels` is 0.
    TensorId convolution(const std::string& name, TensorId x, std::int64_t channels, std::int64_t kernel,
                         std::int64_t stride, Activation activation) {
        const Shape in = b_.dims(x);
        const bool depthwise = channels == 0;
        const bool linear = activation == Activation::NONE;
        const Shape filter{depthwise ? 1 : channels, kernel, kernel, in[3]};
        const auto operands = parameters(name, x, filter, depthwise ? 3 : 0,
                                         kernel * kernel * (depthwise ? 1 : in[3]), linear ? 1 : 2);
        const std::int64_t side = (in[1] + stride - 1) / stride;
        const TensorId output = b_.tensor(name, type(), {1, side, side, depthwise ? in[3] : channels},
                                          linear ? range(-8, 8) : range(0, 6));
        std::vector<NamedValue> options{{"padding", Padding::SAME},
                                        {"stride_h", stride},
                                        {"stride_w", stride},
                                        {"fused_activation_function", activation}};
        if (depthwise) {
            options.push_back({"depth_multiplier", 1});
        }
        return b_.add(depthwise ? Opcode::DEPTHWISE_CONV_2D : Opcode::CONV_2D, operands, options, output);
    }

    TensorId invertedResidual(const std::string& scope, TensorId x, std::int64_t expansion,
                              std::int64_t channels, std::int64_t stride) {
        TensorId y = expansion == 1 ? x
                                    : convolution(scope + "expand", x, b_.dims(x)[3] * expansion, 1, 1,
                                                  Activation::RELU6);
        y = convolution(scope + "depthwise", y, 0, 3, stride, Activation::RELU6);
        y = convolution(scope + "project", y, channels, 1, 1, Activation::NONE);
        return b_.dims(y) == b_.dims(x)
                   ? build::add(b_, x, y, b_.tensor(scope + "add", type(), b_.dims(x), range(-12, 12)))
                   : y;
    }

    MobileNetOptions options_;
    Builder b_;
    SeededWeights random_;
};

class TransformerWriter {
public:
    Model write(std::int64_t operatorCount) {
        const TensorId ids = b_.input("tokens", INT32, {1, tokens});
        mask_ = b_.input("mask", FLOAT32, {1, 1, tokens, tokens});
        const TensorId angles = b_.input("angles", FLOAT32, {1, 1, tokens, width / heads});
        cosine_ = b_.add(Opcode::COS, {angles});
        sine_ = b_.add(Opcode::SIN, {angles});
        TensorId x = build::gather(b_, b_.weights("embedding", random_.uniform({vocabulary, width}, 1)), ids);
        for (int layer = 0;
             layer == 0 || static_cast<std::int64_t>(b_.model().operatorCount()) < operatorCount; ++layer) {
            enter(fmt::format("layers/{}/attention/", layer));
            x = build::add(b_, x, attention(normalized(x)));
            enter(fmt::format("layers/{}/mlp/", layer));
            x = build::add(b_, x, feedForward(normalized(x)));
        }
        enter("head/");
        b_.output(linear("logits", normalized(x), vocabulary), "logits");
        return described(b_, "A transformer with random weights");
    }

private:
    static constexpr std::int64_t tokens = 4;
    static constexpr std::int64_t width = 16;
    static constexpr std::int64_t heads = 2;
    static constexpr std::int64_t vocabulary = 32;

    void enter(const std::string& scope) {
        scope_ = scope;
        b_.setNamePrefix(scope);
    }

    TensorId linear(const char* name, TensorId x, std::int64_t size) {
        const std::int64_t depth = b_.dims(x).back();
        return build::matmul(b_, x,
                             b_.weights(scope_ + name + "/weights", random_.make({size, depth}, depth)),
                             {.transposeRight = true});
    }

    TensorId normalized(TensorId x) {
        return build::mul(b_, build::rmsNorm(b_, x),
                          b_.weights(scope_ + "norm/weights", random_.uniform({width}, 1)));
    }

    TensorId intoHeads(TensorId x) {
        return build::transpose(b_, build::reshape(b_, x, {1, tokens, heads, width / heads}), {0, 2, 1, 3});
    }

    TensorId rotated(TensorId x) {
        const std::int64_t half = width / heads / 2;
        const TensorId swapped = build::concat(
            b_, {build::neg(b_, build::slice(b_, x, {{-1, half}})), build::slice(b_, x, {{-1, 0, half}})},
            -1);
        return b_.add(Opcode::ADD, {build::mul(b_, x, cosine_), build::mul(b_, swapped, sine_)});
    }

    TensorId attention(TensorId x) {
        const TensorId query = rotated(intoHeads(linear("query", x, width)));
        const TensorId key = rotated(intoHeads(linear("key", x, width)));
        const TensorId value = intoHeads(linear("value", x, width));
        const TensorId scores = build::affine(b_, build::matmul(b_, query, key, {.transposeRight = true}),
                                              std::sqrt(double{heads} / width));
        const TensorId mixed = build::matmul(b_, build::softmax(b_, build::add(b_, scores, mask_)), value);
        return linear("output",
                      build::reshape(b_, build::transpose(b_, mixed, {0, 2, 1, 3}), {1, tokens, width}),
                      width);
    }

    TensorId feedForward(TensorId x) {
        const TensorId gate = build::silu(b_, linear("gate", x, 2 * width));
        return linear("down", build::mul(b_, gate, linear("up", x, 2 * width)), width);
    }

    Builder b_;
    SeededWeights random_;
    std::string scope_;
    TensorId mask_;
    TensorId cosine_;
    TensorId sine_;
};

} // namespace

Model sampleMobileNet(const MobileNetOptions& options) {
    return MobileNetWriter(options).write();
}

Model sampleTransformer(std::int64_t operatorCount) {
    return TransformerWriter().write(operatorCount);
}

Model sampleBrokenModel() {
    Builder b;
    SeededWeights random;
    const auto named = [&](const std::string& name, const Shape& dims) {
        return b.tensor(name, FLOAT32, dims);
    };
    const auto convolution = [&](const std::string& name, TensorId x, Padding padding, const Shape& result) {
        const std::int64_t depth = b.dims(x)[3];
        return b.add(Opcode::CONV_2D,
                     {x, b.weights(name + "/weights", random.make({result[3], 3, 3, depth}, 9 * depth, 2)),
                      b.weights(name + "/bias", random.uniform({result[3]}, 0.1F))},
                     {{"padding", padding}, {"fused_activation_function", Activation::RELU}},
                     named(name, result));
    };
    const auto margins = [&](const std::string& name, std::int64_t amount) {
        return b.weights(name, Array::filled(INT32, {2, 2}, static_cast<double>(amount)));
    };

    const TensorId skip = convolution("decoder/entry", b.input("features", FLOAT32, {1, 16, 16, 8}),
                                      Padding::SAME, {1, 16, 16, 16});
    TensorId x = b.add(Opcode::SPACE_TO_BATCH_ND, {skip, b.integers({2, 2}), margins("decoder/paddings", 2)},
                       {}, named("decoder/to_batch", {4, 10, 10, 16}));
    x = convolution("decoder/dilated", x, Padding::VALID, {4, 8, 8, 16});
    const TensorId block = b.weights("decoder/block", Array::filled(INT32, {2}, 2));
    x = b.add(Opcode::BATCH_TO_SPACE_ND, {x, block, margins("decoder/crops", 0)}, {},
              named("decoder/to_space", {1, 16, 16, 16}));
    x = convolution("decoder/colors", build::concat(b, {skip, x}, 3, named("decoder/join", {1, 16, 16, 32})),
                    Padding::SAME, {1, 16, 16, 3});
    const TensorId order = b.weights("decoder/order", Array::ofIntegers(INT32, {4}, {0, 3, 1, 2}));
    x = b.add(Opcode::TRANSPOSE, {x, order}, {}, named("decoder/planes", {1, 3, 16, 16}));
    const TensorId levels = build::sigmoid(b, x, named("decoder/levels", {1, 3, 16, 16}));
    b.output(b.add(Opcode::MUL, {levels, b.scalar(FLOAT32, 255)}, {}, named("image", {1, 3, 16, 16})));

    // The builder refuses mistakes, so they are made afterwards: one that is wrong for everybody, one that
    // only ONE's importer minds, and a stale shape.
    writeConstant(b.editor(), block, readConstant(b.model(), block).converted(FLOAT32));
    writeConstant(b.editor(), order, readConstant(b.model(), order).converted(INT64));
    b.editor().changeTensor(levels, [](Tensor& tensor) { tensor.setDims({1, 16, 16, 3}); });
    return described(b, "An image decoder that is broken on purpose");
}

} // namespace circlet
