#include "core/data/evaluation.h"

#include "core/analysis/checked_run.h"
#include "core/analysis/entry_pairs.h"
#include "core/analysis/port_map.h"
#include "core/analysis/real_values.h"
#include "core/analysis/trials.h"
#include "core/base/quiet_progress.h"
#include "core/base/text.h"
#include "core/data/labels.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

using analysis::PortMap;

/// `action`, with `place` in front of its error.
template <class Action>
auto at(const std::string& place, Action action) {
    try {
        return action();
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        fail("{}: {}", place, error.what());
    }
}

Interpreter interpreterFor(const Model& model, const EvaluationOptions& options) {
    RunOptions run = options.run;
    run.progress = quietly(run.progress);
    requireRunnable(model, run.progress);
    return {model, chosenEntry(model, options.signature, options.subgraph), run};
}

std::vector<Array> runAfresh(Interpreter& interpreter, const std::vector<Array>& inputs) {
    interpreter.resetVariables();
    return interpreter.run(inputs).outputs;
}

/// The float model, and how its inputs and outputs stand for those of the other.
struct Reference {
    struct Port {
        std::size_t inFloat = 0;
        std::size_t inModel = 0;
        PortMap map;
    };

    Reference(Model floatModel, const Model& other, const EntryPoint& entry, const EvaluationOptions& options)
        : model(std::move(floatModel)),
          interpreter(at("the float model", [&] { return interpreterFor(model, options); })) {
        const analysis::EntryPair pair{options.signature, interpreter.entry(), entry};
        if (pair.inA.inputs.size() != entry.inputs.size()) {
            fail("the model takes {}, and the float model {}", counted(std::ssize(entry.inputs), "input"),
                 pair.inA.inputs.size());
        }
        for (const auto& position : analysis::pairInputs(model, other, pair)) {
            const std::size_t index = inputs.size();
            inputs.push_back({position.value_or(index),
                              index,
                              {model, pair.inA.inputs[position.value_or(index)], other, entry.inputs[index],
                               Side::Inputs}});
        }
        const ModelMatch match = matchSubgraphs(model, pair.inA.subgraph, other, entry.subgraph);
        const analysis::Positions positions = analysis::pairOutputs(model, other, pair, match);
        for (std::size_t index = 0; index < positions.size(); ++index) {
            if (const auto position = positions[index]) {
                outputs.push_back(
                    {*position,
                     index,
                     {model, pair.inA.outputs[*position], other, entry.outputs[index], Side::Outputs}});
            }
        }
        if (outputs.empty()) {
            fail("no output of the model stands for one of the float model");
        }
    }

    /// Then data is read for the float model, as in a comparison.
    bool hasOtherInputs() const {
        return std::ranges::any_of(inputs, [](const Port& port) { return port.map.changesForm(); });
    }

    Model model;
    Interpreter interpreter;
    /// In the order of the other model.
    std::vector<Port> inputs;
    std::vector<Port> outputs;
};

/// A row for each sample of a batch, with a score for each class.
class Scores {
public:
    explicit Scores(const Array& real)
        : values_(real.toDoubles()), classes_(data::classCountOf(real.shape()).value_or(0)) {
        if (classes_ == 0 || values_.empty()) {
            fail("an output of {} is not one score for each class", formatShape(real.shape()));
        }
        std::ranges::replace_if(
            values_, [](double score) { return std::isnan(score); }, -HUGE_VAL);
    }

    std::int64_t classes() const { return classes_; }
    std::int64_t rows() const { return std::ssize(values_) / classes_; }
    std::span<const double> row(std::int64_t index) const {
        return std::span(values_).subspan(index * classes_, classes_);
    }
    /// Of equal scores the first counts as the higher, as in NumPy's argmax.
    std::int64_t best(std::int64_t index) const {
        return std::ranges::max_element(row(index)) - row(index).begin();
    }
    /// How many classes come before this one; all, if it has no score.
    std::int64_t rankOf(std::int64_t index, std::int64_t label) const {
        const double own = row(index)[label];
        return own == -HUGE_VAL ? INT64_MAX : std::ranges::count_if(row(index), [&](double score) {
                                                  return score > own;
                                              }) + std::ranges::count(row(index).first(label), own);
    }

private:
    std::vector<double> values_;
    std::int64_t classes_;
};

struct Hits {
    std::int64_t rows = 0;
    std::int64_t first = 0;
    std::int64_t firstFive = 0;
    bool hasMany = false;

