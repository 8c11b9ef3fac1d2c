#include "core/analysis/compare_values.h"

#include "core/analysis/drift.h"
#include "core/analysis/own_error.h"
#include "core/analysis/port_map.h"
#include "core/analysis/real_values.h"
#include "core/analysis/trials.h"
#include "core/base/quiet_progress.h"
#include "core/base/text.h"
#include "core/run/inputs.h"

#include <algorithm>

namespace circlet {
namespace {

using analysis::EntryPair;
using analysis::PairedRun;

template <class Action>
auto inModel(std::string_view which, Action action) {
    try {
        return action();
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        fail("in the {} model: {}", which, error.what());
    }
}

Shape withoutOnes(Shape shape) {
    std::erase(shape, 1);
    return shape;
}

/// The same inputs, as each model takes them.
struct Sample {
    std::vector<Array> forA;
    std::vector<Array> forB;
};

/// Compares what one signature computes, and adds that to the result.
class Comparer {
public:
    Comparer(const Model& a, const Model& b, const EntryPair& pair, const CompareOptions& options)
        : a_(a), b_(b), pair_(pair), options_(options),
          first_(inModel("first", [&] { return interpreterFor(a, pair.inA); })),
          second_(inModel("second", [&] { return interpreterFor(b, pair.inB); })),
          mayDrift_(!options.tolerance && canDrift(a) && !differInQuantization(a, b)),
          callsTwice_(keepsState(a) || keepsState(b)) {
        if (pair.inA.inputs.size() != pair.inB.inputs.size()) {
            fail("the first model takes {}, and the second {}", counted(std::ssize(pair.inA.inputs), "input"),
                 pair.inB.inputs.size());
        }
        const ModelMatch match = matchSubgraphs(a, pair.inA.subgraph, b, pair.inB.subgraph);
        pairInputs();
        pairOutputs(match);
        pairTensors(match);
    }

    ValueComparison run(const SampleStream& samples) {
        for (std::size_t index = 0; index < samples.size; ++index) {
            addGivenSample(samples, index);
        }
        for (int index = 0; samples.size == 0 && index < std::max(options_.randomSamples, 1); ++index) {
            addRandomSample(options_.seed + static_cast<std::uint64_t>(index));
        }
        result_.samples =
            samples.size == 0 ? std::max(options_.randomSamples, 1) : static_cast<int>(samples.size);
        for (const TensorComparison& output : result_.outputs) {
            Judgement named = output.judgement;
            named.reason =
                named.reason.empty()
                    ? ""
                    : fmt::format("output {}: {}", inQuotes(b_.tensor(output.inB).name), named.reason);
            result_.judgement.add(std::move(named));
        }
        // A pass may reuse a name for a tensor of another form, which is no divergence of values.
        std::erase_if(result_.tensors, [&](const TensorComparison& each) {
            return each.diverges() && a_.tensor(each.inA).shape != b_.tensor(each.inB).shape &&
                   result_.outputsAgree();
        });
        listUnranked();
        return std::move(result_);
    }

private:
    Interpreter interpreterFor(const Model& model, const EntryPoint& entry) const {
        const RunOptions& given = options_.run;
        return {model,
                entry,
                {.threads = given.threads,
                 .referenceKernels = given.referenceKernels,
                 .memoryLimit = given.memoryLimit,
                 .maxIterations = given.maxIterations,
                 .progress = options_.samples.size > 1 ? quietly(given.progress) : given.progress,
                 .keepTensors = true}};
    }

    TensorComparison comparisonOf(TensorId inA, TensorId inB) const {
        return {.inA = inA, .inB = inB, .op = b_.producer(inB), .signature = pair_.signature};
    }

    void note(std::string text) {
        if (!text.empty() && std::ranges::count(result_.notes, text) == 0) {
            result_.notes.push_back(std::move(text));
        }
    }

