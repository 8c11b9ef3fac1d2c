// Each element is held to an allowance of its own, so nothing hides behind a large neighbour or an average.
//
// A float may be off by a share of itself, plus noise: a sum that cancels keeps the rounding of its terms.
// The terms are not known, so the noise is estimated from the values around the element (see magnitudes.h)
// and from the errors that the large elements show. A quantised value may be off by one step, unless the
// steps add up to a pattern that rounding does not make.
#include "core/analysis/agreement.h"

#include "core/analysis/deviation.h"
#include "core/analysis/magnitudes.h"
#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/ops/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace circlet {
namespace {

using analysis::Channels;
using analysis::Magnitudes;

/// More than this is not taken for the noise of values that are far larger.
constexpr double mostBorrowedNoise = 1e-3;
/// What is left when terms of ordinary size cancel. Nothing in a tensor tells whether they did.
constexpr double residue = 1e-6;
/// A step, and the rounding of the floats that stand for it.
constexpr double oneStep = 1.02;
/// So many values do not all round the same way by chance.
constexpr std::size_t leastForPattern = 8;

double precisionOf(TensorType type) {
    if (type == TensorType::FLOAT16 || type == TensorType::BFLOAT16) {
        return type == TensorType::FLOAT16 ? 2e-3 : 2e-2;
    }
    return 1e-4;
}

bool isExact(const Array& array) {
    return isInteger(array.type()) || array.type() == TensorType::BOOL || array.type() == TensorType::STRING;
}

std::string elementText(const Array& expected, const Array& actual, std::int64_t element) {
    Shape place = expected.shape();
    std::int64_t rest = element;
    for (std::size_t axis = place.size(); axis-- > 0;) {
        place[axis] = rest % expected.shape()[axis];
        rest /= expected.shape()[axis];
    }
    const auto shown = [&](const Array& array) {
        return isFloat(array.type()) ? fmt::format("{:.6g}", array.real(element))
                                     : elided(printable(array.text(element)), 40);
    };
    return fmt::format("{} is {}, not {}", place.empty() ? "it" : formatList(place), shown(actual),
                       shown(expected));
}

Judgement judgeExactly(const Array& expected, const Array& actual) {
    const bool hasText = expected.type() == TensorType::STRING || actual.type() == TensorType::STRING;
    for (std::int64_t element = 0; element < expected.size(); ++element) {
        // As text, since neither a double nor an INT64 holds every integer.
        if (hasText || expected.type() == actual.type()
                ? expected.text(element) != actual.text(element)
                : expected.integer(element) != actual.integer(element)) {
            return {Agreement::Differs, elementText(expected, actual, element)};
        }
    }
    return {};
}

/// The step at each element; 0 for values that are not quantised.
class Steps {
public:
    explicit Steps(const Observed& observed) {
        if (!observed.rounding || observed.rounding->scale.empty()) {
            return;
        }
        scales_ = observed.rounding->scale;
        const Shape& shape = observed.values.shape();
        if (const auto axis = normalizedAxis(observed.rounding->quantizedDimension, shape.size())) {
            stride_ = static_cast<std::size_t>(stridesOf(shape)[static_cast<std::size_t>(*axis)]);
        }
    }

    double at(std::size_t element) const {
        const double scale = scales_[scales_.size() == 1 ? 0 : element / stride_ % scales_.size()];
        return std::isfinite(scale) ? std::abs(scale) : 0;
    }

private:
    std::vector<float> scales_{0};
    std::size_t stride_ = 1;
};

class Judge {
public:
    Judge(const Observed& expected, const Observed& actual, std::optional<double> tolerance)
        : expected_(expected.values), actual_(actual.values), wanted_(numbersOf(expected_)),
          found_(numbersOf(actual_)),
          shape_(isComplex(expected_.type()) ? Shape{std::ssize(wanted_)} : expected_.shape()),
          magnitudes_(wanted_, shape_), steps_{Steps(expected), Steps(actual)}, tolerance_(tolerance),
          precision_(std::max(precisionOf(expected_.type()), precisionOf(actual_.type()))) {
        sharesSteps_ = bothLieOnTheSteps();
        noise_ = noiseOfLargeValues();
    }