    void add(const Scores& scores, std::int64_t row, std::int64_t label) {
        const std::int64_t rank = scores.rankOf(row, label);
        ++rows;
        first += rank == 0 ? 1 : 0;
        firstFive += rank < 5 ? 1 : 0;
        hasMany = scores.classes() > 5;
    }
    std::optional<Accuracy> accuracy() const {
        const auto share = [&](std::int64_t hits) {
            return static_cast<double>(hits) / static_cast<double>(rows);
        };
        return rows == 0 ? std::nullopt
                         : std::optional(Accuracy{share(first),
                                                  hasMany ? std::optional(share(firstFive)) : std::nullopt});
    }
};

/// One for each row.
std::vector<std::int64_t> classesIn(const Array& labels, const Scores& scores,
                                    const std::vector<std::string>& names) {
    std::vector<std::int64_t> classes(scores.rows());
    const bool isOneHot =
        labels.size() == scores.rows() * scores.classes() && labels.type() != TensorType::STRING;
    if (!isOneHot && labels.size() != scores.rows()) {
        fail("it has {}, but the model gives {} of {} scores", counted(labels.size(), "label"),
             counted(scores.rows(), "row"), scores.classes());
    }
    for (std::int64_t row = 0; row < scores.rows(); ++row) {
        if (isOneHot) {
            classes[row] = Scores(labels.reshaped({scores.rows(), scores.classes()})).best(row);
        } else if (labels.type() == TensorType::STRING) {
            classes[row] = std::ranges::find(names, labels.string(row)) - names.begin();
            if (classes[row] >= std::min(std::ssize(names), scores.classes())) {
                fail("its label {} is not the name of a class; a file of classes gives their names",
                     inQuotes(labels.string(row)));
            }
        } else {
            classes[row] = labels.integer(row);
            if (classes[row] < 0 || classes[row] >= scores.classes() ||
                labels.real(row) != static_cast<double>(classes[row])) {
                fail("its label is {}, but the model's classes go from 0 to {}", labels.text(row),
                     scores.classes() - 1);
            }
        }
    }
    return classes;
}

bool changesAnswer(const SampleResult& sample) {
    return sample.floatAnswer && sample.floatAnswer != sample.answer;
}

/// Scores of NaN give an endless lead, whichever class comes first.
bool isWrong(const SampleResult& sample) {
    return sample.label && (sample.label != sample.answer || sample.lead > 0);
}

bool isWorse(const SampleResult& a, const SampleResult& b) {
    const auto key = [](const SampleResult& sample) {
        return std::tuple(!changesAnswer(sample), sample.signalToNoise.value_or(0), !isWrong(sample),
                          -sample.lead);
    };
    return key(a) < key(b);
}

class Evaluator {
public:
    Evaluator(const Model& model, const EvaluationOptions& options)
        : model_(model), options_(options), interpreter_(interpreterFor(model, options)),
          entry_(interpreter_.entry()) {
        if (options.against) {
            reference_.emplace(*options.against, model, entry_, options);
        }
    }

    Samples open(const std::string& path, const DataOptions& data) const {
        return reference_ && reference_->hasOtherInputs()
                   ? openSamples(reference_->model, reference_->interpreter.entry(), path, data)
                   : openSamples(model_, entry_, path, data);
    }

    Evaluation run(const Samples& samples, const DataOptions& data) {
        scoresOutput_ = data::Classes::of(model_, entry_, data).output;
        result_ = {.samples = samples.size(), .data = samples.summary(), .classNames = samples.classNames()};
        prepare(samples);
        for (std::size_t index = 0; index < samples.size(); ++index) {
            options_.run.progress.report(fmt::format("sample {} of {}",
                                                     formatCount(static_cast<std::int64_t>(index) + 1),
                                                     formatCount(static_cast<std::int64_t>(samples.size()))),
                                         static_cast<double>(index) / static_cast<double>(samples.size()));
            const std::vector<Array> inputs = samples.realInputs(index);
            SampleResult sample{.index = index, .name = samples.name(index)};
            at(sample.name, [&] { add(sample, inputs, samples.labels(index)); });
            keepIfBad(std::move(sample));
        }
        finish(samples);
        return std::move(result_);
    }

private:
    void prepare(const Samples& samples) {
        if (samples.size() == 0) {
            fail("there are no samples to evaluate on");
        }
        const bool hasLabels = samples.labels(0).has_value();
        const std::string unscored =
            entry_.outputs.size() == 1
                ? fmt::format("the model's output of {} is not one score for each class",
                              formatShape(model_.tensor(entry_.outputs[0]).dims()))
                : "it is not plain which output scores the classes; the setting scores names it";
        if (!reference_) {
            if (!hasLabels || !scoresOutput_) {
                const std::string notes = joined(samples.notes(), " ");
                fail("there is nothing to measure: {}, and there is no float model to hold it against{}",
                     hasLabels ? unscored : "the data has no labels", notes.empty() ? "" : ". " + notes);
            }
            return;
        }
        note(hasLabels && !scoresOutput_ ? fmt::format("The labels were not used: {}.", unscored) : "");
        for (const Reference::Port& port : reference_->inputs) {
            note(port.map.changesForm() ? port.map.text() : "");
        }
        note(reference_->hasOtherInputs() ? "The data was read as the float model takes it." : "");
        for (const Reference::Port& port : reference_->outputs) {
            result_.outputs.push_back({entry_.outputNames[port.inModel]});
        }
        const std::size_t most =
            std::max(entry_.outputs.size(), reference_->interpreter.entry().outputs.size());
        note(reference_->outputs.size() < most ? "Outputs that only one of the models has were left out."
                                               : "");
    }

