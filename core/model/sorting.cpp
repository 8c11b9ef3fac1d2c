// A topological sort by depth-first search, without recursion.
#include "core/model/editor.h"

namespace circlet {

bool Editor::sortOperators(int subgraph) {
    enum class Mark : std::uint8_t { New, Open, Placed };
    std::vector<Mark> marks(model_.operatorSlots(), Mark::New);
    const IdList<OpId> stored = model_.operators(subgraph);
    std::vector<OpId> sorted;
    std::vector<Use> path;
    for (const OpId root : stored) {
        if (marks[root.slot()] == Mark::New) {
            path.push_back({root, 0});
        }
        while (!path.empty()) {
            const Use at = path.back();
            ++path.back().slot;
            marks[at.op.slot()] = Mark::Open;
            if (at.slot >= std::ssize(model_.op(at.op).inputs)) {
                marks[at.op.slot()] = Mark::Placed;
                sorted.push_back(at.op);
                path.pop_back();
            } else if (const OpId source = model_.producer(model_.op(at.op).inputs[at.slot]);
                       source.valid()) {
                if (marks[source.slot()] == Mark::Open) {
                    return false;
                }
                if (marks[source.slot()] == Mark::New) {
                    path.push_back({source, 0});
                }
            }
        }
    }
    OpId cursor = stored.empty() ? OpId() : stored.front();
    for (const OpId id : sorted) {
        if (id == cursor) {
            cursor = model_.next(cursor);
        } else {
            moveOperator(id, cursor);
        }
    }
    return true;
}

} // namespace circlet
