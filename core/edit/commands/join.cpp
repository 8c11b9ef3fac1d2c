// Puts another model behind this one. The result computes what the two do in turn:
//
//   i8 → DEQUANTIZE → f32 │ f32 → QUANTIZE → i8   becomes   i8 → QUANTIZE → i8, or nothing if the scales
//   agree
#include "core/base/text.h"
#include "core/edit/call.h"
#include "core/edit/graph_copier.h"
#include "core/edit/ports/port.h"
#include "core/edit/ports/record.h"
#include "core/edit/ports/wires.h"
#include "core/edit/state_access.h"
#include "core/edit/tidy.h"
#include "core/formats/model_file.h"
#include "core/formats/tflite_metadata.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

using quantized::Encoding;
using quantized::encodingOf;

/// By its name in the signature, the name of its tensor, or its position.
std::size_t readInputOf(EditCall& call, const Model& second) {
    const std::string_view word = call.word("an input of the other model");
    const std::string name = script::parseText(word);
    const std::vector<TensorId>& inputs = second.subgraph(0).inputs;
    std::vector<std::string> names;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        names.push_back(second.contains(inputs[index]) ? second.tensor(inputs[index]).name : "");
        if (const auto position = parseInteger(word);
            position ? std::cmp_equal(*position, index)
                     : name == names.back() || name == aliasOf(second, Side::Inputs, inputs[index])) {
            return index;
        }
    }
    fail("{} is not among the {} of the other model{}", script::shown(name),
         counted(std::ssize(inputs), "input"), script::suggestion(name, names));
}

ports::Wires readWires(EditCall& call, const Model& second) {
    const Model& first = call.before();
    const std::vector<TensorId>& inputs = second.subgraph(0).inputs;
    const bool isLikely = call.atEnd();
    ports::Wires wires = isLikely ? ports::likelyWires(first, second) : ports::Wires(inputs.size());
    if (isLikely && inputs.size() == 1 && first.subgraph(0).outputs.size() == 1) {
        wires = first.subgraph(0).outputs;
    }
    while (!call.atEnd()) {
        const TensorId output = call.tensor();
        if (first.subgraphOf(output) != 0 || !call.flag("to")) {
            fail("expected a tensor of sg:0, the word to, and an input of the other model");
        }
        if (std::exchange(wires[readInputOf(call, second)], output).valid()) {
            fail("that input is wired already");
        }
    }
    if (std::ranges::none_of(wires, &TensorId::valid)) {
        fail("neither names nor shapes tell what is to be wired; say it, as in: sg:0.outputs[0] to 0");
    }
    for (std::size_t index = 0; index < wires.size(); ++index) {
        if (const auto reason = wires[index].valid()
                                    ? ports::whyUnfit(first, wires[index], second, inputs[index])
                                    : std::nullopt) {
            fail("{} cannot feed input {} of the other model: {}", script::summarize(first, wires[index]),
                 index, *reason);
        }
    }
    return wires;
}

/// Makes the readers of `input` read `output`, and returns what stands between them. `results` are the
/// second model's outputs, whose producers stay.
std::string sew(EditCall& call, TensorId output, TensorId input, const std::vector<TensorId>& results) {
    const Model& model = call.model();
    TensorId source = output;
    const std::optional<Encoding> given = encodingOf(model, output);
    const std::optional<Encoding> taken = encodingOf(model, input);
    std::string seam = "directly";
    if (given && taken) {
        const OpId producer = model.producer(output);
        const bool isConverted = quantized::isConversion(model, producer);
        if (const auto before = isConverted ? encodingOf(model, model.op(producer).input(0)) : std::nullopt;
            before && ports::losesNothing(*before, *given)) {
            source = model.op(producer).input(0);
        }
        const Encoding from = encodingOf(model, source).value_or(*given);
        ports::Port port(call.editor(), Side::Inputs, input, call.namer());
        const auto convertsToResult = [&](const Use& use) {
            return quantized::isConversion(model, use.op) &&
                   std::ranges::count(results, model.op(use.op).output()) > 0;
        };
        const Encoding inner = ports::graphEncodingOf(model, Side::Inputs, input).value_or(*taken);
        if ((ports::losesNothing(from, *taken) || ports::losesNothing(inner, *taken)) &&
            std::ranges::none_of(model.consumers(input), convertsToResult)) {
            port.absorbConversion();
        }
        if (const Encoding read = port.encoding().value_or(*taken); read != from) {
            port.convertTo(from);
            seam = read.isQuantized() ? "through a QUANTIZE" : "through a DEQUANTIZE";
            if (read.isQuantized() && from.isQuantized() && !read.covers(from.range())) {
                seam += fmt::format(", which holds {} and clips the rest of {}", read.range().text(),
                                    from.range().text());
            }
        }
    }
    call.editor().replaceConsumers(input, source);
    removeIfUnused(call.editor(), input);
    return seam;
}

/// An input or an output that came from the second model.
struct Newcomer {
    Side side;
    TensorId id;
    TensorId original;
};

