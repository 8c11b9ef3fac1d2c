#include "core/builder/attention.h"
#include "core/builder/layers.h"
#include "tests/builder/call_case.h"
#include "tests/support/checks.h"

#include <cmath>

using namespace circlet;
using namespace circlet::test;
using namespace circlet::build;

namespace {

/// Batch, channel, and where tap `k` of the window for output `i` lies.
Index tapOf(const Window& window, const Index& i, std::int64_t channel, std::span<const std::int64_t> k) {
    Index at{i[0], channel};
    for (std::size_t d = 0; d < k.size(); ++d) {
        at.push_back(i[d + 2] * window.strides[d] + k[d] * window.dilations[d] - window.padBefore[d]);
    }
    return at;
}

CallCase convCase(const char* name, const Shape& input, const Shape& filter, const Window& window,
                  const Shape& result) {
    const std::int64_t filtersInGroup = filter[0] / (input[1] / filter[1]);
    const auto formula = [=](const Inputs& x, const Index& i) {
        return x(2, {i[1]}) + sumOver(Shape(filter.begin() + 1, filter.end()), [&](Index k) {
                   const auto value = x.find(0, tapOf(window, i, i[1] / filtersInGroup * filter[1] + k[0],
                                                      std::span(k).subspan(1)));
                   k.insert(k.begin(), i[1]);
                   return value.value_or(0) * x(1, k);
               });
    };
    return {name,
            {floats(input), floats(filter), floats({filter[0]})},
            CALL(conv(b, x[0], x[1], x[2], window, out)),
            result,
            formula,
            1};
}

CallCase transposedCase(const char* name, const Shape& input, const Shape& filter,
                        const TransposedConvOptions& options, const Shape& result) {
    const std::int64_t inputsInGroup = input[1] / options.groups;
    const auto formula = [=](const Inputs& x, const Index& i) {
        return x(2, {i[1]}) + sumOver(input, [&](const Index& from) {
                   return from[1] / inputsInGroup != i[1] / filter[1]
                              ? 0
                              : sumOver(Shape(filter.begin() + 2, filter.end()), [&](Index k) {
                                    const bool lands = tapOf(options.window, from, i[1], k) == i;
                                    k.insert(k.begin(), {from[1], i[1] % filter[1]});
                                    return lands ? x(0, from) * x(1, k) : 0;
                                });
               });
    };
    return {name,
            {floats(input), floats(filter), floats({result[1]})},
            CALL(convTransposed(b, x[0], x[1], x[2], options, out)),
            result,
            formula,
            1};
}

CallCase poolCase(const char* name, bool average, const Shape& input, const PoolOptions& options,
                  const Shape& result) {
    const auto formula = [=](const Inputs& x, const Index& i) {
        double largest = -1e30;
        double count = 0;
        const double sum = sumOver(options.kernel, [&](const Index& k) {
            const Index at = tapOf(options.window, i, i[1], k);
            const auto value = x.find(0, at);
            bool withinPadding = options.countPadding;
            for (std::size_t d = 0; d < k.size(); ++d) {
                withinPadding = withinPadding && at[d + 2] < input[d + 2] + options.window.padAfter[d];
            }
            count += value || withinPadding ? 1 : 0;
            largest = std::max(largest, value.value_or(largest));
            return value.value_or(0);
        });
        return average ? sum / count : largest;
    };
    return {name,
            {floats(input, -2, -1)},
            CALL((average ? averagePool : maxPool)(b, x[0], options, out)),
            result,
            formula};
}

/// The mean of (x - center) to this power, over the last two dimensions or the last.
double moment(const Inputs& x, const Index& i, bool lastTwo, double center, int power) {
    const Shape over{lastTwo ? 3 : 1, 4};
    return sumOver(over,
                   [&](const Index& k) {
                       return std::pow(x(0, {i[0], lastTwo ? k[0] : i[1], k[1]}) - center, power);
                   }) /
           (lastTwo ? 12 : 4);
}

CallCase lrnCase(const char* name, std::int64_t size) {
    const auto formula = [=](const Inputs& x, const Index& i) {
        const double squares = sumOver({size}, [&](const Index& k) {
            return std::pow(x.find(0, {0, i[1] + k[0] - (size - 1) / 2, i[2], i[3]}).value_or(0), 2);
        });
        return x(0, i) / std::pow(2 + 0.5 / static_cast<double>(size) * squares, 0.75);
    };
    return {name,
            {floats({1, 6, 2, 2})},
            CALL(lrn(b, x[0], {.size = size, .alpha = 0.5, .bias = 2}, out)),
            {1, 6, 2, 2},
            formula};
}

double rotatedElement(const Inputs& x, const Index& i) {
    const std::int64_t inHead = i[2] % 4;
    const double angle = x(0, {i[0], i[1]}) * std::pow(100.0, -static_cast<double>(inHead % 2) / 2);
    const double partner = inHead < 2 ? -x(1, {i[0], i[1], i[2] + 2}) : x(1, {i[0], i[1], i[2] - 2});
    return x(1, i) * std::cos(angle) + partner * std::sin(angle);
}

/// The inputs are the two caches, query, key and value, and the position is 2.
double attendedElement(const Inputs& x, const Index& i) {
    const auto cached = [&](std::size_t cache, std::int64_t row, std::int64_t column) {
        return x(row == 2 ? cache + 3 : cache, {0, i[1], row, column});
    };
    const auto weight = [&](const Index& row) {
        return std::exp(sumOver({4},
                                [&](const Index& k) {
                                    return x(2, {0, i[1], 0, k[0]}) * cached(0, row[0], k[0]);
                                }) /
                        2);
    };
    return sumOver({3}, [&](const Index& row) { return weight(row) * cached(1, row[0], i[3]); }) /
           sumOver({3}, weight);
}

} // namespace

