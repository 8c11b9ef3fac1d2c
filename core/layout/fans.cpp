#include "core/base/disjoint_sets.h"
#include "core/layout/task.h"

#include <algorithm>

namespace circlet::layout {
namespace {

struct Branch {
    Task task;
    /// The numbers that its nodes and links have in the whole task.
    std::vector<int> nodes;
    std::vector<int> links;
    double side = 0;
    Placement placement;
};

/// `sides` tells how far right each in-port of the whole task lies.
Branch branchOf(const Task& whole, std::span<const int> boxes, std::span<const int> links,
                const std::vector<int>& sides) {
    Branch branch{.nodes = {boxes.begin(), boxes.end()}, .links = {links.begin(), links.end()}};
    for (const int link : links) {
        branch.nodes.push_back(whole.links[link].from);
        branch.nodes.push_back(whole.links[link].to);
    }
    std::ranges::sort(branch.nodes);
    branch.nodes.erase(std::unique(branch.nodes.begin(), branch.nodes.end()), branch.nodes.end());

    Task& task = branch.task;
    for (const int node : branch.nodes) {
        if (node < whole.inPorts) {
            task.portOrder.push_back(task.inPorts++);
            branch.side += sides[node];
        } else if (whole.isBox(node)) {
            if (std::ranges::binary_search(whole.orderedNodes, node)) {
                task.orderedNodes.push_back(task.firstOutPort());
            }
            task.widths.push_back(whole.widthOf(node));
            task.ranks.push_back(whole.ranks[node - whole.inPorts]);
        } else {
            ++task.outPorts;
        }
    }
    branch.side /= std::max(1, task.inPorts);
    std::ranges::sort(task.portOrder, {}, [&](int port) { return sides[branch.nodes[port]]; });
    const auto local = [&](int node) {
        return static_cast<int>(std::ranges::lower_bound(branch.nodes, node) - branch.nodes.begin());
    };
    for (const int link : links) {
        task.links.push_back({local(whole.links[link].from), local(whole.links[link].to)});
    }
    return branch;
}

bool onlyPasses(const Task& task, const Task::Link& link) {
    return !task.isBox(link.from) && !task.isBox(link.to);
}

std::vector<Branch> branchesOf(const Task& task, const std::vector<int>& sides) {
    DisjointSets parts(task.nodeCount());
    for (const Task::Link& link : task.links) {
        if (task.isBox(link.from) && task.isBox(link.to)) {
            parts.unite(link.from, link.to);
        }
    }
    const Buckets boxes(task.nodeCount(), task.nodeCount(),
                        [&](int node) { return task.isBox(node) ? parts.find(node) : -1; });
    const Buckets links(task.nodeCount(), countOf(task.links), [&](int i) {
        const Task::Link& link = task.links[i];
        return onlyPasses(task, link) ? -1 : parts.find(task.isBox(link.from) ? link.from : link.to);
    });
    std::vector<Branch> branches;
    for (int part = 0; part < boxes.count(); ++part) {
        if (!boxes[part].empty()) {
            branches.push_back(branchOf(task, boxes[part], links[part], sides));
        }
    }
    std::ranges::stable_sort(branches, {}, &Branch::side);
    return branches;
}

/// Returns where the branches may start.
int placePassingLinks(const Task& task, const std::vector<int>& sides, Placement& whole) {
    std::vector<int> passing;
    for (int link = 0; link < countOf(task.links); ++link) {
        if (onlyPasses(task, task.links[link])) {
            passing.push_back(link);
        }
    }
    std::ranges::stable_sort(passing, {}, [&](int link) { return sides[task.links[link].from]; });
    int x = 0;
    for (const int link : passing) {
        whole.lanes[link].assign(whole.rowCount, x);
        whole.xs[task.links[link].to] = x;
        x += boxGap;
    }
    return x;
}

void copyInto(Placement& whole, const Branch& branch) {
    const Placement& part = branch.placement;
    for (int node = branch.task.inPorts; node < branch.task.nodeCount(); ++node) {
        whole.xs[branch.nodes[node]] = part.xs[node];
        whole.rows[branch.nodes[node]] = branch.task.isBox(node) ? part.rows[node] : whole.rowCount;
    }
    for (int link = 0; link < countOf(branch.links); ++link) {
        std::vector<int>& lane = whole.lanes[branch.links[link]];
        lane = part.lanes[link];
        if (const Task::Link ends = branch.task.links[link]; !branch.task.isBox(ends.to)) {
            lane.resize(whole.rowCount - part.rows[ends.from] - 1,
                        lane.empty() ? part.xs[ends.from] : lane.back());
        }
    }
}

} // namespace

Placement placeAsFan(const Task& task, const std::function<Placement(const Task&)>& placeBranch) {
    std::vector<int> sides(task.inPorts);
    for (int i = 0; i < countOf(task.portOrder); ++i) {
        sides[task.portOrder[i]] = i;
    }
    std::vector<Branch> branches = branchesOf(task, sides);
    Placement whole;
    for (Branch& branch : branches) {
        branch.placement = placeBranch(branch.task);
        whole.rowCount = std::max(whole.rowCount, branch.placement.rowCount);
    }
    whole.rows.resize(task.inPorts, -1);
    whole.rows.resize(task.nodeCount(), whole.rowCount);
    whole.xs.resize(task.nodeCount());
    whole.lanes.resize(task.links.size());
    int left = placePassingLinks(task, sides, whole);
    for (Branch& branch : branches) {
        const Placement::Span span = branch.placement.spanFor(branch.task);
        branch.placement.shift(left - span.left);
        left += span.right - span.left + boxGap;
        copyInto(whole, branch);
    }
    std::fill_n(whole.xs.begin(), task.inPorts, left / 2);
    return whole;
}

} // namespace circlet::layout
