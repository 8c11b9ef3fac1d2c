// Element-wise, shape and resize calls.
#include "core/builder/elementwise.h"
#include "core/builder/resize.h"
#include "tests/builder/call_case.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::build;

namespace {

CallCase unaryCase(const char* name, TensorId (*call)(Builder&, TensorId, TensorId),
                   double (*function)(double), double low = -4) {
    return {name, {floats({4, 50}, low, 4)}, CALL(call(b, x[0], out)), {4, 50}, FORMULA(function(x(0, i))), 1,
            1e-6};
}

CallCase binaryCase(const char* name, TensorId (*call)(Builder&, TensorId, TensorId, TensorId),
                    double (*function)(double, double)) {
    return {name,
            {floats({2, 1, 3}, 0.5, 2), floats({4, 1}, 0.5, 2)},
            CALL(call(b, x[0], x[1], out)),
            {2, 4, 3},
            FORMULA(function(x(0, i), x(1, i))),
            1};
}

double logistic(double v) {
    return 1 / (1 + std::exp(-v));
}

/// Of a 1×2×3×4 input, at a place that may lie between or beyond its elements.
double bilinear(const Inputs& x, std::int64_t channel, double row, double column) {
    return sumOver({3, 4}, [&](const Index& at) {
        const auto share = [](double place, std::int64_t element, double last) {
            return std::max(0.0, 1 - std::fabs(std::clamp(place, 0.0, last) - static_cast<double>(element)));
        };
        return x(0, {0, channel, at[0], at[1]}) * share(row, at[0], 2) * share(column, at[1], 3);
    });
}

double cubicAt(const Inputs& x, double place) {
    return sumOver({10}, [&](const Index& at) {
        const double d = std::fabs(place - static_cast<double>(at[0] - 3));
        const double weight = d < 1   ? 1.25 * d * d * d - 2.25 * d * d + 1
                              : d < 2 ? -0.75 * (d - 1) * (d - 2) * (d - 2)
                                      : 0;
        return weight * x(0, {std::clamp<std::int64_t>(at[0] - 3, 0, 3)});
    });
}

double real(std::int64_t index) {
    return static_cast<double>(index);
}

} // namespace

class CallsTest : public QObject {
    Q_OBJECT
private slots:
    void arithmetic() {
        const std::vector<CallCase> cases{
            binaryCase("add", add, [](double u, double v) { return u + v; }),
            binaryCase("sub", sub, [](double u, double v) { return u - v; }),
            binaryCase("mul", mul, [](double u, double v) { return u * v; }),
            binaryCase("div", build::div, [](double u, double v) { return u / v; }),
            binaryCase("pow", build::pow, [](double u, double v) { return std::pow(u, v); }),
            binaryCase("min", min, [](double u, double v) { return std::min(u, v); }),
            binaryCase("max", max, [](double u, double v) { return std::max(u, v); }),
            unaryCase("abs", build::abs, [](double v) { return std::fabs(v); }),
            unaryCase("neg", neg, [](double v) { return -v; }),
            unaryCase(
                "sqrt", build::sqrt, [](double v) { return std::sqrt(v); }, 0),
            unaryCase("erf", build::erf, [](double v) { return std::erf(v); }),
            unaryCase("identity", identity, [](double v) { return v; }),
            {"affine", {floats({3})}, CALL(affine(b, x[0], 2, -1, out)), {3}, FORMULA(2 * x(0, i) - 1)},
            {"cast",
             {floats({8}, -9, 9)},
             CALL(cast(b, x[0], TensorType::INT32, out)),
             {8},
             FORMULA(std::trunc(x(0, i)))},
            {"where",
             {ints({2, 1}, {0, 7}), floats({3}), floats({})},
             CALL(where(b, x[0], x[1], x[2], out)),
             {2, 3},
             FORMULA(x(i[0] == 1 ? 1 : 2, i))},
        };
        VERIFY_CASES(cases);
    }

    void activations() {
        const Array wide = floats({64}, -8, 8);
        const std::vector<CallCase> cases{
            unaryCase("relu", relu, [](double v) { return std::max(v, 0.0); }),
            unaryCase("sigmoid", sigmoid, logistic),
            unaryCase("tanh", build::tanh, [](double v) { return std::tanh(v); }),
            unaryCase("silu", silu, [](double v) { return v * logistic(v); }),
            unaryCase("hardSwish", hardSwish, [](double v) { return v * std::clamp(v / 6 + 0.5, 0.0, 1.0); }),
            {"gelu",
             {wide},
             CALL(gelu(b, x[0], false, out)),
             {64},
             FORMULA(x(0, i) * std::erfc(-x(0, i) / std::sqrt(2.0)) / 2)},
            {"hardSigmoid",
             {wide},
             CALL(hardSigmoid(b, x[0], 0.2, 0.5, out)),
             {64},
             FORMULA(std::clamp(0.2 * x(0, i) + 0.5, 0.0, 1.0))},
            {"prelu",
             {floats({4, 3}), floats({3})},
             CALL(prelu(b, x[0], x[1], out)),
             {4, 3},
             FORMULA(x(0, i) * (x(0, i) < 0 ? x(1, i) : 1)),
             1},
            {"clip to 6",
             {wide},
             CALL(clip(b, x[0], 0, 6, out)),
             {64},
             FORMULA(std::clamp(x(0, i), 0.0, 6.0))},
            {"clip above", {wide}, CALL(clip(b, x[0], {}, 1.5, out)), {64}, FORMULA(std::min(x(0, i), 1.5))},
            {"crossed clip", {wide}, CALL(clip(b, x[0], 3, -1, out)), {64}, FORMULA(-1)},
        };
        VERIFY_CASES(cases);
    }

