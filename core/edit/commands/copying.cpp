#include "core/base/text.h"
#include "core/edit/boundary.h"
#include "core/edit/call.h"
#include "core/edit/extract.h"
#include "core/edit/graph_copier.h"
#include "core/edit/script/address.h"
#include "core/edit/tidy.h"
#include "core/formats/model_file.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

void duplicateOperators(EditCall& call) {
    const Model& old = call.before();
    const GraphPart part = exactPartOf(old, call.operators());
    GraphCopier copier(old, call.editor(), true, call.namer());
    for (const TensorId input : part.inputs) {
        copier.bind(input, input);
    }
    for (const OpId id : part.operators) {
        call.addCreated(Object::of(copier.copy(id, part.subgraph, old.next(part.operators.back()))));
    }
    call.scales().baseline = call.model();
    call.setLabel("Duplicate " + script::summarize(old, part.operators));
}

void pasteModel(EditCall& call) {
    const Model source =
        convertModel(loadModel(call.file(), {.progress = call.progress()}), call.model().format());
    if (source.subgraphCount() == 0) {
        fail("that model has no graph");
    }
    const Subgraph& graph = source.subgraph(0);
    GraphCopier copier(source, call.editor(), false, call.namer());
    int subgraph = 0;
    std::vector<TensorId> given;
    while (!call.atEnd()) {
        for (const script::Subject& subject : call.address().subjects) {
            if (subject.object.kind != Object::Kind::Subgraph) {
                if (given.size() == graph.inputs.size()) {
                    fail("the pasted graph has only {}", counted(std::ssize(graph.inputs), "input"));
                }
                given.push_back(script::tensorOf(call.before(), subject));
            }
            subgraph = subgraphOf(call.before(), subject.object);
        }
    }
    const std::vector<TensorId> inputs = copier.copy(graph.inputs, subgraph);
    for (const OpId id : source.operators(0)) {
        call.addCreated(Object::of(copier.copy(id, subgraph)));
    }
    std::vector<TensorId> outputs = copier.copy(graph.outputs, subgraph);
    copier.copyCalledSubgraphs();
    // The part is joined only now, so that what it expects can be held against what it gets.
    call.scales().baseline = call.model();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (i >= given.size()) {
            exposeCopy(call.editor(), Side::Inputs, inputs[i], source, graph.inputs[i]);
        } else if (inputs[i].valid()) {
            call.editor().replaceConsumers(inputs[i], given[i]);
            std::ranges::replace(outputs, inputs[i], given[i]);
            removeIfUnused(call.editor(), inputs[i]);
        }
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        exposeCopy(call.editor(), Side::Outputs, outputs[i], source, graph.outputs[i]);
    }
    call.setLabel("Paste " + counted(std::ssize(source.operators(0)), "operator"));
}

/// Leaves one empty subgraph and the empty buffer.
void clearModel(Editor& editor) {
    const Model old = editor.model();
    editor.setInfo(
        {.format = old.format(), .version = old.info().version, .description = old.info().description});
    for (int subgraph = 0; subgraph < old.subgraphCount(); ++subgraph) {
        clearSubgraph(editor, subgraph);
    }
    while (editor.model().subgraphCount() > 1) {
        editor.removeSubgraph(editor.model().subgraphCount() - 1);
    }
    for (const BufferId id : old.buffers()) {
        removeIfUnused(editor, id);
    }
    for (const CodeId id : old.codes()) {
        removeIfUnused(editor, id);
    }
}

GraphPart readPart(EditCall& call) {
    if (call.atReference()) {
        return partOf(call.before(), call.operators());
    }
    std::vector<TensorId> from;
    std::vector<TensorId> to;
    do {
        const std::string word = lowercased(call.word("operators, or from and to with tensors"));
        if (word != "from" && word != "to") {
            fail("expected operators, from or to, not {}", script::shown(word));
        }
        (word == "from" ? from : to) = call.tensors();
    } while (!call.atEnd());
    GraphPart part = partBetween(call.before(), from, to);
    if (!from.empty() && part.inputs.size() > from.size()) {
        call.addNote(fmt::format("the part also needs {}, which is among its inputs too",
                                 script::summarize(call.before(), part.inputs[from.size()])));
    }
    return part;
}

void extractGraph(EditCall& call) {
    const bool strips = call.flag("strip-weights");
    const GraphPart part = readPart(call);
    clearModel(call.editor());
    copyPart(call.before(), part, call.editor(), 0);
    if (strips) {
        stripWeights(call.editor(), Stripping::ToInputs);
    }
    call.keepShapes();
    call.setLabel("Extract " + script::summarize(call.before(), part.operators));
}

} // namespace

std::vector<EditCommand> copyingCommands() {
    return {{"duplicate", "OPERATORS", "Copies operators with their constants", duplicateOperators},
            {"paste", "\"FILE\" [sg:N] [TENSOR...]", "Adds the graph of another model", pasteModel},
            {"extract", "OPERATORS | [from TENSORS] [to TENSORS] [strip-weights]",
             "Leaves only a part of the graph", extractGraph}};
}

} // namespace circlet