    /// For the model, and for the float model.
    std::pair<std::vector<Array>, std::vector<Array>> inputsFrom(const std::vector<Array>& real) const {
        if (real.size() != entry_.inputs.size()) {
            fail("the model takes {}, but is given {}", counted(std::ssize(entry_.inputs), "input"),
                 real.size());
        }
        std::pair both(real, real);
        for (std::size_t index = 0; index < real.size(); ++index) {
            if (reference_) {
                const Reference::Port& port = reference_->inputs[index];
                const Tensor& input =
                    reference_->model.tensor(reference_->interpreter.entry().inputs[port.inFloat]);
                both.second[port.inFloat] =
                    data::storedInput(input, real[reference_->hasOtherInputs() ? port.inFloat : index]);
                if (reference_->hasOtherInputs()) {
                    both.first[index] =
                        port.map.inputsFor(both.second[port.inFloat], false, {.threads = 1}).second;
                    continue;
                }
            }
            both.first[index] = data::storedInput(model_.tensor(entry_.inputs[index]), real[index]);
        }
        return both;
    }

    void add(SampleResult& sample, const std::vector<Array>& real, const std::optional<Array>& labels) {
        const auto inputs = inputsFrom(real);
        const std::vector<Array> outputs = runAfresh(interpreter_, inputs.first);
        const auto observed = [&](std::size_t index) {
            return Observed::in(model_, entry_.outputs[index], outputs[index]);
        };
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            if (isFloat(outputs[index].type()) && summarizeValues(Tensor(), outputs[index]).hasNonFinite) {
                firstNonFinite_ = nonFinite_++ == 0 ? sample.name : firstNonFinite_;
                break;
            }
        }
        std::optional<Scores> floatScores;
        if (reference_) {
            Reference& reference = *reference_;
            const auto expected =
                at("the float model", [&] { return runAfresh(reference.interpreter, inputs.second); });
            Deviation own;
            for (std::size_t index = 0; const Reference::Port& port : reference.outputs) {
                const TensorId id = reference.interpreter.entry().outputs[port.inFloat];
                const Array wanted = realValuesOf(reference.model.tensor(id), expected[port.inFloat]);
                const Array found = port.map.asInFirst(observed(port.inModel)).values;
                if (wanted.size() != found.size()) {
                    fail("output {} is {}, and in the float model {}",
                         inQuotes(entry_.outputNames[port.inModel]), formatShape(found.shape()),
                         formatShape(wanted.shape()));
                }
                for (Deviation* sum : {&own, &all_, &result_.outputs[index++].deviation}) {
                    sum->add(wanted, found);
                }
                if (port.inModel == scoresOutput_) {
                    floatScores.emplace(wanted);
                }
            }
            sample.signalToNoise = own.signalToNoise();
        }
        if (scoresOutput_) {
            addAnswers(sample, Scores(observed(*scoresOutput_).values), floatScores, labels);
        }
    }

    void addAnswers(SampleResult& sample, const Scores& scores, const std::optional<Scores>& floatScores,
                    const std::optional<Array>& labels) {
        const std::vector<std::int64_t> classes =
            labels ? classesIn(*labels, scores, result_.classNames) : Shape();
        unlabelled_ += labels ? 0 : 1;
        for (std::int64_t row = 0; row < scores.rows(); ++row) {
            const std::int64_t answer = scores.best(row);
            SampleResult one{.index = sample.index,
                             .name = sample.name,
                             .answer = answer,
                             .signalToNoise = sample.signalToNoise};
            if (labels) {
                one.label = classes[row];
                one.lead = scores.row(row)[answer] - scores.row(row)[classes[row]];
                one.lead = std::isnan(one.lead) ? HUGE_VAL : one.lead;
                hits_.add(scores, row, classes[row]);
            }
            if (floatScores) {
                one.floatAnswer = floatScores->best(row);
                agreements_.add(scores, row, floatScores->best(row));
            }
            if (labels && floatScores) {
                floatHits_.add(*floatScores, row, classes[row]);
            }
            if (row == 0 || isWorse(one, sample)) {
                sample = std::move(one);
            }
        }
    }

    void keepIfBad(SampleResult sample) {
        if (sample.signalToNoise ? *sample.signalToNoise == HUGE_VAL : !isWrong(sample)) {
            return;
        }
        std::vector<SampleResult>& worst = result_.worst;
        const auto place = std::ranges::upper_bound(worst, sample, isWorse);
        worst.insert(place, std::move(sample));
        worst.resize(std::min(worst.size(), options_.worstKept));
    }

    void finish(const Samples& samples) {
        result_.accuracy = hits_.accuracy();
        result_.floatAccuracy = floatHits_.accuracy();
        if (const auto agreed = agreements_.accuracy()) {
            result_.agreement = agreed->top1;
        }
        if (reference_) {
            result_.signalToNoise = all_.signalToNoise();
        }
        if (nonFinite_ > 0) {
            note(fmt::format("The outputs hold NaN or an infinity for {}, first for {}.",
                             counted(nonFinite_, "sample"), firstNonFinite_));
        }
        if (unlabelled_ > 0 && result_.accuracy) {
            note(fmt::format("The accuracy leaves out {} without a label.", counted(unlabelled_, "sample")));
        }
        for (SampleResult& sample :
             std::span(result_.worst).first(options_.keepsSamples ? result_.worst.size() : 0)) {
            options_.run.progress.checkCancelled();
            sample.held = {samples.title(sample.index), inputsFrom(samples.realInputs(sample.index)).first,
                           samples.picture(sample.index)};
        }
        const std::vector<std::string> first = samples.notes();
        result_.notes.insert(result_.notes.begin(), first.begin(), first.end());
    }

    void note(std::string text) {
        if (!text.empty()) {
            result_.notes.push_back(std::move(text));
        }
    }

    const Model& model_;
    const EvaluationOptions& options_;
    Interpreter interpreter_;
    EntryPoint entry_;
    std::optional<Reference> reference_;
    std::optional<std::size_t> scoresOutput_;
    Hits hits_;
    Hits floatHits_;
    /// With the float model's answers as the labels.
    Hits agreements_;
    Deviation all_;
    std::int64_t unlabelled_ = 0;
    std::int64_t nonFinite_ = 0;
    std::string firstNonFinite_;
    Evaluation result_;
};

} // namespace