    void pairInputs() {
        for (const auto& position : analysis::pairInputs(a_, b_, pair_)) {
            const TensorId inB = pair_.inB.inputs[inputPositions_.size()];
            inputPositions_.push_back(position.value_or(0));
            origins_[inB] = pair_.inA.inputs[inputPositions_.back()];
            note(inputMaps_.emplace_back(a_, origins_[inB], b_, inB, Side::Inputs).text());
            if (!inputMaps_.back().changesForm()) {
                result_.tensors.push_back(comparisonOf(origins_[inB], inB));
            }
        }
        note(std::ranges::is_sorted(inputPositions_)
                 ? ""
                 : "The inputs are in another order, and were paired by name.");
    }

    void pairOutputs(const ModelMatch& match) {
        const std::vector<TensorId>& inA = pair_.inA.outputs;
        const std::vector<TensorId>& inB = pair_.inB.outputs;
        const analysis::Positions positions = analysis::pairOutputs(a_, b_, pair_, match);
        std::vector<bool> paired(inA.size());
        for (std::size_t index = 0; index < inB.size(); ++index) {
            if (const auto position = positions[index]) {
                paired[*position] = true;
                outputPositions_.emplace_back(*position, index);
                result_.outputs.push_back(comparisonOf(inA[*position], inB[index]));
                origins_.emplace(inB[index], inA[*position]);
                note(outputMaps_.emplace_back(a_, inA[*position], b_, inB[index], Side::Outputs).text());
            } else {
                note(fmt::format("Only the second model has the output {}.",
                                 inQuotes(b_.tensor(inB[index]).name)));
            }
        }
        if (result_.outputs.empty() && inA.size() != inB.size()) {
            fail("the first model gives {}, and the second {}", counted(std::ssize(inA), "output"),
                 inB.size());
        }
        if (const auto lost = std::ranges::find(paired, false); lost != paired.end()) {
            const TensorId id = inA[static_cast<std::size_t>(lost - paired.begin())];
            result_.judgement.add(
                {Agreement::Differs, "the second model lacks the output " + inQuotes(a_.tensor(id).name)});
        }
        note(std::ranges::is_sorted(outputPositions_)
                 ? ""
                 : "The outputs are in another order, and were paired by name.");
        note(inA.empty() ? "It has no outputs, so only its tensors were compared." : "");
    }

    void pairTensors(const ModelMatch& match) {
        origins_ = analysis::findOrigins(a_, b_, pair_, match, origins_);
        for (const auto* maps : {&inputMaps_, &outputMaps_}) {
            std::ranges::for_each(*maps, [&](const analysis::PortMap& map) { unpairInTransit(map); });
        }
        for (const OpId id : b_.operators(pair_.inB.subgraph)) {
            for (const TensorId output : b_.op(id).outputs) {
                if (origins_.contains(output)) {
                    result_.tensors.push_back(comparisonOf(origins_.at(output), output));
                }
            }
        }
    }

    /// Next to a port of another form, tensors of one name hold other values.
    void unpairInTransit(const analysis::PortMap& map) {
        if (map.changesForm()) {
            hasOtherForms_ = true;
            std::erase_if(origins_,
                          [inA = map.inTransit(true), inB = map.inTransit(false)](const auto& origin) {
                              return inB.contains(origin.first) || inA.contains(origin.second);
                          });
        }
    }

    Sample sampleOf(const std::vector<Array>& inputs, bool isRandom) const {
        inModel("first", [&] { checkInputs(a_, pair_.inA, inputs); });
        Sample sample{inputs, std::vector<Array>(inputs.size())};
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            const std::size_t position = inputPositions_[index];
            std::tie(sample.forA[position], sample.forB[index]) = inputMaps_[index].inputsFor(
                inputs[position], isRandom,
                {.threads = 1, .referenceKernels = options_.run.referenceKernels});
        }
        return sample;
    }

    RunResult runFirst(const Sample& sample) {
        first_.resetVariables();
        return inModel("first", [&] { return first_.run(sample.forA); });
    }

