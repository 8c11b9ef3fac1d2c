#include "core/model/constants.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;
using enum TensorType;

namespace {

Block blockOf(const std::vector<std::uint8_t>& bytes) {
    return Block::copyOf(bytes);
}

/// Its one tensor has slot 0.
Model modelWith(const Tensor& tensor, const Block& data) {
    Editor editor;
    editor.setData(editor.addTensor(editor.addSubgraph(), tensor), Bytes(data));
    return editor.model();
}

} // namespace

class ValuesTest : public QObject {
    Q_OBJECT
private slots:
    void parsesShapesAsPeopleTypeThem() {
        for (const char* text : {"1x3x?", "1,3,-1", "[1, 3, -1]", "1×3×?", "(1, 3, None)", "1 X 3 X ?"}) {
            QCOMPARE(formatShape(parseShape(text)), "1×3×?");
        }
        QVERIFY(parseShape("[]").empty());
        VERIFY_FAILS(parseShape("1x-2"), "\"-2\" in the shape");
        QVERIFY(broadcastShapes(Shape{dynamicDim, 1, 1}, Shape{4, dynamicDim}) ==
                Shape({dynamicDim, 4, dynamicDim}));
        QVERIFY(!broadcastShapes(Shape{2}, Shape{3}));
        QVERIFY(!elementCount(Shape{INT32_MAX, INT32_MAX, INT32_MAX}));
    }

