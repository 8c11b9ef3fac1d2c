#include "core/data/data_set.h"

#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/data/labels.h"
#include "core/data/preprocessing.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <mutex>

namespace circlet {
namespace {

using data::Found;
using data::SampleSource;

class HeldSamples : public SampleSource {
public:
    explicit HeldSamples(std::vector<std::vector<Array>> samples) : samples_(std::move(samples)) {}

    std::size_t size() const override { return samples_.size(); }
    std::string name(std::size_t index) const override { return fmt::format("sample {}", index); }
    std::string place(std::size_t index) const override { return name(index); }
    std::optional<Array> labels(std::size_t /*index*/) const override { return std::nullopt; }
    std::vector<Found> read(std::size_t index) const override {
        std::vector<Found> inputs;
        for (const Array& array : samples_[index]) {
            inputs.push_back({array});
        }
        return inputs;
    }

private:
    std::vector<std::vector<Array>> samples_;
};

bool holdsNan(const Array& array) {
    const auto isNan = [](auto value) { return std::isnan(value); };
    return array.type() == TensorType::FLOAT32
               ? std::ranges::any_of(array.values<float>(), isNan)
               : isFloat(array.type()) && std::ranges::any_of(array.toDoubles(), isNan);
}

} // namespace

class Samples::State {
public:
    explicit State(std::unique_ptr<SampleSource> held) : source(std::move(held)), labels(*source, {}, "") {}

    State(std::unique_ptr<SampleSource> opened, const Model& model, const EntryPoint& entry,
          const DataOptions& options)
        : source(std::move(opened)), ports(data::Ports::inputsOf(model, entry)),
          labels(*source, data::Classes::of(model, entry, options),
                 options.labels.empty() ? source->labelFile : options.labels),
          options_(options), scaling_(statedScaling(options)), notes_(source->notes) {
        std::ranges::copy(labels.notes(), std::back_inserter(notes_));
        for (const Found& found : source->read(0)) {
            auto& steps = preprocessing.emplace_back();
            if (found.isPicture) {
                note(steps.emplace(model, entry.inputs[preprocessing.size() - 1], options).note());
            }
        }
        hasPictures_ =
            std::ranges::any_of(preprocessing, [](const auto& steps) { return steps.has_value(); });
        if (!hasPictures_ && (options.size || options.crops || options.isBgr)) {
            fail("size, crop and channels are for pictures, but {} holds arrays",
                 printable(source->place(0)));
        }
        if (!hasPictures_ && scaling_ && ports.size() != 1) {
            fail("arrays are scaled only for a model with one input, and this takes {}", ports.size());
        }
    }

    std::size_t size() const {
        return options_.limit == 0 ? source->size() : std::min(options_.limit, source->size());
    }

    /// In the source, of which a limit keeps some.
    std::size_t position(std::size_t index) const {
        return index * (source->size() / size()) + index * (source->size() % size()) / size();
    }

    std::vector<Array> givenInputs(std::size_t index) const {
        const std::string place = source->place(position(index));
        std::vector<Array> inputs;
        for (const Found& found : source->read(position(index))) {
            inputs.push_back(ports.size() == 0 ? found.array : fitted(found, inputs.size(), place));
        }
        return inputs;
    }

    std::vector<std::string> notes() const {
        const std::scoped_lock lock(mutex_);
        return notes_;
    }

    std::unique_ptr<SampleSource> source;
    /// None for samples that are handed out as they are.
    data::Ports ports;
    data::Labels labels;
    /// For the inputs that get pictures.
    std::vector<std::optional<Preprocessing>> preprocessing;

private:
    Array fitted(const Found& found, std::size_t input, const std::string& place) const {
        const std::optional<Preprocessing>& steps = preprocessing[input];
        if (found.isPicture != steps.has_value()) {
            fail("{} gives {} {}, unlike the first sample", printable(place), ports.label(input),
                 found.isPicture ? "a picture" : "an array");
        }
        if (steps) {
            try {
                return steps->valuesOf(steps->fitted(found.array));
            } catch (const Error& error) {
                fail("{} cannot be prepared: {}", printable(place), error.what());
            }
        }
        const Array array = found.array.reshaped(data::shapeFor(ports.tensors[input], found.array.shape()));
        data::GivenInput given = data::fitInput(array, ports, input, place);
        if (scaling_ && !hasPictures_) {
            given = data::fitInput(normalized(array, *scaling_), ports, input, place);
        }
        if (!options_.keepsArraysWhole && holdsNan(given.values)) {
            fail("{} holds NaN for {}", printable(place), ports.label(input));
        }
        note(given.note);
        return given.values;
    }

    void note(const std::string& text) const {
        const std::scoped_lock lock(mutex_);
        if (!text.empty() && std::ranges::count(notes_, text) == 0) {
            notes_.push_back(text);
        }
    }