    Judgement run() const {
        Judgement result = judgeElements();
        if (result.agreement == Agreement::WithinRounding && sharesSteps_ && !tolerance_) {
            result.add(findShift());
            result.add(findLostChannel());
        }
        result.commonStep = sharesSteps_ ? stepAt(0) : 0;
        return result;
    }

private:
    double stepAt(std::size_t element) const {
        return std::max(steps_[0].at(element), steps_[1].at(element));
    }

    /// NaN equals NaN, and an infinity itself.
    double errorAt(std::size_t element) const {
        const double wanted = wanted_[element];
        const double found = found_[element];
        if (wanted == found || (std::isnan(wanted) && std::isnan(found))) {
            return 0;
        }
        return std::isfinite(wanted) && std::isfinite(found) ? std::abs(wanted - found) : HUGE_VAL;
    }

    bool bothLieOnTheSteps() const {
        for (std::size_t element = 0; element < wanted_.size(); ++element) {
            const double step = stepAt(element);
            const auto liesOn = [&](double value) {
                return std::abs(std::remainder(value, step)) <= 0.02 * step;
            };
            if (step == 0 || !liesOn(wanted_[element]) || !liesOn(found_[element])) {
                return false;
            }
        }
        return true;
    }

    /// Small values that come of the same sums as the large ones are as noisy as those.
    double noiseOfLargeValues() const {
        const double largest = magnitudes_.largest();
        double worst = 0;
        for (std::size_t element = 0; element < wanted_.size(); ++element) {
            if (std::abs(wanted_[element]) >= largest / 10 && !magnitudes_.isMask(wanted_[element])) {
                worst = std::max(worst, errorAt(element));
            }
        }
        return std::clamp(4 * worst, precision_ / 100 * largest, precision_ * largest);
    }

    double allowanceAt(std::size_t element) const {
        const double wanted = wanted_[element];
        if (tolerance_) {
            return *tolerance_ * std::max(magnitudes_.largest(), std::abs(wanted));
        }
        if (sharesSteps_) {
            return oneStep * stepAt(element);
        }
        const double around = magnitudes_.around(element, wanted);
        const double noise = magnitudes_.isFarBelow(wanted) ? std::min(noise_, mostBorrowedNoise) : noise_;
        // Against finer values, a step is no excuse where it is so coarse that it wipes them out.
        return std::max({precision_ * std::abs(wanted), precision_ / 10 * around, noise,
                         std::min(oneStep * stepAt(element), around / 4)});
    }

    Judgement judgeElements() const {
        bool equal = true;
        std::int64_t beyond = 0;
        double largestBeyond = 0;
        std::size_t worst = 0;
        double worstExcess = 0;
        for (std::size_t element = 0; element < wanted_.size(); ++element) {
            const double error = errorAt(element);
            if (error == 0) {
                continue;
            }
            equal = false;
            const double excess = std::isinf(error) ? error : error / allowanceAt(element);
            if (excess > 1) {
                ++beyond;
                largestBeyond = std::max(largestBeyond, error);
                worst = excess > worstExcess ? element : worst;
                worstExcess = std::max(worstExcess, excess);
            }
        }
        if (beyond == 0) {
            return {equal ? Agreement::Equal : Agreement::WithinRounding};
        }
        std::string reason = elementText(
            expected_, actual_, static_cast<std::int64_t>(worst) / (isComplex(expected_.type()) ? 2 : 1));
        if (beyond > 1) {
            reason += fmt::format(", and {} of {} are off", formatCount(beyond),
                                  counted(std::ssize(wanted_), "value"));
        }
        if (largestBeyond <= residue && !tolerance_ && stepAt(worst) == 0) {
            return {Agreement::Unsure,
                    reason + ", which is little enough to be left over from a cancellation"};
        }
        return {Agreement::Differs, reason};
    }

    /// A wrong zero point moves all values one way, and a wrong scale moves them all outwards or inwards.
    /// Kernels that cut off instead of rounding move them by half a step.
    Judgement findShift() const {
        const auto [least, most] = std::ranges::minmax(wanted_);
        if (wanted_.size() < leastForPattern || most - least < 2.5 * stepAt(0)) {
            return {};
        }
        double upwards = 0;
        double outwards = 0;
        for (std::size_t element = 0; element < wanted_.size(); ++element) {
            const double steps = (found_[element] - wanted_[element]) / stepAt(element);
            upwards += steps;
            outwards += wanted_[element] < 0 ? -steps : steps;
        }
        const auto count = static_cast<double>(wanted_.size());
        const double chance = 0.5 * count + 1.25 * std::sqrt(count);
        if (std::max(std::abs(upwards), std::abs(outwards)) <= std::max(chance, 0.75 * count)) {
            return {};
        }
        return {Agreement::Differs, "nearly every value is a step off in the same direction"};
    }