std::string formatShare(double share) {
    // One miss in thousands must not read as none.
    return fmt::format("{:.1f}%", share < 1 ? std::min(share * 100, 99.9) : 100);
}

std::string formatDecibels(double decibels) {
    if (std::isinf(decibels)) {
        return decibels > 0 ? "no noise" : "only noise";
    }
    return fmt::format("{:.1f} dB", decibels);
}

std::string Evaluation::figures() const {
    std::vector<std::string> parts;
    if (accuracy) {
        parts.push_back("top-1 " + formatShare(accuracy->top1) +
                        (floatAccuracy ? fmt::format(" (float {})", formatShare(floatAccuracy->top1)) : ""));
        if (const auto top5 = accuracy->top5) {
            parts.push_back("top-5 " + formatShare(*top5));
        }
    }
    if (agreement) {
        parts.push_back("agreement " + formatShare(*agreement));
    }
    if (signalToNoise) {
        parts.push_back((std::isinf(*signalToNoise) ? "" : "signal to noise ") +
                        formatDecibels(*signalToNoise));
    }
    return joined(parts, ", ");
}

Evaluation evaluateModel(const Model& model, const std::string& path, const DataOptions& data,
                         const EvaluationOptions& options) {
    Evaluator evaluator(model, options);
    return evaluator.run(evaluator.open(path, data), data);
}

Evaluation evaluateModel(const Model& model, const Samples& samples, const EvaluationOptions& options) {
    return Evaluator(model, options).run(samples, {});
}

} // namespace circlet
