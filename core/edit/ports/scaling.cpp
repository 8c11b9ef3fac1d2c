#include "core/edit/ports/scaling.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace circlet::ports {
namespace {

constexpr double residue = 1e-6;

std::vector<double> shortest(std::vector<double> numbers) {
    if (std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end()) {
        numbers.resize(1);
    }
    return numbers;
}

/// `at` gives a channel's mean and deviation.
template <class At>
Scaling byChannel(std::size_t channels, At at) {
    std::vector<double> means(channels);
    std::vector<double> deviations(channels);
    for (std::size_t channel = 0; channel < channels; ++channel) {
        std::tie(means[channel], deviations[channel]) = at(channel);
    }
    return {shortest(std::move(means)), shortest(std::move(deviations))};
}

} // namespace

Scaling Scaling::of(const std::vector<float>& mean, const std::vector<float>& deviation) {
    return {shortest({mean.begin(), mean.end()}), shortest({deviation.begin(), deviation.end()})};
}

bool Scaling::shifts() const {
    for (std::size_t channel = 0; channel < size(); ++channel) {
        if (std::abs(apply(0, channel)) > residue) {
            return true;
        }
    }
    return false;
}

bool Scaling::scales() const {
    return std::ranges::any_of(deviation, [](double each) { return std::abs(each - 1) > residue; });
}

Scaling Scaling::then(const Scaling& next) const {
    return byChannel(std::max(size(), next.size()), [&](std::size_t channel) {
        return std::pair(meanAt(channel) + next.meanAt(channel) * deviationAt(channel),
                         deviationAt(channel) * next.deviationAt(channel));
    });
}

Scaling Scaling::inverse() const {
    return byChannel(
        size(), [&](std::size_t channel) { return std::pair(apply(0, channel), 1 / deviationAt(channel)); });
}

Scaling Scaling::reversed() const {
    return {{mean.rbegin(), mean.rend()}, {deviation.rbegin(), deviation.rend()}};
}

quantized::Range Scaling::apply(const quantized::Range& range) const {
    quantized::Range all{apply(range.lowest, 0), apply(range.highest, 0)};
    for (std::size_t channel = 1; channel < size(); ++channel) {
        all = all.united({apply(range.lowest, channel), apply(range.highest, channel)});
    }
    return all;
}

Array Scaling::apply(const Array& values, int axis) const {
    if (isIdentity()) {
        return values;
    }
    const auto stride = static_cast<std::size_t>(
        size() > 1 ? stridesOf(values.shape()).at(static_cast<std::size_t>(axis)) : 1);
    std::vector<float> results = values.toFloats();
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = static_cast<float>(apply(results[index], index / stride));
    }
    return Array::of(values.shape(), results);
}

std::string Scaling::text() const {
    return fmt::format("mean {} and deviation {}", numbersText(mean), numbersText(deviation));
}

std::vector<float> asFloats(const std::vector<double>& numbers) {
    return {numbers.begin(), numbers.end()};
}

std::string numbersText(const std::vector<double>& numbers) {
    std::vector<std::string> texts;
    for (const float number : asFloats(numbers)) {
        texts.push_back(formatNumber(number));
    }
    return texts.size() == 1 ? texts[0] : fmt::format("[{}]", joined(texts, ", "));
}

} // namespace circlet::ports