class LayersTest : public QObject {
    Q_OBJECT
private slots:
    void convolutions() {
        const std::vector<CallCase> cases{
            convCase("same", {2, 3, 5, 6}, {4, 3, 3, 3}, {{1, 1}, {1, 1}, {1, 1}, {1, 1}}, {2, 4, 5, 6}),
            convCase("strided, not same", {1, 3, 6, 6}, {2, 3, 3, 3}, {{2, 2}, {1, 1}, {1, 1}, {1, 1}},
                     {1, 2, 3, 3}),
            convCase("dilated and uneven", {1, 2, 8, 7}, {3, 2, 2, 3}, {{2, 1}, {3, 2}, {0, 2}, {1, 0}},
                     {1, 3, 3, 5}),
            convCase("depthwise", {1, 3, 5, 5}, {6, 1, 3, 3}, {{1, 2}, {1, 1}, {1, 1}, {1, 1}}, {1, 6, 5, 3}),
            convCase("grouped", {1, 4, 4, 4}, {6, 2, 2, 2}, {{1, 1}, {1, 1}, {0, 0}, {0, 0}}, {1, 6, 3, 3}),
            convCase("1-d", {2, 3, 9}, {2, 3, 3}, {{2}, {1}, {2}, {0}}, {2, 2, 5}),
            convCase("3-d", {1, 2, 3, 4, 5}, {3, 2, 2, 2, 3}, {{1, 2, 1}, {1, 1, 1}, {1, 0, 0}, {0, 0, 1}},
                     {1, 3, 3, 2, 4}),
            transposedCase("transposed, same", {1, 2, 3, 3}, {2, 3, 4, 4}, {{{2, 2}, {1, 1}, {1, 1}, {1, 1}}},
                           {1, 3, 6, 6}),
            transposedCase("transposed, cropped", {1, 2, 3, 3}, {2, 3, 3, 3},
                           {{{2, 2}, {1, 1}, {1, 1}, {1, 1}}, {1, 1}}, {1, 3, 6, 6}),
            transposedCase("transposed, extended", {1, 4, 2, 3}, {4, 1, 2, 2},
                           {{{3, 1}, {1, 2}, {0, 0}, {0, 0}}, {2, 0}, 2}, {1, 2, 7, 5}),
            transposedCase("transposed 1-d", {1, 2, 4}, {2, 3, 3}, {{{2}, {1}, {1}, {0}}}, {1, 3, 8}),
        };
        VERIFY_CASES(cases);
    }

    void poolings() {
        const Window padded{{2, 2}, {1, 1}, {1, 1}, {1, 1}};
        const std::vector<CallCase> cases{
            poolCase("max, same", false, {1, 2, 5, 5}, {{3, 3}, padded}, {1, 2, 3, 3}),
            poolCase("max, padded", false, {1, 2, 6, 6}, {{3, 3}, padded}, {1, 2, 3, 3}),
            poolCase("max, ceil", false, {1, 2, 6, 5}, {{3, 2}, padded, true}, {1, 2, 4, 3}),
            poolCase("max, dilated", false, {1, 1, 7}, {{3}, {{2}, {2}, {1}, {0}}}, {1, 1, 2}),
            poolCase("average, same", true, {1, 2, 5, 5}, {{3, 3}, padded}, {1, 2, 3, 3}),
            poolCase("average, padded", true, {1, 2, 6, 6}, {{3, 3}, padded}, {1, 2, 3, 3}),
            poolCase("average, counting the padding", true, {1, 2, 6, 5}, {{3, 3}, padded, true, true},
                     {1, 2, 4, 3}),
            poolCase("average 1-d", true, {2, 2, 6}, {{2}, {{2}, {1}, {0}, {0}}}, {2, 2, 3}),
            poolCase("average 3-d", true, {1, 1, 3, 4, 4},
                     {{2, 2, 3}, {{1, 2, 1}, {1, 1, 1}, {0, 0, 1}, {0, 0, 1}}}, {1, 1, 2, 2, 4}),
        };
        VERIFY_CASES(cases);
    }

