#include "core/data/tensor_files.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/data/array_file.h"
#include "core/formats/hdf5.h"
#include "core/formats/npy.h"

#include <algorithm>
#include <filesystem>

namespace circlet {
namespace {

using data::ArrayFile;
using data::Ports;

Array fittingInput(const ArrayFile& file, const Ports& ports, std::size_t index, bool alone,
                   std::vector<std::string>* notes) {
    data::GivenInput given = data::fitInput(file.valuesFor(ports, index, alone), ports, index, file.path);
    if (notes != nullptr && !given.note.empty()) {
        notes->push_back(std::move(given.note));
    }
    return data::storedInput(ports.tensors[index], given.values);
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

Array readInput(const Model& model, const EntryPoint& entry, std::size_t index, const std::string& path,
                std::vector<std::string>* notes) {
    return fittingInput(ArrayFile::read(path), Ports::inputsOf(model, entry), index, true, notes);
}

std::vector<Array> readInputs(const Model& model, const EntryPoint& entry,
                              const std::vector<std::string>& paths, std::vector<std::string>* notes) {
    const bool holdsAll = paths.size() == 1;
    if (!holdsAll && paths.size() != entry.inputs.size()) {
        fail("the model takes {}: give one file for each, or one that holds them all, not {}",
             counted(std::ssize(entry.inputs), "input"), paths.size());
    }
    const Ports ports = Ports::inputsOf(model, entry);
    const ArrayFile all = holdsAll ? ArrayFile::read(paths.front()) : ArrayFile();
    std::vector<Array> inputs(ports.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        inputs[index] =
            fittingInput(holdsAll ? all : ArrayFile::read(paths[index]), ports, index, !holdsAll, notes);
    }
    return inputs;
}

bool holdsInputs(const std::string& path) {
    return ArrayFile::read(path).find("input_0") != nullptr;
}

std::vector<Array> readRecordedOutputs(const Model& model, const EntryPoint& entry, const std::string& path) {
    const ArrayFile file = ArrayFile::read(path);
    const Ports ports = Ports::outputsOf(model, entry);
    std::vector<Array> outputs(ports.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        outputs[index] = file.valuesFor(ports, index);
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
