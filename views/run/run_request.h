// What the Run panel asks for and what it gets. The work happens off the window's thread.
#pragma once

#include "core/analysis/checked_run.h"
#include "core/analysis/non_finite.h"
#include "core/analysis/real_values.h"
#include "core/data/data_set.h"

#include <map>

namespace circlet {

struct RunRequest {
    /// A signature's key; if empty, `subgraph` counts.
    std::string signature;
    int subgraph = 0;
    std::uint64_t seed = 0;
    /// One file with all inputs, and files or pictures for single ones, which win. The rest is random.
    std::string allInputs;
    std::map<std::size_t, std::string> inputFiles;
    /// A sample of the document's data set, in the place of those.
    bool usesData = false;
    DataChoice data;
    std::size_t sample = 0;
    /// That sample, if an evaluation has it at hand.
    std::optional<HeldSample> held;
    /// Without one, a picture is scaled as the model's metadata says, or else from -1 to 1.
    std::optional<PixelRange> pixelRange;
    /// Cuts the middle out of a picture of other proportions, instead of stretching it.
    bool cropsImages = false;
    std::string recordedOutputs;
    bool referenceKernels = false;
    OpId stopAfter;

    /// Leaves random values, or the data set.
    void clearInputs(bool toData);
    EntryPoint entryOf(const Model& model) const;
    /// Empty for a random input.
    const std::string& fileOf(std::size_t input) const;
};

struct OperatorReport {
    OpId op;
    /// No calls if it was folded into a constant.
    OperatorTime time;
    /// Of its first output.
    std::optional<ValueSummary> values;
};

struct RunReport {
    Model model;
    RunRequest request;
    EntryPoint entry;
    std::vector<Array> inputs;
    /// If it is one of a data set.
    std::optional<HeldSample> sample;
    /// What was converted or assumed in reading the inputs.
    std::vector<std::string> notes;
    /// Null if the run failed; then `failure` says why, and `failedAt` may say where.
    std::shared_ptr<const RunResult> result;
    std::string failure;
    OpId failedAt;
    /// In file order.
    std::vector<OperatorReport> operators;
    /// By output: the classes that its values stand for, if the model has labels for it.
    std::vector<std::string> classes;
    /// Empty without recorded outputs.
    std::vector<OutputCheck> checks;
};

RunReport performRun(const Model& model, const RunRequest& request, const Progress& progress);
std::optional<NonFinite> searchNonFinite(const Model& model, const RunRequest& request,
                                         const Progress& progress);

} // namespace circlet
