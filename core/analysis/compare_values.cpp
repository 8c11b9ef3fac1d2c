#include "core/analysis/compare_values.h"

#include "core/analysis/own_error.h"
#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/run/inputs.h"

#include <algorithm>

namespace circlet {
namespace {

bool isExactType(const Tensor& tensor) {
    return !isFloat(tensor.type) && !holdsQuantizedValues(tensor);
}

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

class Comparer {
public:
    Comparer(const Model& a, const Model& b, const CompareOptions& options)
        : a_(a), b_(b), options_(options), first_(inModel("first", [&] { return interpreterFor(a); })),
          second_(inModel("second", [&] { return interpreterFor(b); })) {
        if (first_.entry().inputs.size() != second_.entry().inputs.size()) {
            fail("the first model takes {}, and the second {}",
                 counted(std::ssize(first_.entry().inputs), "input"), second_.entry().inputs.size());
        }
        if (!options.outputsOnly) {
            pairTensors();
        }
        pairOutputs();
    }

    ValueComparison run() {
        for (const std::vector<Array>& sample : options_.samples) {
            addSample(sample);
        }
        for (int index = 0; options_.samples.empty() && index < std::max(options_.randomSamples, 1);
             ++index) {
            addSample(randomInputs(a_, first_.entry(), options_.seed + static_cast<std::uint64_t>(index)));
        }
        for (auto* list : {&result_.outputs, &result_.tensors}) {
            for (TensorComparison& each : *list) {
                const bool exact = isExactType(a_.tensor(each.inA)) && isExactType(b_.tensor(each.inB));
                each.diverges = each.total.relativeError() > (exact ? 0 : options_.tolerance);
            }
        }
        // A pass may reuse a name for a tensor of another form, which is no divergence of values.
        std::erase_if(result_.tensors, [&](const TensorComparison& each) {
            return each.diverges && a_.tensor(each.inA).shape != b_.tensor(each.inB).shape &&
                   result_.outputsAgree();
        });
        return std::move(result_);
    }

private:
    Interpreter interpreterFor(const Model& model) const {
        const RunOptions& given = options_.run;
        return {model,
                EntryPoint::ofSubgraph(model, options_.subgraph),
                {.threads = given.threads,
                 .referenceKernels = given.referenceKernels,
                 .memoryLimit = given.memoryLimit,
                 .maxIterations = given.maxIterations,
                 .progress = given.progress,
                 .keepTensors = !options_.outputsOnly}};
    }

    void pairTensors() {
        for (const auto& [inA, inB] : matchModels(a_, b_).tensors) {
            if (a_.producer(inA).valid() || a_.isInput(inA)) {
                originOf_[inB] = inA;
            }
        }
        // Inputs are fed by position, whatever their names.
        for (std::size_t index = 0; index < first_.entry().inputs.size(); ++index) {
            const TensorId inB = second_.entry().inputs[index];
            originOf_[inB] = first_.entry().inputs[index];
            result_.tensors.push_back({.inA = originOf_[inB], .inB = inB});
        }
        for (const OpId id : b_.operators(options_.subgraph)) {
            for (const TensorId output : b_.op(id).outputs) {
                if (originOf_.contains(output)) {
                    result_.tensors.push_back({.inA = originOf_[output], .inB = output, .op = id});
                }
            }
        }
    }

    /// If one model has more outputs, those that both have count.
    void pairOutputs() {
        const std::vector<TensorId>& inA = first_.entry().outputs;
        const std::vector<TensorId>& inB = second_.entry().outputs;
        for (std::size_t index = 0; index < inB.size(); ++index) {
            const auto origin = originOf_.find(inB[index]);
            const auto matched =
                origin == originOf_.end() ? inA.end() : std::ranges::find(inA, origin->second);
            const std::size_t other =
                inA.size() == inB.size() ? index : static_cast<std::size_t>(matched - inA.begin());
            if (other < inA.size()) {
                outputPositions_.emplace_back(other, index);
                result_.outputs.push_back(
                    {.inA = inA[other], .inB = inB[index], .op = b_.producer(inB[index])});
            }
        }
        if (result_.outputs.empty() && inA.size() != inB.size()) {
            fail("the first model gives {}, and the second {}", counted(std::ssize(inA), "output"),
                 inB.size());
        }
    }

    void addSample(const std::vector<Array>& inputs) {
        first_.resetVariables();
        second_.resetVariables();
        const RunResult before = inModel("first", [&] { return first_.run(inputs); });
        std::vector<Array> converted(inputs.size());
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            converted[index] = valuesAsStoredIn(b_.tensor(second_.entry().inputs[index]),
                                                a_.tensor(first_.entry().inputs[index]), inputs[index]);
        }
        const RunResult after = inModel("second", [&] { return second_.run(converted); });
        for (std::size_t index = 0; index < outputPositions_.size(); ++index) {
            TensorComparison& each = result_.outputs[index];
            measure(each, each.total, before.outputs[outputPositions_[index].first],
                    after.outputs[outputPositions_[index].second]);
        }
        for (std::size_t done = 0; TensorComparison & each : result_.tensors) {
            options_.run.progress.report("Comparing", static_cast<double>(done++) /
                                                          static_cast<double>(result_.tensors.size()));
            if (before.tensors.contains(each.inA) && after.tensors.contains(each.inB)) {
                measure(each, each.total, before.tensors.at(each.inA), after.tensors.at(each.inB));
                addOwnError(each, before);
            }
        }
        ++result_.samples;
    }

    void measure(const TensorComparison& pair, Deviation& deviation, const Array& inA,
                 const Array& inB) const {
        deviation.add(realValuesOf(a_.tensor(pair.inA), inA), realValuesOf(b_.tensor(pair.inB), inB));
    }

    void addOwnError(TensorComparison& pair, const RunResult& before) const {
        if (options_.ownErrors && !pair.op.valid()) {
            pair.own = pair.total;
        } else if (options_.ownErrors) {
            if (const auto alone = analysis::runAlone({a_, b_, originOf_, before}, pair.inB)) {
                measure(pair, pair.own ? *pair.own : pair.own.emplace(), alone->expected, alone->actual);
            }
        }
    }

    const Model& a_;
    const Model& b_;
    const CompareOptions& options_;
    Interpreter first_;
    Interpreter second_;
    std::unordered_map<TensorId, TensorId> originOf_;
    std::vector<std::pair<std::size_t, std::size_t>> outputPositions_;
    ValueComparison result_;
};

} // namespace

bool ValueComparison::outputsAgree() const {
    return std::ranges::none_of(outputs, &TensorComparison::diverges);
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
    return Comparer(a, b, options).run();
}

} // namespace circlet