    void shapes() {
        const Array cube = floats({2, 3, 4});
        const Array deep = floats({1, 8, 2, 3});
        const std::vector<CallCase> cases{
            {"shape", {cube}, CALL(shape(b, x[0], TensorType::INT64, out)), {3}, FORMULA(real(i[0] + 2))},
            {"reshape",
             {cube},
             CALL(reshape(b, x[0], {0, -1, 2}, false, out)),
             {2, 6, 2},
             FORMULA(x.flat(0, i[0] * 12 + i[1] * 2 + i[2]))},
            {"flatten", {cube}, CALL(flatten(b, x[0], -1, out)), {6, 4}, FORMULA(x.flat(0, i[0] * 4 + i[1]))},
            {"squeeze",
             {floats({1, 3, 1})},
             CALL(squeeze(b, x[0], {-1}, out)),
             {1, 3},
             FORMULA(x.flat(0, i[1]))},
            {"unsqueeze",
             {floats({3})},
             CALL(unsqueeze(b, x[0], {-1, 0}, out)),
             {1, 3, 1},
             FORMULA(x.flat(0, i[1]))},
            {"transpose",
             {cube},
             CALL(transpose(b, x[0], {}, out)),
             {4, 3, 2},
             FORMULA(x(0, {i[2], i[1], i[0]})),
             0},
            {"moveAxis",
             {cube},
             CALL(moveAxis(b, x[0], 0, -1, out)),
             {3, 4, 2},
             FORMULA(x(0, {i[2], i[0], i[1]}))},
            {"expand", {floats({3, 1})}, CALL(expand(b, x[0], {2, 1, 4}, out)), {2, 3, 4}, FORMULA(x(0, i))},
            {"depthToSpace DCR",
             {deep},
             CALL(depthToSpace(b, x[0], 2, BlockOrder::DepthColumnRow, out)),
             {1, 2, 4, 6},
             FORMULA(x(0, {0, (i[2] % 2 * 2 + i[3] % 2) * 2 + i[1], i[2] / 2, i[3] / 2}))},
            {"depthToSpace CRD",
             {deep},
             CALL(depthToSpace(b, x[0], 2, BlockOrder::ColumnRowDepth, out)),
             {1, 2, 4, 6},
             FORMULA(x(0, {0, i[1] * 4 + i[2] % 2 * 2 + i[3] % 2, i[2] / 2, i[3] / 2}))},
        };
        VERIFY_CASES(cases);
    }

