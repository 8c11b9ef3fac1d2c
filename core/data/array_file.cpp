#include "core/data/array_file.h"

#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/formats/files.h"
#include "core/run/inputs.h"

#include <algorithm>

namespace circlet::data {
namespace {

Ports portsOf(const Model& model, std::string role, const std::vector<TensorId>& ids,
              const std::vector<std::string>& names) {
    Ports ports{.role = std::move(role), .names = names};
    for (const TensorId id : ids) {
        ports.tensors.push_back(model.tensor(id));
    }
    return ports;
}

bool isNumber(TensorType type) {
    return isFloat(type) || isInteger(type) || type == TensorType::BOOL;
}

/// A dynamic dimension, if there is only one, takes the size that the bytes fill.
Array fromRawBytes(const Array& bytes, const Tensor& tensor, const std::string& path) {
    Shape shape = tensor.shape;
    const Shape dims = tensor.dims();
    if (std::ranges::count(dims, dynamicDim) == 1) {
        std::int64_t& open =
            shape[static_cast<std::size_t>(std::ranges::find(dims, dynamicDim) - dims.begin())];
        open = 1;
        const std::int64_t unit = storageSize(tensor.type, elementCount(shape).value_or(0)).value_or(0);
        open = unit > 0 ? std::max<std::int64_t>(bytes.size() / unit, 1) : 1;
    }
    const auto needed = storageSize(tensor.type, elementCount(shape).value_or(0));
    if (needed != bytes.size()) {
        fail("{} holds {} of raw data, but {} is {} {} and needs {}", printable(path),
             counted(bytes.size(), "byte"), inQuotes(tensor.name), nameOf(tensor.type), formatShape(dims),
             formatCount(needed.value_or(0)));
    }
    return {tensor.type, shape, bytes.block()};
}

} // namespace

Array ArrayFile::restored(const Array& array, const Tensor& tensor) const {
    if (mayBeRaw && array.type() == TensorType::UINT8 && array.shape().size() == 1) {
        return fromRawBytes(array, tensor, path);
    }
    // onert stores BOOL as UINT8.
    if (mayBeRaw && array.type() == TensorType::UINT8 && tensor.type == TensorType::BOOL) {
        return restored(array.converted(TensorType::BOOL), tensor);
    }
    const bool isPackedInteger = isInteger(tensor.type) && elementSize(tensor.type) == 0;
    const bool wasWidened = isPackedInteger
                                ? elementSize(array.type()) == 1 && array.fitsExactly(tensor.type)
                                : tensor.type == TensorType::BFLOAT16 && array.type() == TensorType::FLOAT32;
    // Lowering makes a model of 16-bit floats FLOAT32, and its recorded values should still fit it.
    const bool widens = array.type() == TensorType::FLOAT16 && tensor.type == TensorType::FLOAT32;
    // Our .h5 files hold small floats as FLOAT32.
    const bool narrows = mayBeRaw && array.type() == TensorType::FLOAT32 && isFloat(tensor.type) &&
                         array.fitsExactly(tensor.type);
    const Array typed = wasWidened || widens || narrows ? array.converted(tensor.type) : array;
    return typed.size() == 1 && elementCount(tensor.dims()) == 1 ? typed.reshaped(tensor.shape) : typed;
}

Ports Ports::inputsOf(const Model& model, const EntryPoint& entry) {
    return portsOf(model, "input", entry.inputs, entry.inputNames);
}

Ports Ports::outputsOf(const Model& model, const EntryPoint& entry) {
    return portsOf(model, "output", entry.outputs, entry.outputNames);
}

std::string Ports::label(std::size_t index) const {
    return fmt::format("{} {} {}", role, index, inQuotes(names[index]));
}

std::size_t Ports::pick(std::size_t index, const std::vector<std::string>& arrayNames,
                        const std::string& path) const {
    const std::string key = fmt::format("{}_{}", role, index);
    for (const std::string& name :
         {key, names[index], tensors[index].name, std::to_string(index), fmt::format("arr_{}", index)}) {
        if (const auto found = std::ranges::find(arrayNames, name);
            found != arrayNames.end() && !name.empty()) {
            return found - arrayNames.begin();
        }
    }
    if (size() == 1 && arrayNames.size() == 1) {
        return 0;
    }
    if (size() == 1 && arrayNames.size() == 2 && namesLabels(arrayNames[0]) != namesLabels(arrayNames[1])) {
        return namesLabels(arrayNames[0]) ? 1 : 0;
    }
    std::vector<std::string> held(arrayNames.size());
    std::ranges::transform(arrayNames, held.begin(), [](const std::string& name) {
        return name.empty() ? "one array without a name" : inQuotes(name);
    });
    fail("{} has no array named {} or {}: it holds {}", printable(path), key, inQuotes(names[index]),
         held.empty() ? "none" : elided(joined(held, ", "), 200));
}

bool namesLabels(std::string_view arrayName) {
    return arrayName == "labels" || arrayName == "label" || arrayName == "y";
}

ArrayFile ArrayFile::read(const std::string& path) {
    const ArrayFileKind kind = detectArrayFileKind(path);
    if (kind != ArrayFileKind::Other) {
        return {path, readArrays(path), kind == ArrayFileKind::Hdf5};
    }
    const Block bytes = formats::wholeFile(path).load();
    return {path, {{"", Array(TensorType::UINT8, {static_cast<std::int64_t>(bytes.size())}, bytes)}}, true};
}

const Array* ArrayFile::find(const std::string& name) const {
    const auto found = std::ranges::find(arrays, name, &NamedArray::name);
    return found == arrays.end() ? nullptr : &found->array;
}

Array ArrayFile::valuesFor(const Ports& ports, std::size_t index, bool alone) const {
    std::vector<std::string> names(arrays.size());
    std::ranges::transform(arrays, names.begin(), &NamedArray::name);
    const std::size_t position = alone && arrays.size() == 1 ? 0 : ports.pick(index, names, path);
    return restored(arrays[position].array, ports.tensors[index]);
}

GivenInput fitInput(const Array& array, const Ports& ports, std::size_t index, const std::string& place) {
    const Tensor& input = ports.tensors[index];
    const bool converts = array.type() != input.type && isNumber(array.type()) && isNumber(input.type);
    if (!converts || (input.hasShape && !shapesAgree(input.dims(), array.shape()))) {
        if (const auto reason = whyUnfit(input, array)) {
            fail("{}: {} {}", printable(place), ports.label(index), *reason);
        }
        return {array};
    }
    const bool quantises = holdsQuantizedValues(input);
    if (!quantises && !isFloat(input.type) && !array.fitsExactly(input.type)) {
        fail("{}: {} is {}, which cannot hold the {} values that it is given", printable(place),
             ports.label(index), nameOf(input.type), nameOf(array.type()));
    }
    return {array.converted(quantises ? TensorType::FLOAT32 : input.type),
            fmt::format("The {} values for {} were {} to {}.", nameOf(array.type()), ports.label(index),
                        quantises ? "taken as real values and quantised" : "converted", nameOf(input.type))};
}

Array storedInput(const Tensor& input, const Array& values) {
    return values.type() == input.type ? values : valuesAsStoredIn(input, Tensor(), values);
}

} // namespace circlet::data