    /// Equal values round alike, so a channel that is constant may well fall to zero as a whole.
    Judgement findLostChannel() const {
        struct Tally {
            std::size_t lost = 0;
            bool survives = false;
            bool varies = false;
            std::optional<double> first;
        };
        std::vector<Channels> axes = analysis::channelsOf(shape_);
        axes.push_back({.count = 1, .stride = 1});
        for (const Channels& channels : axes) {
            std::vector<Tally> tallies(channels.count);
            for (std::size_t element = 0; element < wanted_.size(); ++element) {
                Tally& tally = tallies[channels.of(element)];
                tally.lost += wanted_[element] != 0 ? 1 : 0;
                tally.survives = tally.survives || found_[element] != 0;
                tally.first = tally.first.value_or(wanted_[element]);
                tally.varies = tally.varies || tally.first != wanted_[element];
            }
            const auto lost = std::ranges::find_if(tallies, [](const Tally& tally) {
                return !tally.survives && tally.varies && tally.lost >= leastForPattern;
            });
            if (lost != tallies.end()) {
                return {Agreement::Differs, channels.count == 1
                                                ? "every value is 0"
                                                : fmt::format("every value at index {} of axis {} is 0",
                                                              lost - tallies.begin(), channels.axis)};
            }
        }
        return {};
    }

    const Array& expected_;
    const Array& actual_;
    std::vector<double> wanted_;
    std::vector<double> found_;
    Shape shape_;
    Magnitudes magnitudes_;
    std::array<Steps, 2> steps_;
    std::optional<double> tolerance_;
    double precision_;
    bool sharesSteps_ = false;
    double noise_ = 0;
};

} // namespace

std::string_view nameOf(Agreement agreement) {
    constexpr std::array names{"equal", "within_rounding", "by_operator", "unsure", "differs"};
    return names.at(static_cast<std::size_t>(agreement));
}

void Judgement::add(Judgement other) {
    if (other.agreement > agreement) {
        *this = std::move(other);
    }
}

Observed Observed::in(const Model& model, TensorId id, const Array& stored) {
    constexpr int farthestLook = 8;
    Observed observed{realValuesOf(model.tensor(id), stored)};
    for (int distance = 0; distance < farthestLook && model.contains(id); ++distance) {
        if (const Tensor& tensor = model.tensor(id); holdsQuantizedValues(tensor)) {
            if (distance == 0 || tensor.quantization->scale.size() == 1) {
                observed.rounding = tensor.quantization;
            }
            break;
        }
        const OpId producer = model.producer(id);
        const bool keepsValues = producer.valid() && (model.opcode(producer) == Opcode::DEQUANTIZE ||
                                                      model.opcode(producer) == Opcode::TRANSPOSE ||
                                                      hasTrait(model, producer, Trait::Reshapes));
        id = keepsValues ? model.op(producer).input(0) : TensorId();
    }
    return observed;
}

Judgement judgeValues(const Observed& expected, const Observed& actual, std::optional<double> tolerance) {
    const Array& wanted = expected.values;
    const Array& found = actual.values;
    if (wanted == found) {
        return {};
    }
    // Files of arrays often hold a scalar as a vector.
    if (wanted.shape() != found.shape() && (wanted.size() != 1 || found.size() != 1)) {
        return {Agreement::Differs, fmt::format("its shape is {}, not {}", formatShape(found.shape()),
                                                formatShape(wanted.shape()))};
    }
    if (isComplex(wanted.type()) != isComplex(found.type()) ||
        (wanted.type() == TensorType::STRING) != (found.type() == TensorType::STRING)) {
        return {Agreement::Differs,
                fmt::format("it is {}, not {}", nameOf(found.type()), nameOf(wanted.type()))};
    }
    if (wanted.size() == 0) {
        return {};
    }
    if (isExact(wanted) && isExact(found)) {
        return judgeExactly(wanted, found);
    }
    return Judge(expected, actual, isExact(wanted) || isExact(found) ? 0.0 : tolerance).run();
}

} // namespace circlet
