#include "app/cli/data_arguments.h"
#include "app/cli/model_arguments.h"
#include "app/cli/run_arguments.h"
#include "app/cli/terminal.h"
#include "core/analysis/non_finite.h"
#include "core/analysis/real_values.h"
#include "core/analysis/timed_run.h"
#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/data/data_set.h"
#include "core/data/labels.h"
#include "core/data/tensor_files.h"
#include "core/model/object.h"
#include "core/recipes/test_vectors.h"
#include "core/run/collectives.h"
#include "core/run/inputs.h"

#include <algorithm>
#include <filesystem>

namespace circlet::cli {
namespace {

void printProfile(const Model& model, const RunResult& result) {
    std::vector<OperatorTime> times = result.times;
    std::ranges::stable_sort(times, std::greater(), &OperatorTime::seconds);
    std::vector<std::vector<std::string>> rows{
        {"operator", "type", "ms", "share", "calls", "kernel", "name"}};
    for (const OperatorTime& time : times) {
        rows.push_back({objectName(model, Object::of(time.op)), printable(model.typeName(time.op)),
                        fmt::format("{:.3f}", time.seconds * 1000),
                        fmt::format("{:.1f}%", time.seconds / result.seconds * 100), formatCount(time.calls),
                        std::string(time.kernel), elided(printable(model.name(time.op)), 60)});
    }
    printLine();
    printTable(rows);
    printLine(fmt::format("{:.3f} ms in all, without preparation", result.seconds * 1000));
}

/// "4.21 ms", "0.0132 ms", "1250 ms"
std::string millisecondsText(double seconds) {
    return seconds < 0.1 ? fmt::format("{:.3g} ms", seconds * 1000)
                         : fmt::format("{:.0f} ms", seconds * 1000);
}

/// One model with what it is given, and what it gives.
struct Rank {
    Model model;
    EntryPoint entry;
    std::vector<Array> inputs;
    /// The file of recorded outputs, if there is one.
    std::string recording;
    RunResult result;
};

class Run : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("FILE", paths_, "The model, or one model for each rank of a distributed one");
        arguments.optional("--model", packageModel_, "Which model of an nnpackage, by its path or position");
        arguments.optional(
            "--inputs", inputs_,
            "A .npz or .h5 with all inputs, a .npy or raw file for each, or a file for each rank");
        data_.declare(arguments, "Run one sample of a data set");
        arguments.optional("--sample", sample_,
                           "Which sample of --data, by its position or file name (default 0)");
        arguments.optional("-o,--output", output_,
                           "Write inputs and outputs to a .npz, or the outputs to an .h5, .npy or .bin; "
                           "ranks get OUT.0.npz, OUT.1.npz, ...");
        arguments.optional("--expect", expected_,
                           "Compare the outputs with those in this file, or a file for each rank; an "
                           "nnpackage stands for its test vectors");
        arguments.optional("--signature", signature_, "Run this signature");
        arguments.flag("--profile", profile_, "Show the time of each operator");
        arguments.optional("--repeat", repeats_,
                           "Time so many runs after a first one, and show the best and the median");
        arguments.flag("--find-nan", findsNan_,
                       "Name the first tensor that holds NaN or an infinity, and fail if there is one");
        run_.declare(arguments);
    }

    Status run() override {
        std::optional<UnpackedVectors> vectors;
        if (expected_.size() == 1 && inputs_.empty() && isPackage(expected_[0])) {
            inputs_ = {vectors.emplace(expected_[0]).inputs()};
            expected_ = {vectors->expected()};
            run_.reference = true;
        }
        checkUsage();
        RunOptions options = run_.options();
        options.profile = profile_;
        std::vector<Rank> ranks(paths_.size());
        for (std::size_t index = 0; index < ranks.size(); ++index) {
            ranks[index] = load(index);
        }
        if (findsNan_) {
            return reportNonFinite(ranks.front(), options);
        }
        if (repeats_) {
            time(ranks.front(), options);
        } else {
            execute(ranks, options);
        }
        bool matches = true;
        for (std::size_t index = 0; index < ranks.size(); ++index) {
            if (ranks.size() > 1) {
                printLine(fmt::format("rank {}: {}", index, printable(paths_[index])));
            }
            matches = report(ranks[index]) && matches;
        }
        for (std::size_t index = 0; !output_.empty() && index < ranks.size(); ++index) {
            writeRun(outputPath(index), ranks[index].inputs, ranks[index].result.outputs);
        }
        return matches ? Status::Success : Status::Failure;
    }

private:
    bool isDistributed() const { return paths_.size() > 1; }

    void checkUsage() const {
        if (!inputs_.empty() && run_.seed) {
            fail<UsageError>("give --inputs or --seed, not both");
        }
        if (!data_.choice().path.empty() && (!inputs_.empty() || run_.seed)) {
            fail<UsageError>("--data does not go with --inputs or --seed");
        }
        if (!sample_.empty() && !data_.isGiven()) {
            fail<UsageError>("--sample needs --data");
        }
        if (!signature_.empty() && run_.subgraph) {
            fail<UsageError>("give --signature or --subgraph, not both");
        }
        if (isDistributed() && (!signature_.empty() || run_.subgraph || findsNan_)) {
            fail<UsageError>("--signature, --subgraph and --find-nan take one model");
        }
        if (findsNan_ && (!output_.empty() || !expected_.empty() || profile_)) {
            fail<UsageError>("--find-nan does not go with -o, --expect or --profile");
        }
        checkRange("--repeat", repeats_, 1, 10'000'000);
        if (repeats_ && (findsNan_ || isDistributed())) {
            fail<UsageError>("--repeat takes one model, and does not go with --find-nan");
        }
        const auto fitsRanks = [&](const std::vector<std::string>& files) {
            return files.size() <= 1 || files.size() == paths_.size();
        };
        if (!fitsRanks(expected_) || (isDistributed() && !fitsRanks(inputs_))) {
            fail<UsageError>("give one file, or one for each of the {}",
                             counted(std::ssize(paths_), "model"));
        }
    }