/// Left to themselves, the new outputs would inherit what was said about those whose places they take.
void describe(EditCall& call, const Model& second, const std::vector<Newcomer>& newcomers) {
    const Model& model = call.model();
    std::optional<meta::ModelMetadata> ours = meta::read(model);
    const std::optional<meta::ModelMetadata> theirs = meta::read(second);
    if (theirs && theirs->hasUnknownFields) {
        call.addNote(
            "the other model's TFLITE_METADATA has fields of a later version, which are left behind");
    }
    if (!ours && theirs) {
        ours = meta::ModelMetadata{.subgraphs = {{}}, .minimumParserVersion = theirs->minimumParserVersion};
    }
    if (!ours || ours->hasUnknownFields || ours->subgraphs.empty()) {
        return;
    }
    meta::SubgraphMetadata& graph = ours->subgraphs[0];
    for (const Side side : {Side::Inputs, Side::Outputs}) {
        const meta::End end = side == Side::Inputs ? meta::End::Inputs : meta::End::Outputs;
        const std::vector<TensorId>& old = boundaryOf(call.before(), 0, side);
        const std::vector<TensorId>& now = boundaryOf(model, 0, side);
        std::vector<std::optional<std::size_t>> from;
        for (const TensorId id : now) {
            const auto found = std::ranges::find(old, id);
            from.push_back(found == old.end() ? std::nullopt
                                              : std::optional<std::size_t>(found - old.begin()));
        }
        graph.rearrange(end, from);
        for (const Newcomer& each : newcomers) {
            const meta::TensorMetadata* said =
                theirs && each.side == side ? meta::find(*theirs, second, end, each.original) : nullptr;
            if (said == nullptr) {
                continue;
            }
            meta::TensorMetadata& entry =
                (side == Side::Inputs ? graph.inputs : graph.outputs)
                    .at(static_cast<std::size_t>(std::ranges::find(now, each.id) - now.begin()));
            entry = *said;
            for (const meta::AssociatedFile& file : std::exchange(entry.files, {})) {
                call.addNote(
                    fmt::format("the other model's file {} is left behind", script::shown(file.name)));
            }
        }
    }
    meta::store(call.editor(), *ours);
}

void joinModel(EditCall& call) {
    Editor& editor = call.editor();
    const Model& model = call.model();
    const bool keepsOutputs = call.flag("keep-outputs");
    const Model second = convertModel(loadModel(call.file(), {.progress = call.progress()}), model.format());
    if (second.subgraphCount() == 0 || model.subgraphCount() == 0) {
        fail("{} model has no graph", second.subgraphCount() == 0 ? "that" : "this");
    }
    const ports::Wires wires = readWires(call, second);
    if (haveNamesakeState(model, second)) {
        fail("both models have a variable or a table of the same name; first change its shared_name or "
             "table_id in one");
    }
    const Subgraph& graph = second.subgraph(0);
    GraphCopier copier(second, editor, false, call.namer());
    const std::vector<TensorId> inputs = copier.copy(graph.inputs, 0);
    for (const OpId id : second.operators(0)) {
        copier.copy(id, 0);
    }
    std::vector<TensorId> outputs = copier.copy(graph.outputs, 0);
    copier.copyCalledSubgraphs();

    std::vector<Newcomer> newcomers;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (!second.contains(graph.inputs[index])) {
            continue;
        }
        const std::string name = script::shown(second.tensor(graph.inputs[index]).name);
        if (!wires[index].valid()) {
            newcomers.push_back({Side::Inputs, inputs[index], graph.inputs[index]});
            call.addNote(fmt::format("{} stays an input", name));
            continue;
        }
        const std::string seam = sew(call, wires[index], inputs[index], outputs);
        std::ranges::replace(outputs, inputs[index], wires[index]);
        call.addNote(
            fmt::format("{} feeds {} {}", script::shown(model.tensor(wires[index]).name), name, seam));
    }
    for (const TensorId id : wires) {
        if (keepsOutputs || !model.isOutput(id) || std::ranges::count(outputs, id) > 0) {
            continue;
        }
        ports::storeRecord(editor, Side::Outputs, id, {});
        const Model listed = model;
        removeFromBoundary(editor, Side::Outputs, id);
        ports::followRecords(editor, listed);
        if (const OpId producer = model.producer(id); quantized::isConversion(model, producer) &&
                                                      model.consumers(id).empty() &&
                                                      model.op(producer).outputs.size() == 1) {
            removeWithLeftovers(editor, producer);
        }
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        if (model.contains(outputs[index])) {
            newcomers.push_back({Side::Outputs, outputs[index], graph.outputs[index]});
        }
    }
    for (const Newcomer& each : newcomers) {
        exposeCopy(editor, each.side, each.id, second, each.original);
    }
    describe(call, second, newcomers);
    if (second.info().signatures.size() > 1) {
        call.addNote("of the other model's signatures, only its first subgraph was joined");
    }
    call.keepShapes();
    call.setLabel("Join a model of " + counted(std::ssize(second.operators(0)), "operator"));
}

} // namespace

std::vector<EditCommand> joinCommands() {
    return {{"join", "\"FILE\" [TENSOR to INPUT...] [keep-outputs]", "Puts another model behind this one",
             joinModel}};
}

} // namespace circlet
