#include "core/partition/part_models.h"

#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/formats/json/manifest.h"
#include "core/model/unique_names.h"

#include <algorithm>
#include <filesystem>

namespace circlet {
namespace {

using formats::Wiring;

void addOnce(std::vector<TensorId>& list, TensorId id) {
    if (std::ranges::count(list, id) == 0) {
        list.push_back(id);
    }
}

/// Between them they have every input and output of the model, also one that no operator touches.
std::vector<GraphPart> graphsOf(const Partition& partition) {
    const Model& model = partition.model;
    const Subgraph& whole = model.subgraph(0);
    std::vector<GraphPart> graphs;
    for (const Partition::Part& part : partition.parts) {
        graphs.push_back(exactPartOf(model, part.operators));
    }
    if (graphs.size() == 1) {
        graphs[0].inputs = whole.inputs;
        graphs[0].outputs = whole.outputs;
    }
    for (const TensorId id : whole.inputs) {
        if (model.consumers(id).empty() || model.isOutput(id)) {
            addOnce(graphs[0].inputs, id);
        }
    }
    for (const TensorId id : whole.outputs) {
        if (!model.producer(id).valid()) {
            addOnce(graphs[0].outputs, id);
        }
    }
    return graphs;
}

std::string stemOf(const std::string& source) {
    // The names stand in an INI file too, as values and as headings.
    std::string stem = printable(std::filesystem::path(source).stem().string());
    std::ranges::replace_if(
        stem, [](char c) { return c == ']' || c == '\\'; }, '_');
    return stem;
}

PartModels membersOf(const Partition& partition, const Model& model, const std::vector<GraphPart>& graphs,
                     const std::string& source) {
    PartModels result;
    for (std::size_t index = 0; index < graphs.size(); ++index) {
        result.members.push_back({fmt::format("{}.{:05}_{}.{}", stemOf(source), index + 1,
                                              partition.backendOf(partition.parts[index]).name,
                                              lowercased(nameOf(model.format()))),
                                  extractPart(model, graphs[index])});
    }
    return result;
}

/// Names are the only links in ONE's files, and each takes one line there.
Model withDistinctEnds(const Model& model, const std::vector<GraphPart>& graphs,
                       std::vector<std::string>& notes) {
    Editor editor(model);
    UniqueNames unused(model);
    std::unordered_map<std::string, TensorId> owners;
    std::vector<TensorId> ends = model.subgraph(0).inputs;
    std::ranges::copy(model.subgraph(0).outputs, std::back_inserter(ends));
    for (const GraphPart& graph : graphs) {
        std::ranges::copy(graph.outputs, std::back_inserter(ends));
    }
    std::int64_t renamed = 0;
    for (const TensorId id : ends) {
        const std::string name = editor.model().tensor(id).name;
        if (name.empty() || name != printable(name) || owners.emplace(name, id).first->second != id) {
            editor.changeTensor(id, [&](Tensor& tensor) { tensor.name = unused.make(asFileWord(name)); });
            ++renamed;
        }
    }
    if (renamed > 0) {
        notes.push_back(
            counted(renamed, "tensor") +
            " got a new name, since ONE links the parts by names, which must be plain and unique.");
    }
    return editor.model();
}

struct Ends {
    std::string file;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
};

Ends endsOf(std::string file, const Model& model) {
    Ends ends{std::move(file)};
    for (const TensorId id : model.subgraph(0).inputs) {
        ends.inputs.push_back(model.tensor(id).name);
    }
    for (const TensorId id : model.subgraph(0).outputs) {
        ends.outputs.push_back(model.tensor(id).name);
    }
    return ends;
}

std::string connectionJson(const Ends& source, const std::vector<Ends>& parts) {
    JsonWriter json;
    const auto write = [&](const Ends& ends) {
        json.beginObject()
            .field("file", ends.file)
            .field("inputs", ends.inputs)
            .field("outputs", ends.outputs)
            .endObject();
    };
    json.beginObject().key("source");
    write(source);
    json.key("parts").beginArray();
    std::ranges::for_each(parts, write);
    return json.endArray().endObject().take();
}

std::string connectionIni(const Ends& source, const std::vector<Ends>& parts) {
    const auto numbered = [](char letter, const std::vector<std::string>& values) {
        std::string lines;
        for (std::size_t index = 0; index < values.size(); ++index) {
            lines += fmt::format("{}{}={}\n", letter, index + 1, values[index]);
        }
        return lines;
    };
    const auto section = [&](std::string_view heading, const Ends& ends) {
        return fmt::format("[{}]\nfile={}\n{}{}\n", heading, ends.file, numbered('i', ends.inputs),
                           numbered('o', ends.outputs));
    };
    std::vector<std::string> files;
    std::string sections;
    for (const Ends& part : parts) {
        files.push_back(part.file);
        sections += section(part.file, part);
    }
    return fmt::format("{}[models]\n{}\n{}", section("source", source), numbered('m', files), sections);
}

/// A manifest gives each input of the package to one model. So the first part that reads an input hands it on
/// to any others, as an output.
Wiring wire(const Model& model, std::vector<GraphPart>& graphs) {
    Wiring wiring;
    std::unordered_map<TensorId, Wiring::End> firstReaders;
    std::unordered_map<TensorId, Wiring::End> givers;
    const auto giverOf = [&](TensorId id) {
        if (!givers.contains(id)) {
            const std::size_t part = firstReaders.at(id).model;
            givers[id] = {part, graphs[part].outputs.size()};
            graphs[part].outputs.push_back(id);
        }
        return givers[id];
    };
    for (std::size_t part = 0; part < graphs.size(); ++part) {
        for (std::size_t position = 0; const TensorId id : graphs[part].inputs) {
            const Wiring::End end{part, position++};
            if (!model.isInput(id) || !firstReaders.emplace(id, end).second) {
                wiring.connections[giverOf(id)].push_back(end);
            }
        }
        for (std::size_t position = 0; const TensorId id : graphs[part].outputs) {
            givers.emplace(id, Wiring::End{part, position++});
        }
    }
    for (const TensorId id : model.subgraph(0).inputs) {
        wiring.inputs.push_back(firstReaders.at(id));
    }
    std::ranges::transform(model.subgraph(0).outputs, std::back_inserter(wiring.outputs), giverOf);
    return wiring;
}

} // namespace

PartModels partsForOne(const Partition& partition, const std::string& source) {
    const std::vector<GraphPart> graphs = graphsOf(partition);
    std::vector<std::string> notes;
    const Model model = withDistinctEnds(partition.model, graphs, notes);
    PartModels result = membersOf(partition, model, graphs, source);
    std::vector<Ends> parts;
    for (const PartModels::Member& member : result.members) {
        parts.push_back(endsOf(member.file, member.model));
    }
    const Ends whole = endsOf(printable(source), model);
    result.connections = {formats::textFile(stemOf(source) + ".conn.ini", connectionIni(whole, parts)),
                          formats::textFile(stemOf(source) + ".conn.json", connectionJson(whole, parts))};
    result.notes = std::move(notes);
    return result;
}

PartModels partsForPackage(const Partition& partition, const std::string& source) {
    std::vector<GraphPart> graphs = graphsOf(partition);
    const Wiring wiring = wire(partition.model, graphs);
    PartModels result = membersOf(partition, partition.model, graphs, source);
    std::vector<std::string> files;
    for (const PartModels::Member& member : result.members) {
        files.push_back(member.file);
    }
    result.connections = {formats::textFile(std::string(formats::manifestPath),
                                            formats::newManifest(files, partition.model.format(), wiring))};
    return result;
}

} // namespace circlet