    Rank load(std::size_t index) const {
        const auto fileOf = [&](const std::vector<std::string>& files) {
            return files[files.size() > 1 ? index : 0];
        };
        Rank rank{.model = ModelInput{paths_[index], packageModel_}.open({.prefersWhole = true})};
        requireRunnable(rank.model);
        rank.entry = chosenEntry(rank.model, signature_, run_.subgraphOrDefault());
        rank.recording = expected_.empty() ? "" : fileOf(expected_);
        checkRunCanBeWritten(output_, rank.entry.outputs.size());
        std::vector<std::string> notes;
        if (data_.isGiven()) {
            rank.inputs = readSample(rank, notes);
        } else if (!inputs_.empty()) {
            rank.inputs = readInputs(rank.model, rank.entry,
                                     isDistributed() ? std::vector{fileOf(inputs_)} : inputs_, &notes);
        } else if (!expected_.empty() && !run_.seed && holdsInputs(rank.recording)) {
            rank.inputs = readInputs(rank.model, rank.entry, {rank.recording}, &notes);
        } else {
            rank.inputs = randomInputs(rank.model, rank.entry, run_.seedOrDefault());
        }
        printNotes(notes);
        return rank;
    }

    std::vector<Array> readSample(const Rank& rank, std::vector<std::string>& notes) const {
        const DataChoice data = data_.choice();
        const Samples samples = openSamples(rank.model, rank.entry, data.path, data.options);
        const std::size_t index =
            sample_.empty() ? 0 : parsedArgument([&] { return samples.indexOf(sample_); }, "--sample: ");
        std::vector<Array> inputs = samples.inputs(index);
        notes = samples.notes();
        printLine(samples.summary());
        printLine(samples.title(index) + ':');
        return inputs;
    }

    static void execute(std::vector<Rank>& ranks, const RunOptions& options) {
        if (ranks.size() == 1) {
            Rank& only = ranks.front();
            only.result = checkedRun(only.model, only.entry, only.inputs, options);
            return;
        }
        std::vector<RankRun> runs(ranks.size());
        std::ranges::transform(ranks, runs.begin(), [](const Rank& rank) {
            return RankRun{rank.model, rank.inputs};
        });
        for (std::size_t index = 0; RunResult & result : runRanks(runs, options)) {
            ranks[index++].result = std::move(result);
        }
    }

    void time(Rank& rank, const RunOptions& options) const {
        TimedRun timed = timedRun(rank.model, rank.entry, rank.inputs, *repeats_, options);
        printLine(fmt::format("best {}, median {} of {}", millisecondsText(timed.fastest.seconds),
                              millisecondsText(timed.medianSeconds), counted(*repeats_, "run")));
        rank.result = std::move(timed.fastest);
    }

    static Status reportNonFinite(const Rank& rank, const RunOptions& options) {
        const auto found = findNonFinite(rank.model, rank.entry, rank.inputs, options);
        printLine(found ? found->text : "no tensor holds NaN or an infinity");
        return found ? Status::Failure : Status::Success;
    }

    /// False if an output is not as recorded.
    bool report(const Rank& rank) const {
        const std::vector<Array>& outputs = rank.result.outputs;
        const std::vector<OutputCheck> checks =
            rank.recording.empty() ? std::vector<OutputCheck>()
                                   : checkAgainstFile(rank.recording, rank.model, rank.entry, rank.inputs,
                                                      outputs, run_.options(), run_.tolerance);
        std::vector<std::vector<std::string>> rows;
        std::vector<std::string> classes;
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const Array& output = outputs[index];
            const Array real = realValuesOf(rank.model.tensor(rank.entry.outputs[index]), output);
            rows.push_back({fmt::format("output_{}", index), inQuotes(rank.entry.outputNames[index]),
                            nameOf(output.type()), formatShape(output.shape()),
                            !checks.empty() ? checks[index].verdict : printable(formatValues(real, 6))});
            if (const std::optional<meta::Labels> labels =
                    data::outputLabels(rank.model, rank.entry, index, data_.choice().options)) {
                classes.push_back(
                    fmt::format("classes of output_{}: {}", index, printable(labels->describe(real))));
            }
        }
        printTable(rows);
        for (const std::string& line : classes) {
            printLine(line);
        }
        if (profile_) {
            printProfile(rank.model, rank.result);
        }
        return std::ranges::all_of(checks, &OutputCheck::matches);
    }

    std::string outputPath(std::size_t rank) const {
        std::filesystem::path path(output_);
        const std::string ending = path.has_extension() ? path.extension().string() : ".npz";
        return isDistributed() ? path.replace_extension(fmt::format("{}{}", rank, ending)).string() : output_;
    }

    std::vector<std::string> paths_;
    std::string packageModel_;
    std::vector<std::string> inputs_;
    DataArguments data_;
    std::string sample_;
    std::vector<std::string> expected_;
    std::string output_;
    std::string signature_;
    std::optional<std::int64_t> repeats_;
    bool profile_ = false;
    bool findsNan_ = false;
    RunArguments run_;
};

const Registration<Run> runRegistration("run", "Run a model and show, save or check its outputs");

} // namespace
} // namespace circlet::cli