    void products() {
        const std::vector<CallCase> cases{
            {"matrix and bias",
             {floats({2, 3, 4}), floats({4, 5}), floats({5})},
             CALL(matmul(b, x[0], x[1], {.bias = x[2]}, out)),
             {2, 3, 5},
             FORMULA(x(2, i) + sumOver({4},
                                       [&](const Index& k) {
                                           return x(0, {i[0], i[1], k[0]}) * x(1, {k[0], i[2]});
                                       })),
             1},
            {"both transposed",
             {floats({4, 3}), floats({5, 4}), floats({3, 1})},
             CALL(matmul(b, x[0], x[1], {true, true, x[2]}, out)),
             {3, 5},
             FORMULA(x(2, i) + sumOver({4},
                                       [&](const Index& k) {
                                           return x(0, {k[0], i[0]}) * x(1, {i[1], k[0]});
                                       })),
             1},
            {"broadcast batches",
             {floats({2, 1, 2, 3}), floats({4, 3, 2})},
             CALL(matmul(b, x[0], x[1], {}, out)),
             {2, 4, 2, 2},
             FORMULA(sumOver({3},
                             [&](const Index& k) {
                                 return x(0, {i[0], 0, i[2], k[0]}) * x(1, {i[1], k[0], i[3]});
                             }))},
            {"vector",
             {floats({3}), floats({3, 2})},
             CALL(matmul(b, x[0], x[1], {}, out)),
             {2},
             FORMULA(sumOver({3},
                             [&](const Index& k) {
                                 return x(0, k) * x(1, {k[0], i[0]});
                             })),
             1},
        };
        VERIFY_CASES(cases);
    }

    void normalisations() {
        const Array cube = floats({2, 3, 4});
        const auto exponentials = [](const Inputs& x, const Index& i) {
            return sumOver({3}, [&](const Index& k) { return std::exp(x(0, {i[0], k[0], i[2]})); });
        };
        const auto mean = [](const Inputs& x, const Index& i) { return moment(x, i, true, 0, 1); };
        const std::vector<CallCase> cases{
            {"batchNorm",
             {cube, floats({3}), floats({3}), floats({3}), floats({3}, 0.1, 2)},
             CALL(batchNorm(b, x[0], {x[1], x[2], x[3], x[4], 0.01}, out)),
             {2, 3, 4},
             FORMULA(x(1, {i[1]}) * (x(0, i) - x(3, {i[1]})) / std::sqrt(x(4, {i[1]}) + 0.01) + x(2, {i[1]})),
             1},
            {"layerNorm",
             {cube, floats({3, 4}), floats({4})},
             CALL(layerNorm(b, x[0], {x[1], x[2], 0.01, 1}, out)),
             {2, 3, 4},
             FORMULA(x(1, i) * (x(0, i) - mean(x, i)) / std::sqrt(moment(x, i, true, mean(x, i), 2) + 0.01) +
                     x(2, i)),
             1},
            {"rmsNorm",
             {cube, floats({4})},
             CALL(rmsNorm(b, x[0], {.scale = x[1], .epsilon = 0.01}, out)),
             {2, 3, 4},
             FORMULA(x(1, i) * x(0, i) / std::sqrt(moment(x, i, false, 0, 2) + 0.01)),
             1},
            {"rmsNorm over two axes",
             {cube},
             CALL(rmsNorm(b, x[0], {.axis = -2}, out)),
             {2, 3, 4},
             FORMULA(x(0, i) / std::sqrt(moment(x, i, true, 0, 2) + 1e-5))},
            lrnCase("lrn, odd", 3),
            lrnCase("lrn, even", 4),
            {"softmax",
             {cube},
             CALL(softmax(b, x[0], 1, out)),
             {2, 3, 4},
             FORMULA(std::exp(x(0, i)) / exponentials(x, i))},
            {"logSoftmax",
             {cube},
             CALL(logSoftmax(b, x[0], 1, out)),
             {2, 3, 4},
             FORMULA(x(0, i) - std::log(exponentials(x, i)))},
        };
        VERIFY_CASES(cases);
    }

    void transformerCalls() {
        const Shape cache{1, 2, 5, 4};
        const Shape token{1, 2, 1, 4};
        const std::vector<Array> step{floats(cache), floats(cache), floats(token),
                                      floats(token), floats(token), ints({1}, {2})};
        const auto inputsOf = [](const Ids& x) {
            return AttentionInputs{x[0], x[1], x[2], x[3], x[4], x[5]};
        };
        const std::vector<CallCase> cases{
            {"rope",
             {ints({2, 3}, {0, 1, 2, 7, 8, 9}), floats({2, 3, 8})},
             CALL(rope(b, x[0], x[1], {4, 100}, out)),
             {2, 3, 8},
             rotatedElement},
            {"attention", step, CALL(attentionWithCache(b, inputsOf(x), {.result = out}).result), token,
             attendedElement},
            {"key cache", step, CALL(attentionWithCache(b, inputsOf(x), {.keyCache = out}).keyCache), cache,
             FORMULA(x(i[2] == 2 ? 3 : 0, i))},
            {"value cache", step, CALL(attentionWithCache(b, inputsOf(x), {.valueCache = out}).valueCache),
             cache, FORMULA(x(i[2] == 2 ? 4 : 1, i))},
        };
        VERIFY_CASES(cases);
    }
};

QTEST_GUILESS_MAIN(LayersTest)
#include "layers_test.moc"
