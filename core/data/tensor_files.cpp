#include "core/data/tensor_files.h"

#include "core/base/atomic_file.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/formats/hdf5.h"
#include "core/formats/npy.h"
#include "core/run/inputs.h"

#include <algorithm>
#include <filesystem>

namespace circlet {
namespace {

/// The arrays of one file. A raw file is one array of bytes, and so may those of an .h5 file be.
struct ArrayFile {
    std::string path;
    std::vector<NamedArray> arrays;
    bool mayBeRaw = false;

    static ArrayFile read(const std::string& path) {
        const ArrayFileKind kind = detectArrayFileKind(path);
        if (kind != ArrayFileKind::Other) {
            return {path, readArrays(path), kind == ArrayFileKind::Hdf5};
        }
        const auto file = InputFile::open(path);
        const Block bytes = Bytes(file, 0, file->size()).load();
        return {
            path, {{"", Array(TensorType::UINT8, {static_cast<std::int64_t>(bytes.size())}, bytes)}}, true};
    }

    const Array* find(const std::string& name) const {
        const auto found = std::ranges::find(arrays, name, &NamedArray::name);
        return found == arrays.end() ? nullptr : &found->array;
    }
};

/// The inputs or the outputs of an entry point.
struct Ports {
    const Model& model;
    std::string role;
    const std::vector<TensorId>& ids;
    const std::vector<std::string>& names;
};

Ports inputPorts(const Model& model, const EntryPoint& entry) {
    return {model, "input", entry.inputs, entry.inputNames};
}

/// With `alone`, the file was given for this tensor, so its only array counts whatever its name.
const Array& pickArray(const ArrayFile& file, const Ports& ports, std::size_t index, bool alone) {
    const std::string key = fmt::format("{}_{}", ports.role, index);
    if (alone && file.arrays.size() == 1) {
        return file.arrays.front().array;
    }
    for (const std::string& name : {key, ports.names[index], ports.model.tensor(ports.ids[index]).name,
                                    std::to_string(index), fmt::format("arr_{}", index)}) {
        if (const Array* array = name.empty() ? nullptr : file.find(name)) {
            return *array;
        }
    }
    if (ports.ids.size() == 1 && file.arrays.size() == 1) {
        return file.arrays.front().array;
    }
    std::vector<std::string> names(file.arrays.size());
    std::ranges::transform(file.arrays, names.begin(), [](const NamedArray& each) {
        return each.name.empty() ? "one array without a name" : inQuotes(each.name);
    });
    fail("{} has no array named {} or {}: it holds {}", printable(file.path), key,
         inQuotes(ports.names[index]), names.empty() ? "none" : elided(joined(names, ", "), 200));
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

/// Undoes what the file's format forced: raw bytes, a scalar as a vector, a type that NumPy lacks.
Array restored(const ArrayFile& file, const Array& array, const Tensor& tensor) {
    if (file.mayBeRaw && array.type() == TensorType::UINT8 && array.shape().size() == 1) {
        return fromRawBytes(array, tensor, file.path);
    }
    // onert stores BOOL as UINT8.
    if (file.mayBeRaw && array.type() == TensorType::UINT8 && tensor.type == TensorType::BOOL) {
        return restored(file, array.converted(TensorType::BOOL), tensor);
    }
    const bool isPackedInteger = isInteger(tensor.type) && elementSize(tensor.type) == 0;
    const bool wasWidened = isPackedInteger
                                ? elementSize(array.type()) == 1 && array.fitsExactly(tensor.type)
                                : tensor.type == TensorType::BFLOAT16 && array.type() == TensorType::FLOAT32;
    // Lowering makes a model of 16-bit floats FLOAT32, and its recorded values should still fit it.
    const bool widens = array.type() == TensorType::FLOAT16 && tensor.type == TensorType::FLOAT32;
    // Our .h5 files hold small floats as FLOAT32.
    const bool narrows = file.mayBeRaw && array.type() == TensorType::FLOAT32 && isFloat(tensor.type) &&
                         array.fitsExactly(tensor.type);
    const Array typed = wasWidened || widens || narrows ? array.converted(tensor.type) : array;
    return typed.size() == 1 && elementCount(tensor.dims()) == 1 ? typed.reshaped(tensor.shape) : typed;
}

Array fittingInput(const ArrayFile& file, const Ports& ports, std::size_t index, bool alone) {
    Array array = restored(file, pickArray(file, ports, index, alone), ports.model.tensor(ports.ids[index]));
    if (const auto reason = whyUnfit(ports.model.tensor(ports.ids[index]), array)) {
        fail("{}: input {} {} {}", printable(file.path), index, inQuotes(ports.names[index]), *reason);
    }
    return array;
}

std::vector<Array> inputsOf(const ArrayFile& file, const Ports& ports) {
    std::vector<Array> inputs(ports.ids.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        inputs[index] = fittingInput(file, ports, index, false);
    }
    return inputs;
}

std::vector<std::string> sampleFilesIn(const std::string& folder) {
    std::vector<std::string> paths;
    std::error_code error;
    for (const auto& item : std::filesystem::directory_iterator(folder, error)) {
        if (item.is_regular_file(error) && !item.path().filename().string().starts_with('.')) {
            paths.push_back(item.path().string());
        }
    }
    // Beside array files, the others are notes and the like. Without any, they are raw samples.
    const auto isOther = [](const std::string& path) {
        return detectArrayFileKind(path) == ArrayFileKind::Other;
    };
    if (!std::ranges::all_of(paths, isOther)) {
        std::erase_if(paths, isOther);
    }
    std::ranges::sort(paths);
    return paths;
}

std::unordered_map<TensorId, Array> readRecordedTensors(const Model& model, const EntryPoint& entry,
                                                        const std::string& path) {
    std::unordered_map<TensorId, Array> tensors;
    if (detectArrayFileKind(path) != ArrayFileKind::Npz) {
        return tensors;
    }
    // A name that several tensors have stands for none.
    std::unordered_map<std::string, TensorId> named;
    for (const TensorId id : model.tensors(entry.subgraph)) {
        if (const auto [known, isNew] = named.emplace(model.tensor(id).name, id); !isNew) {
            known->second = TensorId();
        }
    }
    for (NamedArray& each : readNpz(path)) {
        const TensorId id = named[each.name];
        if (model.producer(id).valid() && !model.isOutput(id) && model.tensor(id).type == each.array.type() &&
            model.tensor(id).shape.size() == each.array.shape().size()) {
            tensors[id] = std::move(each.array);
        }
    }
    return tensors;
}

enum class RunFile : std::uint8_t { Npz, Npy, Hdf5, Raw };

RunFile runFileOf(const std::string& path, std::size_t outputCount) {
    const std::string ending = lowercased(std::filesystem::path(path).extension().string());
    const auto isAmong = [&](std::initializer_list<std::string_view> endings) {
        return std::ranges::count(endings, ending) != 0;
    };
    if (isAmong(
            {".json", ".csv", ".tsv", ".txt", ".pb", ".pt", ".mat", ".png", ".jpg", ".circle", ".tflite"})) {
        fail("a run cannot be written as {}; name a .npz, .h5, .npy or .bin file", ending);
    }
    if (!isAmong({".npy", ".bin", ".raw"})) {
        return isAmong({".h5", ".hdf5"}) ? RunFile::Hdf5 : RunFile::Npz;
    }
    if (outputCount != 1) {
        fail("a {} file holds one array, and the model has {}; name a .npz or .h5 file", ending,
             counted(static_cast<std::int64_t>(outputCount), "output"));
    }
    return ending == ".npy" ? RunFile::Npy : RunFile::Raw;
}

} // namespace

Array readInput(const Model& model, const EntryPoint& entry, std::size_t index, const std::string& path) {
    return fittingInput(ArrayFile::read(path), inputPorts(model, entry), index, true);
}

std::vector<Array> readInputs(const Model& model, const EntryPoint& entry,
                              const std::vector<std::string>& paths) {
    if (paths.size() == 1) {
        return inputsOf(ArrayFile::read(paths.front()), inputPorts(model, entry));
    }
    if (paths.size() != entry.inputs.size()) {
        fail("the model takes {}: give one file for each, or one that holds them all, not {}",
             counted(std::ssize(entry.inputs), "input"), paths.size());
    }
    std::vector<Array> inputs(paths.size());
    for (std::size_t index = 0; index < paths.size(); ++index) {
        inputs[index] = readInput(model, entry, index, paths[index]);
    }
    return inputs;
}

std::vector<std::vector<Array>> readSamples(const Model& model, const EntryPoint& entry,
                                            const std::string& path) {
    std::error_code error;
    std::vector<std::vector<Array>> samples;
    for (const std::string& file :
         std::filesystem::is_directory(path, error) ? sampleFilesIn(path) : std::vector{path}) {
        if (detectArrayFileKind(file) != ArrayFileKind::Hdf5) {
            samples.push_back(readInputs(model, entry, {file}));
            continue;
        }
        for (std::vector<NamedArray>& arrays : readHdf5Samples(file)) {
            samples.push_back(inputsOf({file, std::move(arrays), true}, inputPorts(model, entry)));
        }
    }
    if (samples.empty()) {
        fail<FileError>("{} holds no samples", printable(path));
    }
    return samples;
}

bool holdsInputs(const std::string& path) {
    return ArrayFile::read(path).find("input_0") != nullptr;
}

std::vector<Array> readRecordedOutputs(const Model& model, const EntryPoint& entry, const std::string& path) {
    const ArrayFile file = ArrayFile::read(path);
    const Ports ports{model, "output", entry.outputs, entry.outputNames};
    std::vector<Array> outputs(ports.ids.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        outputs[index] = restored(file, pickArray(file, ports, index, false), model.tensor(ports.ids[index]));
    }
    return outputs;
}

std::vector<OutputCheck> checkAgainstFile(const std::string& path, const Model& model,
                                          const EntryPoint& entry, const std::vector<Array>& inputs,
                                          const std::vector<Array>& outputs, const RunOptions& options,
                                          std::optional<double> tolerance) {
    return checkOutputs({model, entry, inputs, outputs, readRecordedOutputs(model, entry, path), tolerance,
                         options, readRecordedTensors(model, entry, path)});
}

void checkRunCanBeWritten(const std::string& path, std::size_t outputCount) {
    runFileOf(path, outputCount);
}

void writeRun(const std::string& path, const std::vector<Array>& inputs, const std::vector<Array>& outputs) {
    switch (runFileOf(path, outputs.size())) {
    case RunFile::Npy: writeNpy(path, outputs.front()); return;
    case RunFile::Hdf5: writeHdf5(path, outputs); return;
    case RunFile::Raw: writeFile(path, asText(outputs.front().block().bytes())); return;
    case RunFile::Npz: break;
    }
    std::vector<NamedArray> arrays;
    for (const auto& [role, list] : {std::pair("input", &inputs), std::pair("output", &outputs)}) {
        for (std::size_t index = 0; index < list->size(); ++index) {
            arrays.push_back({fmt::format("{}_{}", role, index), (*list)[index]});
        }
    }
    writeNpz(path, arrays);
}

} // namespace circlet
