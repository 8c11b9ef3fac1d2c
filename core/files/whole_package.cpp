#include "core/files/whole_package.h"

#include "core/base/text.h"
#include "core/edit/graph_copier.h"
#include "core/edit/state_access.h"
#include "core/formats/json/manifest.h"
#include "core/formats/package.h"
#include "core/formats/source.h"
#include "core/model/quantization_text.h"
#include "core/model/unique_names.h"

#include <algorithm>

namespace circlet {
namespace {

using formats::Wiring;
using End = Wiring::End;

std::optional<Wiring> wiringOf(const Model& model) {
    const formats::Package* package = model.source() ? model.source()->package.get() : nullptr;
    return package != nullptr && package->models().size() > 1
               ? formats::manifestWiring(package->manifest(), "the manifest of " + package->path())
               : std::nullopt;
}

std::vector<Model> modelsOf(const formats::Package& package, const Progress& progress) {
    std::vector<Model> models;
    for (const std::string& name : package.models()) {
        models.push_back(loadModel(package.read(name), printable(name), progress));
        if (!models.back().hasSubgraph(0)) {
            fail("{} has no graph", printable(name));
        }
    }
    if (std::ranges::count(models, Format::Circle, &Model::format) > 0) {
        for (Model& model : models) {
            model = convertModel(model, Format::Circle);
        }
    }
    return models;
}

bool holdAlike(const Tensor& a, const Tensor& b) {
    return a.type == b.type && shapesAgree(a.dims(), b.dims()) && a.isQuantized() == b.isQuantized() &&
           (!a.isQuantized() || (a.quantization->scale == b.quantization->scale &&
                                 a.quantization->zeroPoint == b.quantization->zeroPoint));
}

std::string describeValues(const Tensor& tensor) {
    return std::string(trimmed(
        fmt::format("{} {} {}", nameOf(tensor.type), formatShape(tensor.dims()), briefQuantization(tensor))));
}

class Joiner {
public:
    Joiner(std::vector<Model> models, Wiring wiring)
        : models_(std::move(models)), wiring_(std::move(wiring)), isJoined_(models_.size()) {
        const ModelInfo& info = models_[0].info();
        editor_.setInfo({.format = info.format, .version = info.version, .description = info.description});
        editor_.emptyBuffer();
        editor_.addSubgraph();
    }

    Model join() {
        checkEnds();
        for (std::size_t done = 0, before = 1; done != before;) {
            before = done;
            for (std::size_t index = 0; index < models_.size(); ++index) {
                if (!isJoined_[index] && isReady(index)) {
                    copyModel(index);
                    ++done;
                }
            }
        }
        if (std::find(isJoined_.begin(), isJoined_.end(), false) != isJoined_.end()) {
            fail("its connections form a cycle");
        }
        editor_.changeSubgraph(0, [&](Subgraph& graph) {
            graph.name = models_[0].subgraph(0).name;
            for (const End end : wiring_.inputs) {
                graph.inputs.push_back(inputs_.at(end));
            }
            for (const End end : wiring_.outputs) {
                graph.outputs.push_back(outputs_.at(end));
            }
        });
        return editor_.model();
    }

private:
    const Tensor& tensorAt(End end, bool isInput) const {
        const Model* model = end.model < models_.size() ? &models_[end.model] : nullptr;
        const auto list = isInput ? &Subgraph::inputs : &Subgraph::outputs;
        if (model == nullptr || end.position >= (model->subgraph(0).*list).size() ||
            !model->contains((model->subgraph(0).*list)[end.position])) {
            fail("there is no {} {}", isInput ? "input" : "output", end.text());
        }
        return model->tensor((model->subgraph(0).*list)[end.position]);
    }

    void feed(End input, std::optional<End> from) {
        const Tensor& taken = tensorAt(input, true);
        if (!feeders_.emplace(input, from).second) {
            fail("the input {} is fed twice", input.text());
        }
        if (from && !holdAlike(tensorAt(*from, false), taken)) {
            fail("the output {} is {}, and the input {} is {}", from->text(),
                 describeValues(tensorAt(*from, false)), input.text(), describeValues(taken));
        }
    }

    void checkEnds() {
        for (const End end : wiring_.inputs) {
            feed(end, std::nullopt);
        }
        for (const End end : wiring_.outputs) {
            tensorAt(end, false);
        }
        for (const auto& [from, to] : wiring_.connections) {
            for (const End end : to) {
                feed(end, from);
            }
        }
    }

    bool isReady(std::size_t index) const {
        for (End end{index, 0}; end.position < models_[index].subgraph(0).inputs.size(); ++end.position) {
            const auto feeder = feeders_.find(end);
            if (feeder == feeders_.end()) {
                fail("nothing feeds the input {}", end.text());
            }
            if (feeder->second && !isJoined_[feeder->second->model]) {
                return false;
            }
        }
        return true;
    }

    void copyModel(std::size_t index) {
        const Model& model = models_[index];
        const auto isHandleCode = [&](CodeId id) {
            const Opcode opcode = model.code(id).resolve(model.format());
            return opcode == Opcode::VAR_HANDLE || opcode == Opcode::HASHTABLE;
        };
        if (std::ranges::any_of(model.codes(), isHandleCode) && haveNamesakeState(editor_.model(), model)) {
            fail("two of its models have a variable or a table of the same name");
        }
        GraphCopier copier(model, editor_, false, [&](const std::string& name) { return names_.make(name); });
        for (End end{index, 0}; const TensorId id : model.subgraph(0).inputs) {
            if (const std::optional<End> from = feeders_.at(end)) {
                copier.bind(id, outputs_.at(*from));
            } else {
                inputs_[end] = copier.copy(id, 0);
            }
            ++end.position;
        }
        for (const OpId id : model.operators(0)) {
            copier.copy(id, 0);
        }
        for (End end{index, 0}; const TensorId id : model.subgraph(0).outputs) {
            outputs_[end] = copier.copy(id, 0);
            ++end.position;
        }
        copier.copyCalledSubgraphs();
        isJoined_[index] = true;
    }

    std::vector<Model> models_;
    Wiring wiring_;
    std::vector<bool> isJoined_;
    /// For each input, the output that feeds it; nothing for an input of the package.
    std::map<End, std::optional<End>> feeders_;
    std::map<End, TensorId> inputs_;
    std::map<End, TensorId> outputs_;
    UniqueNames names_;
    Editor editor_;
};

} // namespace

bool isPartOfWhole(const Model& model) {
    try {
        return wiringOf(model).has_value();
    } catch (const FileError&) {
        // `wholePackageOf` says what is wrong with it.
        return true;
    }
}

Model wholePackageOf(const Model& member, const Progress& progress) {
    const std::string path = fileFacts(member)->path;
    std::optional<Wiring> wiring = wiringOf(member);
    try {
        if (!wiring) {
            fail("it is no nnpackage whose manifest connects several models");
        }
        return Joiner(modelsOf(*member.source()->package, progress), std::move(*wiring)).join();
    } catch (const Error& error) {
        fail<FileError>("{} cannot be opened as a whole: {}", printable(path), error.what());
    }
}

} // namespace circlet
