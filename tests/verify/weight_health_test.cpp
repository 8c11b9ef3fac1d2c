#include "core/builder/builder.h"
#include "core/model/constants.h"
#include "core/verify/verify.h"
#include "core/verify/weight_health.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;

namespace {

/// Four rows of 0.1 to 0.8, with some elements replaced.
Array matrixWith(const std::map<std::size_t, float>& changes) {
    std::vector<float> values(32);
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = changes.contains(index) ? changes.at(index) : static_cast<float>(index % 8 + 1) / 10;
    }
    return Array::of({4, 8}, values);
}

/// A FULLY_CONNECTED with a bias of zeros. Weights that are no FLOAT32 reach it through a DEQUANTIZE.
Model layerOf(const Array& weights, const Shared<Quantization>& quantization = {}) {
    Builder b;
    TensorId matrix = quantization ? b.weights("w", weights, *quantization) : b.weights("w", weights);
    matrix = weights.type() == TensorType::FLOAT32 ? matrix : b.add(Opcode::DEQUANTIZE, {matrix});
    b.output(b.add(Opcode::FULLY_CONNECTED,
                   {b.input("x", TensorType::FLOAT32, {1, weights.shape()[1]}), matrix,
                    b.weights("bias", Array(TensorType::FLOAT32, {weights.shape()[0]}))}));
    return b.finish();
}

std::string healthOf(const Model& model) {
    std::string text;
    for (const Diagnostic& diagnostic : checkWeightHealth(model)) {
        text += nameOf(diagnostic.severity) + ' ' + diagnostic.code + ": " + diagnostic.message + '\n';
    }
    return text;
}

} // namespace

class WeightHealthTest : public QObject {
    Q_OBJECT

private slots:
    void soundWeightsAndAZeroBiasGetNoNote() {
        QCOMPARE(healthOf(layerOf(matrixWith({{3, 0.0F}, {4, 1e-20F}, {5, 50.0F}}))), "");
    }

    void eachKindIsFound() {
        VERIFY_CONTAINS(healthOf(layerOf(Array(TensorType::FLOAT32, {4, 8}))),
                        "note zero-weights: all 32 weights");
        VERIFY_CONTAINS(healthOf(layerOf(Array::filled(TensorType::FLOAT16, {4, 8}, 0.5))), "\"w\" are 0.5");
        VERIFY_CONTAINS(healthOf(layerOf(matrixWith({{9, -3e30F}}))),
                        "-3e+30 at element 9, while the others are within ±0.8");
        VERIFY_CONTAINS(healthOf(layerOf(matrixWith({{1, 1e-40F}, {2, -1e-44F}}))), "2 denormal numbers");
        VERIFY_CONTAINS(healthOf(layerOf(matrixWith({{7, NAN}}))), "warning non-finite-weights");
        QVERIFY(checkWeights(layerOf(matrixWith({{9, -3e30F}}))).empty());
    }

    void aQuantizedChannelIsDeadAtItsZeroPoint() {
        const Array stored = Array::of<std::int8_t>({3, 3}, {0, 0, 0, 1, 2, 3, 5, 5, 5});
        VERIFY_CONTAINS(healthOf(layerOf(stored, Quantization{.scale = {1}, .zeroPoint = {5}})),
                        "1 of its 3 output channels, the first being 2");
    }

    void channelsAreFollowedFromPieceToPiece() {
        constexpr std::int64_t width = 400'000;
        Array weights = Array::filled(TensorType::FLOAT32, {4, width}, 1);
        std::ranges::fill(weights.mutableValues<float>().subspan(2 * width, width), 0.0F);
        VERIFY_CONTAINS(healthOf(layerOf(weights)), "1 of its 4 output channels, the first being 2");
    }
};

QTEST_GUILESS_MAIN(WeightHealthTest)
#include "weight_health_test.moc"
