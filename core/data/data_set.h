// The one kind of data set that runs, comparisons, evaluation and quantisation take. See docs/data.md.
#pragma once

#include "core/analysis/compare_values.h"
#include "core/data/data_options.h"

namespace circlet {

/// What `Samples` tells of one sample, to keep.
struct HeldSample {
    std::string title;
    std::vector<Array> inputs;
    std::optional<Array> picture;
};

/// Each is read when it is asked for. Copies share the open files, and may be used from several threads at
/// once. What reads a sample throws an `Error` that names it if it is bad.
class Samples {
public:
    /// None.
    Samples() = default;

    std::size_t size() const;
    /// In the types, shapes and quantisation of the entry's inputs.
    std::vector<Array> inputs(std::size_t index) const;
    /// The same, but as real values for a quantised input, and not rounded to its steps if they were floats.
    std::vector<Array> realInputs(std::size_t index) const;
    /// "sample 17" or "cats/3.png". It is `printable`.
    std::string name(std::size_t index) const;
    /// Of the sample at this position, or with this name. Throws if there is none.
    std::size_t indexOf(const std::string& text) const;
    /// Its name, with its label if that is one class: "cats/3.png, labelled 2 (cat)".
    std::string title(std::size_t index) const;
    /// Sentences on what was converted, assumed or left out, for the samples that have been read so far.
    std::vector<std::string> notes() const;

    /// A vector: one class, one for each row of a batch, or a score for each class. Nothing without labels.
    std::optional<Array> labels(std::size_t index) const;
    /// Empty if they are not known.
    std::vector<std::string> classNames() const;
    /// The first input that has a picture's shape, as the model sees it; UINT8 [height, width, 3].
    std::optional<Array> picture(std::size_t index) const;
    /// "1,000 samples with labels", and how pictures are prepared.
    std::string summary() const;

    /// For `CompareOptions`.
    SampleStream stream() const;

    class State;
    explicit Samples(std::shared_ptr<const State> state) : state_(std::move(state)) {}

private:
    const State& checked(std::size_t index) const;

    std::shared_ptr<const State> state_;
};

/// Reads the first sample, so that data for another model is refused at once. There is at least one.
Samples openSamples(const Model& model, const EntryPoint& entry, const std::string& path,
                    const DataOptions& options = {});
/// "7 (sneaker)", or "7". It is `printable`.
std::string classText(std::int64_t number, const std::vector<std::string>& names);
/// They are handed out as they are.
Samples samplesOf(std::vector<std::vector<Array>> samples);

} // namespace circlet
