// The judge on seeded tensors of any rank: honest rounding agrees, and each kind of fault is seen.
#include "core/analysis/agreement.h"
#include "tests/support/checks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

using namespace circlet;

namespace {

constexpr int rounds = 400;

/// A tensor of a random shape, with one channel chosen along one of its axes.
class Case {
public:
    explicit Case(int seed) : engine_(static_cast<std::uint64_t>(seed)) {
        shape_.resize(static_cast<std::size_t>(1 + below(5)));
        std::ranges::generate(shape_, [&] { return 1 + below(4); });
        axis_ = static_cast<std::size_t>(below(std::ssize(shape_)));
        shape_[axis_] += 16;
        channel_ = below(shape_[axis_] - 1);
    }

    std::int64_t below(std::int64_t bound) {
        return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(bound));
    }
    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
    }
    /// Two neighbours, so that a vector has more than one element in them too.
    bool inChannel(std::size_t element) const {
        const std::int64_t index =
            static_cast<std::int64_t>(element) / stridesOf(shape_)[axis_] % shape_[axis_];
        return index == channel_ || index == channel_ + 1;
    }

    template <class ValueAt>
    std::vector<double> values(ValueAt valueAt) {
        std::vector<double> all(static_cast<std::size_t>(elementCount(shape_).value_or(0)));
        for (std::size_t element = 0; element < all.size(); ++element) {
            all[element] = valueAt(element);
        }
        return all;
    }

    /// With a step, the values are rounded to it.
    Observed observed(std::vector<double> values, float step = 0) const {
        std::ranges::transform(values, values.begin(), [=](double value) {
            return step > 0 ? std::round(value / step) * step : value;
        });
        Observed result{Array::ofReals(TensorType::FLOAT32, shape_, values)};
        if (step > 0) {
            result.rounding = Quantization{.scale = {step}, .zeroPoint = {0}};
        }
        return result;
    }

private:
    std::mt19937_64 engine_;
    Shape shape_;
    std::size_t axis_ = 0;
    std::int64_t channel_ = 0;
};

Agreement agreementOf(const std::vector<float>& expected, const std::vector<float>& actual,
                      std::optional<double> tolerance = {}) {
    return judgeValues({Array::of({std::ssize(expected)}, expected)},
                       {Array::of({std::ssize(actual)}, actual)}, tolerance)
        .agreement;
}

} // namespace

#define VERIFY_JUDGED(agreement, expected, actual)                                                           \
    do {                                                                                                     \
        const Judgement judged = judgeValues(expected, actual);                                              \
        QVERIFY2(judged.agrees() == (agreement),                                                             \
                 ("seed " + std::to_string(seed) + ": " + judged.reason).c_str());                           \
    } while (false)

class AgreementTest : public QObject {
    Q_OBJECT

private slots:
    void anotherOrderOfSummationAgrees() {
        for (int seed = 0; seed < rounds; ++seed) {
            Case c(seed);
            const double scale = std::pow(10, c.between(-6, 6));
            std::vector<double> backwards;
            std::vector<float> terms(static_cast<std::size_t>(2 + 2 * c.below(32)));
            // The channel's terms cancel, in the rounds in which they are of ordinary size.
            const bool cancels = seed % 2 == 0 && scale < 100;
            const auto forwards = c.values([&](std::size_t element) {
                std::ranges::generate(terms, [&] { return static_cast<float>(scale * c.between(-1, 1)); });
                for (std::size_t index = 0; cancels && c.inChannel(element) && index < terms.size() / 2;
                     ++index) {
                    terms[index + terms.size() / 2] = -terms[index];
                }
                backwards.push_back(std::accumulate(terms.rbegin(), terms.rend(), 0.0F));
                return std::accumulate(terms.begin(), terms.end(), 0.0F);
            });
            VERIFY_JUDGED(true, c.observed(forwards), c.observed(backwards));
        }
    }

    void aGainOrAnOffsetIsSeen() {
        for (int seed = 0; seed < rounds; ++seed) {
            Case c(seed);
            const double scale = std::pow(10, c.between(-12, 12));
            const auto right = c.values([&](std::size_t) { return scale * c.between(-1, 1); });
            const double gain = 1 + std::pow(10, c.between(-3, 2));
            VERIFY_JUDGED(false, c.observed(right),
                          c.observed(c.values([&](std::size_t at) { return right[at] * gain; })));
            VERIFY_JUDGED(false, c.observed(right),
                          c.observed(c.values([&](std::size_t at) { return right[at] + scale * 1e-3; })));
        }
    }

