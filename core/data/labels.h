// The labels of a data set, from a file or from its subfolders, and the names of the classes.
#pragma once

#include "core/data/sample_source.h"

#include <unordered_map>

namespace circlet::data {

/// How many classes an output of this shape scores: its last size, if the others are a batch or 1.
std::optional<std::int64_t> classCountOf(const Shape& shape);

struct Classes {
    /// From the options' file, or else the model's metadata.
    std::vector<std::string> names;
    /// The position of the output that scores them: the chosen one, or the only one that could.
    std::optional<std::size_t> output;
    std::optional<std::int64_t> count;

    static Classes of(const Model& model, const EntryPoint& entry, const DataOptions& options);
};

/// What an output's values stand for: by the options' file of classes, or else by the model's metadata.
std::optional<meta::Labels> outputLabels(const Model& model, const EntryPoint& entry, std::size_t output,
                                         const DataOptions& options);

class Labels {
public:
    /// Throws if a file of labels does not suit the samples.
    Labels(const SampleSource& source, Classes classes, const std::string& file);

    /// Nothing unless a file or the subfolders give them.
    std::optional<Array> at(std::size_t index) const;
    /// Empty if they are not known.
    const std::vector<std::string>& classNames() const { return classes_.names; }
    const std::vector<std::string>& notes() const { return notes_; }

private:
    /// Of a class's number or name.
    std::optional<std::int64_t> numberOf(std::string_view text) const;
    void readArray(const SampleSource& source, const std::string& file);
    void readText(const SampleSource& source, const std::string& file);
    void readSubfolders(const SampleSource& source);
    void noteOrder(const SampleSource& source);

    Classes classes_;
    std::unordered_map<std::string, std::int64_t> numbers_;
    std::function<Array(std::size_t)> at_;
    std::vector<std::string> notes_;
};

} // namespace circlet::data
