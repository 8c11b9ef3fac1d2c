#include "core/layout/task.h"

#include "core/base/error.h"

#include <algorithm>
#include <limits>

namespace circlet::layout {
namespace {

void appendList(Message& message, const std::vector<int>& list) {
    message.push_back(countOf(list));
    message.insert(message.end(), list.begin(), list.end());
}

void requireSound(bool condition) {
    if (!condition) {
        fail("a malformed message passed to or from the layout worker");
    }
}

class MessageReader {
public:
    explicit MessageReader(const Message& message) : rest_(message) {}

    int number() { return take(1).front(); }
    std::vector<int> list() {
        const auto words = take(number());
        return {words.begin(), words.end()};
    }

private:
    std::span<const std::int32_t> take(int count) {
        requireSound(count >= 0 && count <= countOf(rest_));
        const auto words = rest_.first(count);
        rest_ = rest_.subspan(count);
        return words;
    }

    std::span<const std::int32_t> rest_;
};

template <class Change>
void changePositions(Placement& placement, Change change) {
    std::ranges::transform(placement.xs, placement.xs.begin(), change);
    for (std::vector<int>& lane : placement.lanes) {
        std::ranges::transform(lane, lane.begin(), change);
    }
}

} // namespace

std::vector<int> Task::nodeRanks() const {
    std::vector<int> all(inPorts, -1);
    all.insert(all.end(), ranks.begin(), ranks.end());
    all.resize(nodeCount(), ranks.empty() ? 0 : std::ranges::max(ranks) + 1);
    return all;
}

Placement::Span Placement::spanFor(const Task& task) const {
    Span span{std::numeric_limits<int>::max(), std::numeric_limits<int>::min()};
    const auto cover = [&](int x, int width) {
        span = {std::min(span.left, x - width / 2), std::max(span.right, x + width / 2)};
    };
    for (int node = task.inPorts; node < task.firstOutPort(); ++node) {
        cover(xs[node], task.widthOf(node));
    }
    for (const std::vector<int>& lane : lanes) {
        for (const int x : lane) {
            cover(x, 0);
        }
    }
    return span.left <= span.right ? span : Span{};
}

void Placement::mirror() {
    changePositions(*this, [](int x) { return -x; });
}

void Placement::shift(int distance) {
    changePositions(*this, [distance](int x) { return x + distance; });
}

Message encode(const Task& task) {
    Message message{task.inPorts, task.outPorts};
    appendList(message, task.widths);
    appendList(message, task.ranks);
    appendList(message, task.portOrder);
    appendList(message, task.orderedNodes);
    message.push_back(countOf(task.links));
    for (const Task::Link& link : task.links) {
        message.push_back(link.from);
        message.push_back(link.to);
    }
    return message;
}

Task decodeTask(const Message& message) {
    MessageReader reader(message);
    Task task;
    task.inPorts = reader.number();
    task.outPorts = reader.number();
    task.widths = reader.list();
    task.ranks = reader.list();
    task.portOrder = reader.list();
    task.orderedNodes = reader.list();
    // Each port has a link, so the message bounds their number.
    requireSound(std::min(task.inPorts, task.outPorts) >= 0 &&
                 std::max(task.inPorts, task.outPorts) <= countOf(message));
    requireSound(task.ranks.size() == task.widths.size());
    for (const int port : task.portOrder) {
        requireSound(port >= 0 && port < task.inPorts);
    }
    for (const int node : task.orderedNodes) {
        requireSound(task.isBox(node));
    }
    for (int left = reader.number(); left > 0; --left) {
        const Task::Link link{reader.number(), reader.number()};
        requireSound(std::min(link.from, link.to) >= 0 && std::max(link.from, link.to) < task.nodeCount());
        task.links.push_back(link);
    }
    return task;
}

Message encode(const Placement& placement) {
    Message message{placement.rowCount};
    appendList(message, placement.rows);
    appendList(message, placement.xs);
    for (const std::vector<int>& lane : placement.lanes) {
        appendList(message, lane);
    }
    return message;
}

Placement decodePlacement(const Message& message, const Task& task) {
    MessageReader reader(message);
    Placement placement;
    placement.rowCount = reader.number();
    placement.rows = reader.list();
    placement.xs = reader.list();
    requireSound(placement.rowCount >= 0 && placement.rowCount <= task.boxCount());
    requireSound(countOf(placement.rows) == task.nodeCount() && countOf(placement.xs) == task.nodeCount());
    for (int node = 0; node < task.nodeCount(); ++node) {
        const int row = placement.rows[node];
        requireSound(task.isBox(node) ? row >= 0 && row < placement.rowCount
                                      : row == (node < task.inPorts ? -1 : placement.rowCount));
    }
    for (const Task::Link& link : task.links) {
        placement.lanes.push_back(reader.list());
        requireSound(countOf(placement.lanes.back()) ==
                     placement.rows[link.to] - placement.rows[link.from] - 1);
    }
    return placement;
}

} // namespace circlet::layout
