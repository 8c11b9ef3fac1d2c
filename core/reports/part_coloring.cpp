#include "core/reports/part_coloring.h"

#include "core/base/text.h"

namespace circlet {

scene::Hue hueOfBackend(std::size_t backend) {
    static constexpr std::array devices{"class.taken", "class.int8", "class.hybrid", "class.uint8",
                                        "class.int16"};
    return scene::Hue::named(backend == 0 ? "class.float" : devices[(backend - 1) % devices.size()]);
}

scene::Coloring coloringOf(const Partition& partition) {
    const Model& model = partition.model;
    const Assignment& assignment = partition.assignment;
    scene::Coloring coloring{.title = counted(std::ssize(partition.parts), "part")};
    for (std::size_t backend = 0; backend < assignment.backends.size(); ++backend) {
        const auto count = std::ranges::count(assignment.choices, backend, &Assignment::Choice::backend);
        coloring.classes.push_back({assignment.backends[backend].name, hueOfBackend(backend),
                                    backend == 0 && 2 * count < std::ssize(assignment.choices)});
    }
    std::unordered_map<OpId, std::uint64_t> leaving;
    for (const Partition::Crossing& crossing : partition.crossings) {
        leaving[model.producer(crossing.tensor)] += static_cast<std::uint64_t>(crossing.bytes);
    }
    for (std::size_t index = 0; index < partition.parts.size(); ++index) {
        const auto kind = static_cast<int>(partition.parts[index].backend);
        for (const OpId id : partition.parts[index].operators) {
            coloring.marks[id] = {
                .kind = kind,
                .badge = fmt::format("#{}{}", index + 1,
                                     leaving.contains(id) ? " → " + formatBytes(leaving[id]) : "")};
        }
        // A called subgraph goes with its caller.
        for (std::vector<OpId> pending = partition.parts[index].operators; !pending.empty();) {
            const std::vector<std::int64_t> callees = calledSubgraphs(model.op(pending.back()));
            pending.pop_back();
            for (const std::int64_t callee : callees) {
                for (const OpId id : model.operators(static_cast<int>(callee))) {
                    if (coloring.marks.emplace(id, scene::Coloring::Mark{.kind = kind}).second) {
                        pending.push_back(id);
                    }
                }
            }
        }
    }
    return coloring;
}

} // namespace circlet