    void everyHalfSurvivesFloatAndText() {
        for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
            const float value = halfToFloat(static_cast<std::uint16_t>(bits));
            QVERIFY(std::isnan(value) || floatToHalf(value) == bits);
        }
        QCOMPARE(floatToHalf(1 + 0x1p-11F), 0x3C00);
        QCOMPARE(floatToHalf(1 + 0x3p-11F), 0x3C02);
        QCOMPARE(halfToFloat(1), 0x1p-24F);
        QCOMPARE(Array::ofReals(FLOAT16, {}, {0.1}).text(0), "0.1");
    }

    void everyTypeReadsBackItsText() {
        const std::vector<std::pair<TensorType, const char*>> cases{{FLOAT32, "1e-45"},
                                                                    {FLOAT64, "0.30000000000000004"},
                                                                    {BFLOAT16, "-2.5"},
                                                                    {FLOAT8_E4M3FN, "-1.5"},
                                                                    {FLOAT8_E5M2, "3"},
                                                                    {INT2, "-2"},
                                                                    {INT4, "-8"},
                                                                    {UINT4, "15"},
                                                                    {INT8, "-128"},
                                                                    {UINT8, "255"},
                                                                    {INT16, "-32768"},
                                                                    {UINT16, "65535"},
                                                                    {INT32, "-7"},
                                                                    {UINT32, "4294967295"},
                                                                    {INT64, "-9223372036854775807"},
                                                                    {UINT64, "18446744073709551615"},
                                                                    {BOOL, "true"},
                                                                    {COMPLEX64, "1.5-2e-07j"},
                                                                    {COMPLEX128, "0+1j"},
                                                                    {STRING, "\"a\\n\\xff\""}};
        for (const auto& [type, text] : cases) {
            Array array(type, {3});
            const Array untouched = array;
            array.setText(1, text);
            QCOMPARE(array.text(1), text);
            QCOMPARE(array.text(0) + array.text(2), untouched.text(1) + untouched.text(1));
            VERIFY_FAILS(array.text(3), "no element 3");
        }
        Array small(INT4, {1});
        VERIFY_FAILS(small.setText(0, "8"), "from -8 to 7");
        VERIFY_FAILS(small.setText(0, "1.5"), "cannot hold 1.5");
        VERIFY_FAILS(Array(FLOAT16, {1}).setText(0, "70000"), "FLOAT16 can hold");
    }

    void decodesPackedAndBlockedTypes() {
        QCOMPARE(formatValues(Array(INT4, {3}, blockOf({0xF1, 0x08}))), "[1, -1, -8]");
        std::vector<std::uint8_t> block(18, 0x9F);
        block[0] = 0x00;
        block[1] = 0x38; // 0.5
        const Model model = modelWith({.type = GGML_Q4_0, .shape = {32}}, blockOf(block));
        QCOMPARE(formatValues(readConstantRange(model, TensorId(0), 15, 2)), "[3.5, 0.5]");
        VERIFY_FAILS(readConstantRange(model, TensorId(0), 31, 2), "do not lie within");
    }

    void convertsAndRearranges() {
        const Array values = Array::of<float>({2, 3}, {1, 2.5, 3, 4, 5, 300});
        QCOMPARE(formatValues(values.converted(INT8)), "[1, 3, 3, 4, 5, 127]");
        QVERIFY(values.fitsExactly(FLOAT16) && !values.fitsExactly(INT32));
        QVERIFY(!Array::of<std::int64_t>({}, {(std::int64_t{1} << 53) + 1}).fitsExactly(FLOAT64));
        QCOMPARE(formatValues(values.transposed({1, 0})), "[1, 4, 2.5, 5, 3, 300]");
        QCOMPARE(formatValues(values.strided({2, 2}, {0, -2}, 2)), "[3, 1, 3, 1]");
        VERIFY_FAILS(values.strided({4}, {2}), "does not lie within");
        VERIFY_FAILS(values.transposed({1, 1}), "not a permutation");
    }

    void quantisesPerChannel() {
        const Quantization parameters{.scale = {0.5, 2}, .zeroPoint = {1, -1}, .quantizedDimension = 1};
        const Array stored = quantize(Array::of<float>({2, 2}, {1, 4, -0.25, 1000}), INT8, parameters);
        QCOMPARE(formatValues(stored), "[3, 1, 0, 127]");
        QCOMPARE(formatValues(dequantize(stored, parameters)), "[1, 4, -0.5, 256]");
        VERIFY_FAILS(dequantize(stored.reshaped({1, 4}), parameters), "2 scales");
    }

    void densifiesBlockSparseData() {
        using Width = SparseIndices::Width;
        Sparsity sparsity{.traversalOrder = {0, 1, 2},
                          .blockMap = {1},
                          .levels = {{.denseSize = 2},
                                     {.format = DimensionType::SPARSE_CSR,
                                      .segments = {Width::Uint8, {0, 1, 2}},
                                      .indices = {Width::Uint8, {1, 0}}},
                                     {.denseSize = 2}}};
        const auto sparse = [&] {
            return modelWith({.type = INT8, .shape = {2, 4}, .sparsity = sparsity}, blockOf({1, 2, 3, 4}));
        };
        QCOMPARE(formatValues(readConstant(sparse(), TensorId(0))), "[0, 0, 1, 2, 3, 4, 0, 0]");
        sparsity.levels[1].indices.values[0] = 2;
        VERIFY_FAILS(readConstant(sparse(), TensorId(0)), "sparse index 2 lies outside");
    }

    void saysWhyDataIsUnreadable() {
        const auto reason = [](const Tensor& tensor, const std::vector<std::uint8_t>& bytes) {
            return whyUnreadable(modelWith(tensor, blockOf(bytes)), TensorId(0)).value_or("");
        };
        QCOMPARE(reason({.shape = {2}}, {0, 0, 0, 0}), "it has 4 bytes, but FLOAT32 [2] takes 8");
        VERIFY_CONTAINS(reason({.type = STRING, .shape = {1}}, {1, 0, 0, 0, 12, 0, 0, 0, 99, 0, 0, 0}),
                        "offset 1 of the strings is 99");
        VERIFY_CONTAINS(reason({.shape = {-3}}, {0}), "no definite number");
        QCOMPARE(reason({.shape = {0, 3}}, {}), "");
    }
};

QTEST_GUILESS_MAIN(ValuesTest)
#include "values_test.moc"
