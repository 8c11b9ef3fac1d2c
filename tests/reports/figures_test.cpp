// Statistics, cost and tables.
#include "core/analysis/statistics.h"
#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/model/constants.h"
#include "core/reports/cost_report.h"
#include "core/reports/summary.h"
#include "core/reports/tables.h"
#include "tests/support/checks.h"

#include <numeric>

using namespace circlet;
using namespace circlet::test;

namespace {

TensorValues constantOf(const Array& stored, Shared<Quantization> quantization = {}) {
    Builder builder;
    const TensorId id = builder.weights("w", stored, std::move(quantization));
    return {builder.model(), id};
}

/// x [1, 8] goes through two layers that share their weights, and is added to the result.
Model residualModel(const std::string& outputName = "y") {
    Builder builder;
    const TensorId x = builder.input("x", TensorType::FLOAT32, {1, 8});
    const TensorId weights = builder.weights("w", Array(TensorType::FLOAT32, {8, 8}));
    const TensorId first = builder.add(Opcode::FULLY_CONNECTED, {x, weights, TensorId::none()});
    const TensorId second = builder.add(Opcode::FULLY_CONNECTED, {first, weights, TensorId::none()});
    const TensorId sum = builder.add(Opcode::ADD, {second, x});
    builder.output(builder.add(Opcode::RESHAPE, {sum, builder.integers({8})}), outputName);
    return builder.finish();
}

} // namespace

class FiguresTest : public QObject {
    Q_OBJECT

private slots:
    void statisticsSetNonFiniteValuesAside() {
        const Statistics found = computeStatistics(
            constantOf(Array::ofReals(TensorType::BFLOAT16, {2, 3}, {0, -2, NAN, 4, INFINITY, 6})), false);
        QCOMPARE(
            joined(statisticsText(found), ", "),
            std::string(
                "6 values, min -2, max 6, mean 2, standard deviation 3.1623, 1 zero, 1 NaN, 1 infinity"));
        QCOMPARE(std::reduce(found.histogram.begin(), found.histogram.end()), 4);
        QCOMPARE(found.histogram[32], 1);
        QCOMPARE(found.channels.at(0).maximum, 0.0);
        QCOMPARE(found.channels.at(1).minimum, 4.0);
    }

    void channelsAreDequantizedAcrossParts() {
        const Quantization quantization{
            .scale = {0.5F, 2, 4}, .zeroPoint = {0, 1, 0}, .quantizedDimension = 1};
        Array stored = Array::filled(TensorType::INT4, {7, 3, 5001}, 3);
        stored.setInteger(stored.size() - 1, -8);
        const TensorValues values = constantOf(stored, quantization);
        const Statistics real = computeStatistics(values, true);
        QCOMPARE(real.channels.at(0).minimum, 1.5);
        QCOMPARE(real.channels.at(1).maximum, 4.0);
        QCOMPARE(real.channels.at(2).minimum, -32.0);
        QVERIFY(values.reals(0, stored.size(), true) == dequantize(stored, quantization).toDoubles());
        QCOMPARE(computeStatistics(values, false).histogram.size(), std::size_t{12});
        QVERIFY(!constantOf(stored, Quantization{.scale = {1, 2}}).canDequantize());
    }

    void oddTensorsHaveStatistics() {
        QCOMPARE(computeStatistics(constantOf(Array::ofStrings({2}, {"", "abc"})), false).mean, 1.5);
        QCOMPARE(computeStatistics(constantOf(Array(TensorType::FLOAT32, {0, 3})), false).count, 0);
        QCOMPARE(computeStatistics(constantOf(Array(TensorType::GGML_Q8_0, {2, 32})), false).zeros, 64);
        const Statistics wide = computeStatistics(
            TensorValues(Array::ofReals(TensorType::FLOAT64, {2}, {-1.7e308, 1.7e308})), false);
        QCOMPARE(wide.histogram.front() + wide.histogram.back(), 2);
        const Progress progress = Progress::cancellable();
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(
            Cancelled, computeStatistics(constantOf(Array(TensorType::INT8, {4})), false, progress));
    }

    void aHeatMapKeepsOutliers() {
        Array stored = Array::filled(TensorType::FLOAT32, {2, 100, 60}, 1);
        stored.setReal(6000 + 99 * 60, -50);
        const HeatMap map =
            computeHeatMap(constantOf(stored), Slice::of(stored.shape(), 2, 1, {1, 0, 0}), false, 10);
        QCOMPARE(map.cells.at(9), -50.0);
        QCOMPARE(std::ranges::count(map.cells, 1.0), 99);
    }

    void sharedWeightsCountOnceAndShapesAreNoParameters() {
        const OperatorCost total = summarize(residualModel()).cost;
        QCOMPARE(total.multiplyAdds, 128);
        QCOMPARE(total.parameters, 64);
        QCOMPARE(total.weightBytes, 64 * 4 + 4);
    }

    void aResidualStaysAlive() {
        const MemoryProfile memory = memoryProfile(residualModel(), 0);
        QCOMPARE(memory.live, (std::vector<std::int64_t>{64, 96, 96, 64}));
        QCOMPARE(memory.peakStep, std::size_t{1});
    }

    void mobileNetCostsWhatItsPaperSays() {
        const OperatorCost total = summarize(sampleMobileNet()).cost;
        QCOMPARE(formatMagnitude(total.multiplyAdds), std::string("301 M"));
        QVERIFY(total.parameters > 3'400'000 && total.parameters < 3'550'000);
    }

    void groupsAddUp() {
        const CostReport report = reportCost(sampleTransformer(300), 0);
        QVERIFY(report.groups.all.size() > 3);
        std::int64_t operators = 0;
        OperatorCost sum;
        for (int group = -1; group < std::ssize(report.groups.all); ++group) {
            for (const CostReport::Part& part : report.partsOf(group)) {
                operators += part.group < 0 ? 1 : 0;
                sum += part.group < 0 ? part.cost : OperatorCost();
            }
        }
        QCOMPARE(operators, std::ssize(report.operators));
        QCOMPARE(sum.multiplyAdds, report.total.multiplyAdds);
    }

    void csvHoldsNoFormulas() {
        QCOMPARE(csvField("=1+1"), std::string("'=1+1"));
        QCOMPARE(csvField(" @x"), std::string(" '@x"));
        QCOMPARE(csvField("a;-b,\"c\""), std::string("\"a;'-b,\"\"c\"\"\""));
        QCOMPARE(csvField("conv-1"), std::string("conv-1"));
        ObjectTable table(residualModel("+cmd\n"), ObjectTable::Kind::Operators);
        table.sort(7, false);
        QCOMPARE(table.rowOf(Object::of(table.model().operators(0)[0])), std::optional<std::size_t>(2));
        VERIFY_CONTAINS(table.csv(), "\r\nop:3,RESHAPE,'+cmd\\n,[8],0,4,32,0\r\nop:0,");
    }
};

QTEST_GUILESS_MAIN(FiguresTest)
#include "figures_test.moc"