    void aRuinedChannelIsSeenBesideLargeOnes() {
        for (int seed = 0; seed < rounds; ++seed) {
            Case c(seed);
            const double large = std::pow(10, c.between(2.5, 9));
            const auto right = c.values([&](std::size_t at) {
                return c.inChannel(at) ? c.between(0.1, 1) : large * c.between(0.3, 1);
            });
            const auto ruined = c.values([&](std::size_t at) { return c.inChannel(at) ? 0 : right[at]; });
            VERIFY_JUDGED(false, c.observed(right), c.observed(ruined));
            // One scale for both rounds the small ones to zero, which is less than a step from the truth.
            VERIFY_JUDGED(false, c.observed(right), c.observed(right, static_cast<float>(large / 127)));
        }
    }

    void aMaskHidesNothing() {
        for (int seed = 0; seed < rounds; ++seed) {
            Case c(seed);
            const double mask =
                std::array{-1e4, -1e9, -3.4e38, -HUGE_VAL}.at(static_cast<std::size_t>(seed % 4));
            const bool masksMost = seed % 3 == 0;
            const auto right = c.values(
                [&](std::size_t at) { return c.between(-1, 1) + (c.inChannel(at) != masksMost ? mask : 0); });
            auto wrong = right;
            *std::ranges::max_element(wrong) += 1e-3;
            VERIFY_JUDGED(false, c.observed(right), c.observed(wrong));
            VERIFY_JUDGED(true, c.observed(right), c.observed(c.values([&](std::size_t at) {
                return right[at] * (1 + c.between(-3e-7, 3e-7));
            })));
        }
    }

    void quantisedValuesMayRoundEitherWayAndNoMore() {
        for (int seed = 0; seed < rounds; ++seed) {
            Case c(seed);
            const auto step = static_cast<float>(std::pow(10, c.between(-6, 2)));
            const auto real = c.values([&](std::size_t) { return step * c.between(-120, 120); });
            const Observed right = c.observed(real, step);
            const auto moved = [&](auto by) {
                return c.observed(c.values([&](std::size_t at) { return real[at] + by(at); }), step);
            };
            VERIFY_JUDGED(true, right, moved([&](std::size_t) { return step * c.between(-0.5, 0.5); }));
            VERIFY_JUDGED(false, right, moved([&](std::size_t) { return step; }));
            VERIFY_JUDGED(false, right, moved([&](std::size_t at) { return real[at] * 0.05; }));
            VERIFY_JUDGED(false, right, moved([&](std::size_t at) { return at == 0 ? 2.0 * step : 0; }));
        }
    }

    void aQuantisedChannelOfOneStepCannotVanish() {
        const auto observed = [](bool lost) {
            std::vector<float> values;
            for (int row = 0; row < 20; ++row) {
                values.insert(values.end(),
                              {static_cast<float>(50 + row), lost ? 0 : static_cast<float>(row % 2)});
            }
            return Observed{Array::of({20, 2}, values), Quantization{.scale = {1}}};
        };
        QCOMPARE(judgeValues(observed(false), observed(true)).reason,
                 "every value at index 1 of axis 1 is 0");
    }

    void whatIsNotANumberMustBeTheSame() {
        QCOMPARE(agreementOf({NAN, INFINITY, 0}, {NAN, INFINITY, -0.0F}), Agreement::Equal);
        QCOMPARE(agreementOf({NAN, 1}, {1, 1}), Agreement::Differs);
        QCOMPARE(agreementOf({INFINITY, 1}, {-INFINITY, 1}, 1e9), Agreement::Differs);
    }

    void aResidueIsNeverCalledAMatch() {
        QCOMPARE(agreementOf({1e-8F, -2e-8F}, {0, 3e-8F}), Agreement::Unsure);
    }

    void aToleranceIsAShareOfTheLargestButNotOfAMask() {
        QCOMPARE(agreementOf({10, 1}, {10, 1.5}, 0.06), Agreement::WithinRounding);
        QCOMPARE(agreementOf({-1e9F, 10, 1}, {-1e9F, 10, 2}, 0.06), Agreement::Differs);
    }

    void shapesIntegersAndImaginaryPartsCount() {
        const auto agree = [](const Array& a, const Array& b) { return judgeValues({a}, {b}).agrees(); };
        const Array six = Array::of<float>({2, 3}, {1, 2, 3, 4, 5, 6});
        QVERIFY(!agree(six, six.reshaped({3, 2})));
        QVERIFY(
            !agree(Array::of<std::int64_t>({1}, {INT64_MAX}), Array::of<std::int64_t>({1}, {INT64_MAX - 1})));
        QVERIFY(
            !agree(Array(TensorType::COMPLEX64, {3}, six.block()),
                   Array(TensorType::COMPLEX64, {3}, Array::of<float>({6}, {1, 2, 3, -4, 5, 6}).block())));
    }
};

QTEST_GUILESS_MAIN(AgreementTest)
#include "agreement_test.moc"