    void indexing() {
        const Array grid = floats({4, 5});
        const auto second = [](Builder& b, TensorId out, std::int64_t rows) {
            return out.isNone() ? Ids() : Ids{b.tensor({}, TensorType::FLOAT32, {rows, 5}), out};
        };
        const auto padded = [](PadMode mode, std::int64_t before) {
            return PadOptions{{0, before}, {0, 1}, mode, 7};
        };
        const std::vector<CallCase> cases{
            {"concat",
             {grid, floats({0}), floats({4, 2})},
             CALL(concat(b, x, -1, out)),
             {4, 7},
             FORMULA(i[1] < 5 ? x(0, i) : x(2, {i[0], i[1] - 5}))},
            {"split",
             {grid},
             CALL(build::split(b, x[0], 0, {1, 3}, second(b, out, 1))[1]),
             {3, 5},
             FORMULA(x(0, {i[0] + 1, i[1]}))},
            {"splitEvenly",
             {grid},
             CALL(splitEvenly(b, x[0], 0, 2, second(b, out, 2))[1]),
             {2, 5},
             FORMULA(x(0, {i[0] + 2, i[1]}))},
            {"slice",
             {grid},
             CALL(slice(b, x[0], {{1, -3, 99}}, out)),
             {4, 3},
             FORMULA(x(0, {i[0], i[1] + 2}))},
            {"reversing slice",
             {grid},
             CALL(slice(b, x[0], {{0, 1, 3}, {-1, -1, INT64_MIN, -2}}, out)),
             {2, 3},
             FORMULA(x(0, {i[0] + 1, 4 - 2 * i[1]}))},
            {"slice of rank 6",
             {floats({1, 1, 1, 1, 2, 5})},
             CALL(slice(b, x[0], {{4, 1}, {5, 0, 5, 2}}, out)),
             {1, 1, 1, 1, 1, 3},
             FORMULA(x.flat(0, 5 + 2 * i[5]))},
            {"pad and crop",
             {grid},
             CALL(pad(b, x[0], padded(PadMode::Constant, -2), out)),
             {4, 4},
             FORMULA(x.find(0, {i[0], i[1] + 2}).value_or(7))},
            {"reflect",
             {grid},
             CALL(pad(b, x[0], padded(PadMode::Reflect, 2), out)),
             {4, 8},
             FORMULA(x(0, {i[0], i[1] == 7 ? 3 : std::abs(i[1] - 2)}))},
            {"edge",
             {grid},
             CALL(pad(b, x[0], padded(PadMode::Edge, 2), out)),
             {4, 8},
             FORMULA(x(0, {i[0], std::clamp<std::int64_t>(i[1] - 2, 0, 4)}))},
            {"wrap",
             {grid},
             CALL(pad(b, x[0], padded(PadMode::Wrap, 2), out)),
             {4, 8},
             FORMULA(x(0, {i[0], (i[1] + 3) % 5}))},
            {"gather",
             {grid, ints({2, 1}, {-1, 2})},
             CALL(gather(b, x[0], wrapIndices(b, x[1], x[0], 1), -1, out)),
             {4, 2, 1},
             FORMULA(x(0, {i[0], i[1] == 0 ? 4 : 2})),
             1},
            {"gatherElements",
             {grid, ints({2, 3}, {3, 0, 1, 2, 2, 0})},
             CALL(gatherElements(b, x[0], x[1], 0, out)),
             {2, 3},
             FORMULA(x(0, {std::lround(x(1, i)), i[1]})),
             1},
            {"reduceMean",
             {grid},
             CALL(reduceMean(b, x[0], Axes{-1}, true, out)),
             {4, 1},
             FORMULA(sumOver({5},
                             [&](const Index& k) {
                                 return x(0, {i[0], k[0]}) / 5;
                             }))},
            {"reduceSum",
             {grid},
             CALL(reduceSum(b, x[0], std::nullopt, false, out)),
             {},
             FORMULA(sumOver({4, 5}, [&](const Index& k) { return x(0, k); }))},
            {"reduceSum of no axes",
             {grid},
             CALL(reduceSum(b, x[0], Axes(), false, out)),
             {4, 5},
             FORMULA(x(0, i))},
        };
        VERIFY_CASES(cases);
    }

    void resizing() {
        using R = ResizeOptions;
        const Array image = floats({1, 2, 3, 4});
        const auto linear = [](R::Coordinates coordinates) {
            return R{.axes = {2, 3}, .sizes = {5, 6}, .mode = R::Mode::Linear, .coordinates = coordinates};
        };
        const std::vector<CallCase> cases{
            {"nearest",
             {image},
             CALL(resize(b, x[0], {.scales = {1, 1, 2, 3}}, out)),
             {1, 2, 6, 12},
             FORMULA(x(0, {0, i[1], i[2] / 2, i[3] / 3}))},
            {"nearest, rounding up",
             {image},
             CALL(resize(b, x[0], {.axes = {-1}, .sizes = {2}, .rounding = R::Rounding::Ceil}, out)),
             {1, 2, 3, 2},
             FORMULA(x(0, {0, i[1], i[2], 2 * i[3] + 1}))},
            {"half pixel",
             {image},
             CALL(resize(b, x[0], linear(R::Coordinates::HalfPixel), out)),
             {1, 2, 5, 6},
             FORMULA(bilinear(x, i[1], (real(i[2]) + 0.5) * 3 / 5 - 0.5, (real(i[3]) + 0.5) * 4 / 6 - 0.5))},
            {"corners",
             {image},
             CALL(resize(b, x[0], linear(R::Coordinates::AlignCorners), out)),
             {1, 2, 5, 6},
             FORMULA(bilinear(x, i[1], real(i[2]) * 2 / 4, real(i[3]) * 3 / 5))},
            {"a scale that the sizes do not give",
             {image},
             CALL(resize(b, x[0], {.axes = {2}, .scales = {1.5}, .mode = R::Mode::Linear}, out)),
             {1, 2, 4, 4},
             FORMULA(bilinear(x, i[1], (real(i[2]) + 0.5) / 1.5 - 0.5, real(i[3])))},
            {"cubic",
             {floats({4})},
             CALL(resize(b, x[0], {.sizes = {8}, .mode = R::Mode::Cubic}, out)),
             {8},
             FORMULA(cubicAt(x, real(i[0]) / 2 - 0.25))},
        };
        VERIFY_CASES(cases);
    }
};

QTEST_GUILESS_MAIN(CallsTest)
#include "calls_test.moc"
