// The inputs and the recorded outputs of a run, from .npz, .npy, .h5 and raw files.
#pragma once

#include "core/run/interpreter.h"

namespace circlet {

/// From one file that holds them all, by `input_N`, by name or in order, or from one file for each.
/// Throws an `Error` that says what was expected if they do not fit.
std::vector<Array> readInputs(const Model& model, const EntryPoint& entry,
                              const std::vector<std::string>& paths);
/// One input, from a file that holds it alone or among others.
Array readInput(const Model& model, const EntryPoint& entry, std::size_t index, const std::string& path);
/// Each sample of an .h5 file, each array file of a folder in the order of their names, or one file.
std::vector<std::vector<Array>> readSamples(const Model& model, const EntryPoint& entry,
                                            const std::string& path);
/// Whether it is a .npz with an `input_0`, as a file of recorded outputs may be.
bool holdsInputs(const std::string& path);
/// By `output_N`, by name or in order. They need not fit the model.
std::vector<Array> readRecordedOutputs(const Model& model, const EntryPoint& entry, const std::string& path);

/// A .npz with `input_N` and `output_N`, which can be given back as inputs and as recorded outputs.
void writeRun(const std::string& path, const std::vector<Array>& inputs, const std::vector<Array>& outputs);

} // namespace circlet
