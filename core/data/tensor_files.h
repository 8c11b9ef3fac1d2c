// The inputs and the recorded outputs of a run, from .npz, .npy, .h5 and raw files.
#pragma once

#include "core/analysis/checked_run.h"

namespace circlet {

/// From one file that holds them all, by `input_N`, by name or in order, or from one file for each.
/// Throws an `Error` that says what was expected if they do not fit. Numbers of another type are converted,
/// and a sentence in `notes` says so.
std::vector<Array> readInputs(const Model& model, const EntryPoint& entry,
                              const std::vector<std::string>& paths,
                              std::vector<std::string>* notes = nullptr);
/// One input, from a file that holds it alone or among others.
Array readInput(const Model& model, const EntryPoint& entry, std::size_t index, const std::string& path,
                std::vector<std::string>* notes = nullptr);
/// Whether it is a .npz with an `input_0`, as a file of recorded outputs may be.
bool holdsInputs(const std::string& path);
/// By `output_N`, by name or in order. They need not fit the model.
std::vector<Array> readRecordedOutputs(const Model& model, const EntryPoint& entry, const std::string& path);
/// Holds `outputs` against those, and uses the arrays of a .npz that are named like inner tensors.
std::vector<OutputCheck> checkAgainstFile(const std::string& path, const Model& model,
                                          const EntryPoint& entry, const std::vector<Array>& inputs,
                                          const std::vector<Array>& outputs, const RunOptions& options,
                                          std::optional<double> tolerance = {});

/// Throws if the path's ending names a kind of file that cannot hold so many outputs, or that we do not
/// write.
void checkRunCanBeWritten(const std::string& path, std::size_t outputCount);
/// By the path's ending: an .h5 of the outputs, a .npy or raw bytes (.bin, .raw) of the only one, and
/// otherwise a .npz with `input_N` and `output_N`. Each can be given back as recorded outputs, and the last
/// as inputs too.
void writeRun(const std::string& path, const std::vector<Array>& inputs, const std::vector<Array>& outputs);

} // namespace circlet
