#include "core/base/text.h"
#include "core/data/sample_source.h"
#include "core/formats/stored_array.h"

#include <algorithm>

namespace circlet::data {
namespace {

/// How an array divides into samples.
struct Division {
    std::int64_t count = 1;
    Shape shape;
    /// Of the array's first axis, for each sample.
    std::int64_t rows = 1;
};

std::optional<Division> asOne(const Tensor& input, const Shape& shape) {
    const Shape whole = shapeFor(input, shape);
    return !input.hasShape || shapesAgree(input.dims(), whole) ? std::optional(Division{1, whole})
                                                               : std::nullopt;
}

std::optional<Division> asMany(const Tensor& input, const Shape& shape) {
    const Shape dims = input.dims();
    // The only axis of a sound or a text is its length, and no batch.
    if (shape.empty() || (dims == Shape{dynamicDim} && shape.size() == 1)) {
        return std::nullopt;
    }
    if (const auto row = asOne(input, {shape.begin() + 1, shape.end()})) {
        return Division{shape.front(), row->shape};
    }
    if (dims.empty() || dims.front() < 2 || shape.front() < dims.front()) {
        return std::nullopt;
    }
    Shape batch = shape;
    batch.front() = dims.front();
    const auto one = asOne(input, batch);
    return one ? std::optional(Division{shape.front() / dims.front(), one->shape, dims.front()})
               : std::nullopt;
}

class StackedSamples : public SampleSource {
public:
    StackedSamples(std::string path, Ports ports, bool keepsArraysWhole)
        : path_(std::move(path)), ports_(std::move(ports)) {
        std::vector<StoredArray> stored = openStoredArrays(path_);
        std::vector<std::string> names(stored.size());
        std::ranges::transform(stored, names.begin(), &StoredArray::name);
        std::vector<bool> isInput(stored.size());
        for (std::size_t index = 0; index < ports_.size(); ++index) {
            const std::size_t position = ports_.pick(index, names, path_);
            isInput[position] = true;
            arrays_.push_back(stored[position]);
        }
        const bool isOne = keepsArraysWhole && divide(asOne);
        if (!isOne && !divide(asMany) && !divide(asOne)) {
            explainMisfit();
        }
        for (std::size_t position = 0; position < stored.size() && !labels_; ++position) {
            if (!isInput[position] && namesLabels(names[position])) {
                takeLabels(stored[position]);
            }
        }
        if (const std::int64_t rest = rowsLeftOver(); rest > 0) {
            notes.push_back(
                fmt::format("The model takes batches of {}, so the last {} of the file {} left out.",
                            divisions_.front().rows, counted(rest, "row"), rest == 1 ? "was" : "were"));
        }
    }

    std::size_t size() const override { return divisions_.empty() ? 1 : divisions_.front().count; }
    std::string name(std::size_t index) const override { return fmt::format("sample {}", index); }
    std::string place(std::size_t index) const override {
        return size() == 1 ? path_ : fmt::format("sample {} of {}", index, path_);
    }

    std::vector<Found> read(std::size_t index) const override {
        std::vector<Found> inputs;
        for (std::size_t input = 0; input < arrays_.size(); ++input) {
            const Shape& shape = divisions_[input].shape;
            const std::int64_t count = elementCount(shape).value_or(0);
            const Array values = arrays_[input].elements(static_cast<std::int64_t>(index) * count, count);
            inputs.push_back({ArrayFile{path_}.restored(values.reshaped(shape), ports_.tensors[input])});
        }
        return inputs;
    }

    std::optional<Array> labels(std::size_t index) const override {
        return labels_ ? std::optional(labels_->elements(static_cast<std::int64_t>(index) * labelsInEach_,
                                                         labelsInEach_))
                       : std::nullopt;
    }

private:
    using Rule = std::optional<Division> (*)(const Tensor&, const Shape&);

    /// False unless the rule gives each input as many samples.
    bool divide(Rule rule) {
        divisions_.clear();
        for (std::size_t index = 0; index < arrays_.size(); ++index) {
            const auto division = rule(ports_.tensors[index], arrays_[index].shape);
            if (!division || (index > 0 && division->count != divisions_.front().count)) {
                return false;
            }
            divisions_.push_back(*division);
        }
        return true;
    }

    [[noreturn]] void explainMisfit() const {
        std::vector<std::string> counts;
        for (std::size_t index = 0; index < arrays_.size(); ++index) {
            const Tensor& input = ports_.tensors[index];
            const StoredArray& array = arrays_[index];
            const auto many = asMany(input, array.shape);
            if (!many && !asOne(input, array.shape)) {
                fail("{}: {} must be {} {}, but is given {} {}, which is neither one such sample nor several "
                     "along a first axis",
                     printable(path_), ports_.label(index), nameOf(input.type), formatShape(input.dims()),
                     nameOf(array.type), formatShape(array.shape));
            }
            counts.push_back(
                fmt::format("{} for {}", counted(many ? many->count : 1, "sample"), ports_.label(index)));
        }
        fail("{} holds {}", printable(path_), joined(counts, ", but "));
    }

    std::int64_t rowsLeftOver() const {
        return divisions_.empty() || divisions_.front().rows == 1
                   ? 0
                   : arrays_.front().shape.front() % divisions_.front().rows;
    }

    void takeLabels(const StoredArray& labels) {
        const std::int64_t elements = elementCount(labels.shape).value_or(0);
        const std::int64_t given = labels.shape.empty() ? 1 : labels.shape.front();
        const std::int64_t rows = divisions_.empty() ? 1 : divisions_.front().rows;
        const std::int64_t wanted = static_cast<std::int64_t>(size()) * rows + rowsLeftOver();
        if (given == wanted || size() == 1) {
            labels_ = labels;
            labelsInEach_ = given == wanted && given > 0 ? elements / given * rows : elements;
        } else {
            fail("{} holds {}, but {} in {}", printable(path_), counted(wanted, "sample"),
                 counted(given, "label"), inQuotes(labels.name));
        }
    }

    std::string path_;
    Ports ports_;
    /// One of each for each input.
    std::vector<StoredArray> arrays_;
    std::vector<Division> divisions_;
    std::optional<StoredArray> labels_;
    std::int64_t labelsInEach_ = 1;
};

} // namespace

Shape shapeFor(const Tensor& input, const Shape& shape) {
    const Shape dims = input.dims();
    if (!input.hasShape || shapesAgree(dims, shape)) {
        return shape;
    }
    Shape batched = shape;
    batched.insert(batched.begin(), 1);
    if (shapesAgree(dims, batched)) {
        return batched;
    }
    const auto withoutOnes = [](Shape sizes) {
        std::erase(sizes, 1);
        return sizes;
    };
    Shape single = dims;
    if (!single.empty() && single.front() == dynamicDim) {
        single.front() = 1;
    }
    return withoutOnes(single) == withoutOnes(shape) ? single : shape;
}

std::unique_ptr<SampleSource> stackedSamples(const std::string& path, const Ports& ports,
                                             bool keepsArraysWhole) {
    return std::make_unique<StackedSamples>(path, ports, keepsArraysWhole);
}

} // namespace circlet::data
