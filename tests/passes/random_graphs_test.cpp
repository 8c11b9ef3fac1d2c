// The passes on seeded random graphs that are rich in their patterns. The driver's own checks are the
// oracle: a step that it rolls back is a wrong rewrite.

#include "core/builder/builder.h"
#include "core/passes/passes.h"
#include "tests/passes/complaints.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"

#include <numeric>
#include <random>

using namespace circlet;
using enum BuiltinOperator;

namespace {

class RandomGraph {
public:
    explicit RandomGraph(std::uint64_t seed) : engine_(seed) {}

    Model make() {
        tensors_ = {b_.input("x", TensorType::FLOAT32,
                             {below(4) == 0 ? dynamicDim : 1 + below(2), 3, 3, 1 + below(3)})};
        const std::array steps{&RandomGraph::transpose, &RandomGraph::transpose, &RandomGraph::transpose,
                               &RandomGraph::activate,  &RandomGraph::combine,   &RandomGraph::scale,
                               &RandomGraph::scale,     &RandomGraph::pad,       &RandomGraph::convolve,
                               &RandomGraph::reduce,    &RandomGraph::join,      &RandomGraph::cut,
                               &RandomGraph::reshape};
        for (int step = 0; step < 16; ++step) {
            try {
                tensors_.push_back((this->*pick(steps))(below(4) == 0 ? pick(tensors_) : tensors_.back()));
            } catch (const Error&) {
                continue; // The shapes that were drawn do not fit.
            }
        }
        b_.output(tensors_.back());
        while (below(2) == 0) {
            b_.output(pick(tensors_));
        }
        return b_.finish();
    }

private:
    std::int64_t below(std::int64_t bound) {
        return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(bound));
    }
    template <class List>
    typename List::value_type pick(const List& list) {
        return list[static_cast<std::size_t>(below(std::ssize(list)))];
    }

    TensorId values(const Shape& shape) {
        std::vector<double> numbers(static_cast<std::size_t>(elementCount(shape).value_or(0)));
        std::ranges::generate(numbers, [this] { return static_cast<double>(below(9) - 4) / 4; });
        return b_.constant(Array::ofReals(TensorType::FLOAT32, shape, numbers));
    }

    TensorId transpose(TensorId x) {
        Shape order = pick(std::vector<Shape>{{0, 2, 3, 1}, {0, 3, 1, 2}, {0, 2, 1, 3}});
        if (b_.rank(x) != 4 || below(8) == 0) {
            order.resize(b_.dims(x).size());
            std::iota(order.rbegin(), order.rend(), 0);
        }
        return b_.add(TRANSPOSE, {x, b_.integers(order)});
    }
    TensorId activate(TensorId x) {
        return b_.add(pick(std::array{RELU, RELU6, RELU_N1_TO_1, TANH, NEG, CAST}), {x});
    }
    TensorId combine(TensorId x) { return b_.add(pick(std::array{ADD, SUB, MAXIMUM}), {x, pick(tensors_)}); }
    TensorId scale(TensorId x) {
        Shape shape = b_.dims(x);
        shape.erase(shape.begin(), shape.begin() + below(std::ssize(shape) + 1));
        std::ranges::replace_if(
            shape, [this](std::int64_t size) { return size < 0 || below(2) == 0; }, 1);
        std::vector<TensorId> inputs{x, values(shape)};
        std::swap(inputs[0], inputs[static_cast<std::size_t>(below(2))]);
        return b_.add(pick(std::array{ADD, SUB, MUL, MUL, MAXIMUM, MINIMUM}), inputs);
    }
    TensorId pad(TensorId x) {
        Shape amounts(2 * b_.dims(x).size());
        for (std::size_t index = 2; index < std::min<std::size_t>(amounts.size(), 6); ++index) {
            amounts[index] = below(4) == 0 ? 0 : 1;
        }
        return b_.add(PAD, {x, b_.constant(Array::ofIntegers(TensorType::INT32, {b_.rank(x), 2}, amounts))});
    }
    TensorId convolve(TensorId x) {
        const std::int64_t depth = b_.rank(x) == 4 ? b_.dims(x)[3] : dynamicDim;
        return depth < 0 ? x
                         : b_.add(CONV_2D, {x, values({3, 2 + below(2), 3, depth}), values({3})},
                                  {{"padding", below(2)}, {"stride_h", 1 + below(2)}});
    }
    TensorId reduce(TensorId x) {
        return b_.add(pick(std::array{MEAN, REDUCE_MAX}), {x, b_.integers({below(4), -1 - below(3)})},
                      {{"keep_dims", below(3) != 0}});
    }
    TensorId join(TensorId x) {
        return b_.add(CONCATENATION, {x, below(2) == 0 ? x : pick(tensors_)}, {{"axis", below(6) - 2}});
    }
    TensorId cut(TensorId x) {
        if (below(2) == 0) {
            return pick(b_.addMany(SPLIT,
                                   {b_.scalar(TensorType::INT32, static_cast<double>(1 + below(3))), x},
                                   {{"num_splits", 1 + below(3)}}));
        }
        return b_.add(
            STRIDED_SLICE,
            {x, b_.integers({0, 0, 0, 0}), b_.integers({9, 2, 9, 9}), b_.integers({1, 1, 1 + below(2), 1})},
            {{"end_mask", below(4)}});
    }
    TensorId reshape(TensorId x) {
        return b_.add(RESHAPE,
                      {x, b_.integers(pick(std::vector<Shape>{{-1, 3}, {-1, 3, 3, 1}, {-1, 1, 1, 3}}))});
    }

    std::mt19937_64 engine_;
    Builder b_;
    std::vector<TensorId> tensors_;
};

} // namespace

class RandomGraphsTest : public QObject {
    Q_OBJECT

private slots:
    void noStepIsRolledBackAndTheResultIsSettled() {
        const int count = qEnvironmentVariableIsSet("CIRCLET_RANDOM_GRAPHS")
                              ? qEnvironmentVariableIntValue("CIRCLET_RANDOM_GRAPHS")
                              : 1000;
        std::string complaints;
        int compared = 0;
        for (int seed = 0; seed < count; ++seed) {
            const Model marked = RandomGraph(static_cast<std::uint64_t>(seed)).make();
            const Model model = seed % 3 == 0 ? test::withoutInnerSignatures(marked) : marked;
            const OptimizeOptions options{
                .passes = passesNamed({"default", seed % 4 == 0 ? "channels-last-interface" : "default"})};
            const Optimization result = optimize(model, options);
            if (const std::string complaint = test::complaintAbout(model, result, {}); !complaint.empty()) {
                complaints += fmt::format("\nseed {}: {}", seed, complaint);
            }
            compared += result.notCompared.empty() ? 1 : 0;
        }
        QVERIFY2(complaints.empty(), complaints.c_str());
        QVERIFY2(compared > count * 9 / 10, std::to_string(compared).c_str());
    }
};

QTEST_GUILESS_MAIN(RandomGraphsTest)
#include "random_graphs_test.moc"