    void addGivenSample(const SampleStream& samples, std::size_t index) {
        const std::vector<Array> given = samples.inputs(index);
        const std::string name = samples.size > 1 && samples.name ? samples.name(index) : "";
        sizes_ = name.empty() ? "" : " (" + name + ')';
        share_ = {static_cast<double>(index), static_cast<double>(samples.size)};
        try {
            const Sample sample = sampleOf(given, false);
            addSample(sample, runFirst(sample));
        } catch (const FileError&) {
            throw;
        } catch (const Error& error) {
            fail("{}{}", name.empty() ? "" : name + ": ", error.what());
        }
    }

    /// Where the first model runs at another size and the second does not, that is a difference.
    void addRandomSample(std::uint64_t seed) {
        std::exception_ptr failure;
        bool isFirstSize = true;
        note(tryTwoSizes(a_, pair_.inA, seed, [&](const std::vector<Array>& inputs) {
            const Sample sample = sampleOf(inputs, true);
            const RunResult before = runFirst(sample);
            sizes_ = isFirstSize ? "" : " " + describeSizes(inputs);
            try {
                addSample(sample, before);
            } catch (const FileError&) {
                throw;
            } catch (const Error& error) {
                if (isFirstSize) {
                    failure = std::current_exception();
                } else if (secondTakes(sample)) {
                    result_.judgement.add({Agreement::Differs, fmt::format("only the first model runs{}; {}",
                                                                           sizes_, error.what())});
                } else {
                    note("The second model fixes a size that is dynamic in the first, so other sizes were "
                         "not compared.");
                }
            }
            isFirstSize = false;
        }));
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

    bool secondTakes(const Sample& sample) const {
        return std::ranges::equal(pair_.inB.inputs, sample.forB, [&](TensorId id, const Array& given) {
            return shapesAgree(b_.tensor(id).dims(), given.shape());
        });
    }

    RunResult runSecond(const Sample& sample) {
        return inModel("second", [&] { return second_.run(sample.forB); });
    }

    void addSample(const Sample& sample, const RunResult& before) {
        second_.resetVariables();
        const RunResult after = runSecond(sample);
        const PairedRun paired(a_, b_, origins_, before);
        judgeOutputs(before, after, &paired);
        for (std::size_t done = 0; TensorComparison & each : result_.tensors) {
            const double part = static_cast<double>(done++) / static_cast<double>(result_.tensors.size());
            options_.run.progress.report("Comparing", (share_.first + part) / share_.second);
            if (before.tensors.contains(each.inA) && after.tensors.contains(each.inB)) {
                const auto [expected, actual] =
                    observeInner(each, before.tensors.at(each.inA), after.tensors.at(each.inB));
                each.total.add(expected.values, actual.values);
                each.judgement.add(judgeValues(expected, actual, options_.tolerance));
                addOwnError(each, paired);
            }
        }
        if (callsTwice_) {
            // What a call leaves in its variables shows only in the next.
            judgeOutputs(inModel("first", [&] { return first_.run(sample.forA); }), runSecond(sample),
                         nullptr);
        }
    }

    /// Inside a model, dimensions of size 1 come and go without changing a value.
    std::pair<Observed, Observed> observeInner(const TensorComparison& pair, const Array& inA,
                                               const Array& inB) const {
        std::pair both(Observed::in(a_, pair.inA, inA), Observed::in(b_, pair.inB, inB));
        if (inA.shape() != inB.shape() && withoutOnes(inA.shape()) == withoutOnes(inB.shape())) {
            both.second.values = both.second.values.reshaped(inA.shape());
        }
        return both;
    }

    /// `paired` is null for a second call.
    void judgeOutputs(const RunResult& before, const RunResult& after, const PairedRun* paired) {
        std::optional<bool> operatorsAgree;
        for (std::size_t index = 0; index < outputPositions_.size(); ++index) {
            TensorComparison& each = result_.outputs[index];
            const Observed expected =
                Observed::in(a_, each.inA, before.outputs[outputPositions_[index].first]);
            const Observed actual = outputMaps_[index].asInFirst(
                Observed::in(b_, each.inB, after.outputs[outputPositions_[index].second]));
            each.total.add(expected.values, actual.values);
            Judgement judgement = judgeValues(expected, actual, options_.tolerance);
            const bool hasDrifted = !judgement.agrees() && mayDrift_ && isFloat(expected.values.type()) &&
                                    expected.values.shape() == actual.values.shape() &&
                                    (!origins_.contains(each.inB) || origins_.at(each.inB) == each.inA);
            if (hasDrifted && paired != nullptr) {
                operatorsAgree =
                    operatorsAgree ? *operatorsAgree : eachOperatorAgrees(*paired, before, after);
            }
            if (hasDrifted && operatorsAgree.value_or(false)) {
                Deviation drift;
                drift.add(expected.values, actual.values);
                judgement = driftedByRounding(drift, "each operator agrees on the same inputs");
            } else if (hasDrifted && paired == nullptr && each.judgement.agreement == Agreement::ByOperator) {
                judgement = {Agreement::Unsure, "the operators cannot be judged one by one"};
            }
            if (!judgement.agrees()) {
                judgement.reason += (paired == nullptr ? " in a second call" : "") + sizes_;
            }
            each.judgement.add(std::move(judgement));
        }
    }

    bool eachOperatorAgrees(const PairedRun& paired, const RunResult& before, const RunResult& after) const {
        return std::ranges::all_of(result_.tensors, [&](const TensorComparison& each) {
            options_.run.progress.checkCancelled();
            if (!each.op.valid()) {
                return a_.tensor(each.inA).quantization == b_.tensor(each.inB).quantization ||
                       !holdsQuantizedValues(b_.tensor(each.inB));
            }
            const auto alone = paired.runAlone(each.inB, PairedRun::Purpose::Proof);
            // The first layer behind an input of another form cannot run alone, and inherits no error.
            if (!alone && (!hasOtherForms_ || !before.tensors.contains(each.inA) ||
                           !after.tensors.contains(each.inB))) {
                return false;
            }
            const auto [expected, actual] =
                alone ? observeInner(each, alone->expected, alone->actual)
                      : observeInner(each, before.tensors.at(each.inA), after.tensors.at(each.inB));
            return judgeValues(expected, actual).agrees();
        });
    }

    void addOwnError(TensorComparison& pair, const PairedRun& paired) const {
        if (options_.ownErrors && !pair.op.valid()) {
            pair.own = pair.total;
        } else if (options_.ownErrors) {
            if (const auto alone = paired.runAlone(pair.inB, PairedRun::Purpose::Blame)) {
                (pair.own ? *pair.own : pair.own.emplace())
                    .add(realValuesOf(a_.tensor(pair.inA), alone->expected),
                         realValuesOf(b_.tensor(pair.inB), alone->actual));
            }
        }
    }

    void listUnranked() {
        std::unordered_set<OpId> ranked;
        for (const TensorComparison* each : result_.rankedByOwnError()) {
            ranked.insert(each->op);
        }
        std::ranges::copy_if(b_.operators(pair_.inB.subgraph), std::back_inserter(result_.unranked),
                             [&](OpId id) { return options_.ownErrors && !ranked.contains(id); });
    }

    const Model& a_;
    const Model& b_;
    const EntryPair& pair_;
    const CompareOptions& options_;
    Interpreter first_;
    Interpreter second_;
    bool mayDrift_;
    bool callsTwice_;
    analysis::Origins origins_;
    /// In B's order, as the positions are.
    std::vector<analysis::PortMap> inputMaps_;
    std::vector<analysis::PortMap> outputMaps_;
    bool hasOtherForms_ = false;
    std::vector<std::size_t> inputPositions_;
    std::vector<std::pair<std::size_t, std::size_t>> outputPositions_;
    /// To follow a reason: the sample's name, or the sizes of the inputs while they are not the first.
    std::string sizes_;
    /// How many samples are done, and how many there are.
    std::pair<double, double> share_{0, 1};
    ValueComparison result_;
};

std::vector<EntryPair> chosenEntries(const Model& a, const Model& b, const CompareOptions& options) {
    const int subgraph = inModel(
        "first", [&] { return chosenEntry(a, options.signature, options.subgraph.value_or(0)).subgraph; });
    if (options.subgraph || b.subgraphCount() == 0) {
        inModel("second", [&] { return EntryPoint::ofSubgraph(b, subgraph); });
        return {analysis::pairSubgraphs(a, b, subgraph)};
    }
    std::vector<EntryPair> pairs = analysis::pairEntries(a, b);
    std::erase_if(pairs, [&](const EntryPair& pair) {
        return !options.signature.empty() && pair.signature != options.signature;
    });
    return pairs;
}

/// `label` tells one signature from the others.
void append(ValueComparison& whole, ValueComparison part, const std::string& label) {
    std::ranges::move(part.outputs, std::back_inserter(whole.outputs));
    std::ranges::move(part.tensors, std::back_inserter(whole.tensors));
    std::ranges::move(part.unranked, std::back_inserter(whole.unranked));
    whole.samples = whole.samples > 0 ? whole.samples : part.samples;
    for (const std::string& note : part.notes) {
        whole.notes.push_back(label.empty() ? note : fmt::format("{} ({})", note, label));
    }
    if (!label.empty() && !part.judgement.reason.empty()) {
        part.judgement.reason = label + ", " + part.judgement.reason;
    }
    whole.judgement.add(std::move(part.judgement));
}

} // namespace

SampleStream SampleStream::of(std::vector<std::vector<Array>> samples) {
    const std::size_t size = samples.size();
    return {size, [held = std::move(samples)](std::size_t index) { return held.at(index); }};
}

std::string ValueComparison::verdict() const {
    switch (judgement.agreement) {
    case Agreement::Differs: return "the outputs differ";
    case Agreement::Unsure: return "cannot tell whether the two compute the same";
    case Agreement::ByOperator: return "the outputs agree, judged operator by operator";
    default: return "the outputs agree";
    }
}

const TensorComparison* ValueComparison::firstDivergence() const {
    for (const auto* list : {&tensors, &outputs}) {
        if (const auto first = std::ranges::find_if(*list, &TensorComparison::diverges);
            first != list->end()) {
            return &*first;
        }
    }
    return nullptr;
}

std::vector<const TensorComparison*> ValueComparison::rankedByOwnError() const {
    std::vector<const TensorComparison*> ranked;
    for (const TensorComparison& each : tensors) {
        if (each.own) {
            ranked.push_back(&each);
        }
    }
    std::ranges::stable_sort(ranked, {},
                             [](const TensorComparison* each) { return each->own->signalToNoise(); });
    return ranked;
}

ValueComparison compareValues(const Model& a, const Model& b, const CompareOptions& options) {
    const std::vector<EntryPair> pairs = chosenEntries(a, b, options);
    const SampleStream noSamples;
    ValueComparison whole;
    for (const EntryPair& pair : pairs) {
        const bool isFirst = pair.inA.subgraph == pairs.front().inA.subgraph;
        ValueComparison part;
        try {
            if (pair.exists) {
                part = Comparer(a, b, pair, options).run(isFirst ? options.samples : noSamples);
            } else {
                part.judgement = {Agreement::Differs, "which the second model lacks"};
            }
        } catch (const FileError&) {
            throw;
        } catch (const Error& error) {
            if (isFirst) {
                throw;
            }
            part.judgement = {Agreement::Unsure,
                              fmt::format("which could not be compared: {}", error.what())};
        }
        if (!isFirst && options.samples.size > 0 && part.samples > 0) {
            part.notes.emplace_back(
                "The given inputs are for the first subgraph, so this ran on random ones.");
        }
        append(whole, std::move(part), pairs.size() > 1 || !pair.exists ? pair.label() : "");
    }
    const bool isWhole = !options.subgraph && options.signature.empty();
    for (const int subgraph : isWhole ? entrySubgraphs(b) : std::vector<int>()) {
        const auto covers = [&](const EntryPair& pair) {
            return pair.exists && pair.inB.subgraph == subgraph;
        };
        if (std::ranges::none_of(pairs, covers)) {
            whole.notes.push_back(
                fmt::format("Only the second model has a way in at its subgraph {}.", subgraph));
        }
    }
    return whole;
}

} // namespace circlet