    DataOptions options_;
    std::optional<meta::Normalization> scaling_;
    bool hasPictures_ = false;
    mutable std::mutex mutex_;
    mutable std::vector<std::string> notes_;
};

const Samples::State& Samples::checked(std::size_t index) const {
    if (index >= size()) {
        fail("there is no sample {}: the data set has {}, counted from 0", index,
             counted(static_cast<std::int64_t>(size()), "sample"));
    }
    return *state_;
}

std::size_t Samples::size() const {
    return state_ ? state_->size() : 0;
}

std::vector<Array> Samples::realInputs(std::size_t index) const {
    std::vector<Array> inputs = checked(index).givenInputs(index);
    for (std::size_t input = 0; input < state_->ports.size(); ++input) {
        const Tensor& tensor = state_->ports.tensors[input];
        inputs[input] =
            inputs[input].type() == tensor.type ? realValuesOf(tensor, inputs[input]) : inputs[input];
    }
    return inputs;
}

std::vector<Array> Samples::inputs(std::size_t index) const {
    std::vector<Array> inputs = checked(index).givenInputs(index);
    for (std::size_t input = 0; input < state_->ports.size(); ++input) {
        inputs[input] = data::storedInput(state_->ports.tensors[input], inputs[input]);
    }
    return inputs;
}

std::string Samples::name(std::size_t index) const {
    const State& state = checked(index);
    return printable(state.source->name(state.position(index)));
}

std::size_t Samples::indexOf(const std::string& text) const {
    if (const auto position = parseInteger(text); position && *position >= 0) {
        checked(*position);
        return *position;
    }
    for (std::size_t index = 0; index < size(); ++index) {
        if (name(index) == printable(text)) {
            return index;
        }
    }
    fail("no sample is named {}; the first is {}", inQuotes(text), inQuotes(name(0)));
}

std::string Samples::title(std::size_t index) const {
    const std::optional<Array> given = labels(index);
    if (!given || given->size() != 1) {
        return name(index);
    }
    return fmt::format("{}, labelled {}", name(index),
                       isInteger(given->type()) ? classText(given->integer(0), classNames())
                                                : printable(given->text(0)));
}

std::vector<std::string> Samples::notes() const {
    return state_ ? state_->notes() : std::vector<std::string>();
}

std::optional<Array> Samples::labels(std::size_t index) const {
    const std::size_t position = checked(index).position(index);
    std::optional<Array> given = state_->labels.at(position);
    if (!given) {
        return state_->source->labels(position);
    }
    for (const auto& steps : state_->preprocessing) {
        if (steps && given->size() == 1) {
            return given->strided({steps->copies()}, {0});
        }
    }
    return given;
}

std::vector<std::string> Samples::classNames() const {
    return state_ ? state_->labels.classNames() : std::vector<std::string>();
}

std::optional<Array> Samples::picture(std::size_t index) const {
    const State& state = checked(index);
    for (std::size_t input = 0; input < state.preprocessing.size(); ++input) {
        if (const auto& steps = state.preprocessing[input]) {
            const Found found = state.source->read(state.position(index))[input];
            return found.isPicture ? std::optional(steps->shown(found.array)) : std::nullopt;
        }
    }
    for (const Array& input : realInputs(index)) {
        if (auto picture = pictureOfValues(input)) {
            return picture;
        }
    }
    return std::nullopt;
}

std::string Samples::summary() const {
    if (size() == 0) {
        return "no samples";
    }
    const std::size_t all = state_->source->size();
    std::string text =
        fmt::format("{}{}{}", size() < all ? formatCount(static_cast<std::int64_t>(size())) + " of " : "",
                    counted(static_cast<std::int64_t>(all), "sample"), labels(0) ? " with labels" : "");
    for (const auto& steps : state_->preprocessing) {
        text += steps ? "; pictures " + steps->text() : "";
    }
    return text;
}

SampleStream Samples::stream() const {
    return {size(), std::bind_front(&Samples::inputs, *this), std::bind_front(&Samples::name, *this)};
}

Samples openSamples(const Model& model, const EntryPoint& entry, const std::string& path,
                    const DataOptions& options) {
    const data::Ports ports = data::Ports::inputsOf(model, entry);
    std::error_code error;
    const ArrayFileKind kind =
        std::filesystem::is_directory(path, error) ? ArrayFileKind::Other : detectArrayFileKind(path);
    auto source = kind == ArrayFileKind::Npy || kind == ArrayFileKind::Npz
                      ? data::stackedSamples(path, ports, options.keepsArraysWhole)
                      : data::fileSamples(path, ports);
    if (source->size() == 0) {
        fail<FileError>("{} holds no samples", printable(path));
    }
    Samples samples(std::make_shared<Samples::State>(std::move(source), model, entry, options));
    samples.inputs(0);
    return samples;
}

std::string classText(std::int64_t number, const std::vector<std::string>& names) {
    return number >= 0 && number < std::ssize(names)
               ? fmt::format("{} ({})", number, elided(printable(names[number]), 40))
               : std::to_string(number);
}

Samples samplesOf(std::vector<std::vector<Array>> samples) {
    return Samples(std::make_shared<Samples::State>(std::make_unique<HeldSamples>(std::move(samples))));
}

} // namespace circlet
