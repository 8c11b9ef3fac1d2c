// ONE's operator table has no subgraph numbers. An entry belongs to the first subgraph that is long enough
// to have an operator of that index.
#include "core/formats/metadata/origins.h"

namespace circlet::formats {
namespace {

/// An operator that was pasted from another model may bring an id that means something else here.
std::uint32_t sourceIdFor(const Origin& origin, std::uint32_t id, SourceTable& sources) {
    const auto known = sources.find(id);
    if (known == sources.end() ? origin.node.empty() : known->second == origin.node) {
        return id;
    }
    for (const auto& [other, name] : sources) {
        if (name == origin.node) {
            return other;
        }
    }
    while (sources.contains(id)) {
        ++id;
    }
    sources[id] = origin.node;
    return id;
}

} // namespace

OriginsByPosition decodeOrigins(const Model& model, const std::vector<std::size_t>& operatorCounts) {
    OriginsByPosition found = readIfSound(model, provenanceName, readProvenance);
    SourceTable sources = readIfSound(model, sourceTableName, readSourceTable);
    std::map<std::uint32_t, Shared<Origin>> origins;
    std::size_t subgraph = 0;
    for (const auto& [index, ids] : readIfSound(model, opTableName, readWordTable)) {
        while (subgraph < operatorCounts.size() && index >= operatorCounts[subgraph]) {
            ++subgraph;
        }
        for (const std::uint32_t id : ids) {
            Shared<Origin>& origin = origins[id];
            if (!origin) {
                origin = Origin{.node = sources[id], .oneSourceId = id};
            }
            found[{static_cast<int>(subgraph), index}].push_back(origin);
        }
    }
    return found;
}

OriginsByPosition loweredOrigins(const Model& model) {
    OriginsByPosition found;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        const auto operators = model.operators(subgraph);
        for (std::size_t index = 0; index < operators.size(); ++index) {
            for (const Shared<Origin>& origin : model.op(operators[index]).origins) {
                if (origin && !origin->oneSourceId) {
                    found[{subgraph, index}].push_back(origin);
                }
            }
        }
    }
    return found;
}

WordTable operatorTable(const Model& model, SourceTable& sources) {
    WordTable table;
    std::uint32_t index = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const auto operators = model.operators(subgraph); index < operators.size(); ++index) {
            for (const Shared<Origin>& origin : model.op(operators[index]).origins) {
                if (const auto id = origin ? origin->oneSourceId : std::nullopt) {
                    table[index].push_back(sourceIdFor(*origin, *id, sources));
                }
            }
        }
    }
    return table;
}

} // namespace circlet::formats
