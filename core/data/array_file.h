// Which array of a file is meant for which tensor, and how it becomes that tensor's values.
#pragma once

#include "core/formats/npy.h"
#include "core/run/interpreter.h"

namespace circlet::data {

/// The inputs or the outputs of an entry point.
struct Ports {
    std::string role;
    std::vector<Tensor> tensors;
    std::vector<std::string> names;

    static Ports inputsOf(const Model& model, const EntryPoint& entry);
    static Ports outputsOf(const Model& model, const EntryPoint& entry);

    std::size_t size() const { return tensors.size(); }
    /// `input 0 "image"`
    std::string label(std::size_t index) const;
    /// The position in `arrayNames` of the array for this port. Throws, naming the file, if there is none.
    std::size_t pick(std::size_t index, const std::vector<std::string>& arrayNames,
                     const std::string& path) const;
};

/// Whether an array of this name holds a data set's labels.
bool namesLabels(std::string_view arrayName);

/// The arrays of one file. A raw file is one array of bytes, and so may those of an .h5 file be.
struct ArrayFile {
    std::string path;
    std::vector<NamedArray> arrays;
    bool mayBeRaw = false;

    static ArrayFile read(const std::string& path);

    const Array* find(const std::string& name) const;
    /// The values for one port. With `alone`, the file was given for it, so its only array counts whatever
    /// its name.
    Array valuesFor(const Ports& ports, std::size_t index, bool alone = false) const;
    /// Undoes what the file's format forced: raw bytes, a scalar as a vector, a type that NumPy lacks.
    Array restored(const Array& array, const Tensor& tensor) const;
};

/// What an input is given. It is kept apart from the quantised form, which loses what a float model needs.
struct GivenInput {
    /// Of the input's type, or else real values for a quantised input.
    Array values;
    /// A sentence, if the type had to change.
    std::string note;
};

/// Converts numbers of another type. Throws, beginning with `place`, if that would change whole numbers, or
/// if the shape does not fit.
GivenInput fitInput(const Array& array, const Ports& ports, std::size_t index, const std::string& place);
/// `values` as they come from `fitInput`.
Array storedInput(const Tensor& input, const Array& values);

} // namespace circlet::data
