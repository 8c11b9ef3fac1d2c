// A short sequence of operators that occurs once in a block recurs at the distance of the block's length.
// Each such distance is tried as a period, by extending the match both ways.
#include "core/scene/repeats.h"

#include <queue>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_map>

namespace circlet::scene {
namespace {

constexpr std::array gramLengths{3, 16};
constexpr int fewestCovered = 8;
/// Pairs and triples of one or two operators are chance.
constexpr int fewestTinyBlocks = 6;
/// Comparisons for each operator, which bounds the time on a graph that is nearly periodic in many ways.
constexpr std::int64_t effort = 200;

bool isWorthFolding(const Repeat& repeat, int leastCount) {
    return repeat.count >= (repeat.period <= 2 ? fewestTinyBlocks : leastCount) &&
           repeat.period * repeat.count >= fewestCovered;
}

} // namespace

RepeatFinder::RepeatFinder(const Model& model, int subgraph) {
    const auto ops = model.operators(subgraph);
    std::vector<int> lastReader(model.tensorSlots(), -1);
    live_.resize(ops.size() + 1);
    for (const OpId id : ops) {
        const Operator& op = model.op(id);
        const int index = static_cast<int>(kinds_.size());
        kinds_.push_back(std::hash<std::string_view>()(model.customCode(op)) * 31 +
                         static_cast<std::uint64_t>(model.opcode(op)) * 1009 + op.inputs.size());
        std::vector<int>& sources = sources_.emplace_back();
        for (const TensorId input : op.inputs) {
            const OpId producer = model.producer(input);
            const int source = producer.valid() ? static_cast<int>(model.indexOf(producer)) : -1;
            sources.push_back(source);
            if (source >= 0 && source < index) {
                ++live_[std::max(source, lastReader[input.slot()]) + 1];
                --live_[index + 1];
                lastReader[input.slot()] = index;
            }
        }
    }
    std::partial_sum(live_.begin(), live_.end(), live_.begin());
}

void RepeatFinder::addRuns(std::vector<Run>& runs, int begin, int end, int gramLength) const {
    std::unordered_map<std::uint64_t, int> lastSeen;
    std::unordered_map<int, int> triedUpTo;
    std::int64_t budget = effort * (end - begin);
    for (int i = begin; i + gramLength <= end && budget > 0; ++i) {
        std::uint64_t gram = 0;
        for (int j = i; j < i + gramLength; ++j) {
            gram = gram * 0x9e3779b97f4a7c15U + kinds_[j];
        }
        const int period = i - std::exchange(lastSeen.try_emplace(gram, i).first->second, i);
        if (period == 0 || i < triedUpTo[period]) {
            continue;
        }
        int first = i;
        int last = i;
        while (first - period > begin && kinds_[first - 1] == kinds_[first - 1 - period]) {
            --first;
        }
        while (last < end && kinds_[last] == kinds_[last - period]) {
            ++last;
        }
        triedUpTo[period] = last;
        budget -= last - first;
        if (last - first >= period && last - first + period >= fewestCovered) {
            runs.push_back({first - period, last, period});
        }
    }
}

/// Two stages of seven blocks are better seen as blocks than as two stages.
bool RepeatFinder::hidesShorterPeriod(const Run& run) const {
    std::vector<Run> inner;
    for (const int gramLength : gramLengths) {
        addRuns(inner, run.begin, run.begin + 2 * run.period, gramLength);
    }
    return std::ranges::any_of(inner, [&](const Run& each) {
        const int length = each.end - each.begin;
        return each.period > 2 && each.period < run.period && length >= 3 * each.period &&
               length > run.period - each.period;
    });
}

/// Blocks should meet where the fewest tensors pass, even at the price of one repetition.
Repeat RepeatFinder::bestPhase(const Run& run) const {
    Repeat best{run.begin, run.period, (run.end - run.begin) / run.period};
    for (int begin = run.begin + 1; begin < run.begin + run.period; ++begin) {
        const int count = (run.end - begin) / run.period;
        if (count >= 2 && live_[begin + run.period] < live_[best.begin + run.period]) {
            best = {begin, run.period, count};
        }
    }
    return best;
}

bool RepeatFinder::wiredAlike(int first, int second, int period) const {
    const auto within = [period](int source, int block) {
        return source >= block && source < block + period ? source - block : -1;
    };
    for (int i = 0; i < period; ++i) {
        if (!std::ranges::equal(sources_[first + i], sources_[second + i],
                                [&](int a, int b) { return within(a, first) == within(b, second); })) {
            return false;
        }
    }
    return true;
}

std::vector<Repeat> RepeatFinder::splitByWiring(const Repeat& repeat) const {
    std::vector<Repeat> parts;
    for (int block = repeat.begin; block < repeat.end(); block += repeat.period) {
        if (parts.empty() || !wiredAlike(parts.back().begin, block, repeat.period)) {
            parts.push_back({block, repeat.period, 0});
        }
        ++parts.back().count;
    }
    return parts;
}

std::vector<Repeat> RepeatFinder::find(int begin, int end, int leastCount) const {
    std::vector<Run> runs;
    for (const int gramLength : gramLengths) {
        addRuns(runs, begin, end, gramLength);
    }
    const auto worse = [](const Run& a, const Run& b) {
        return std::tuple(a.end - a.begin, b.period, b.begin) <
               std::tuple(b.end - b.begin, a.period, a.begin);
    };
    std::priority_queue<Run, std::vector<Run>, decltype(worse)> queue(worse, std::move(runs));
    std::map<int, Repeat> takenByEnd;
    while (!queue.empty()) {
        const Run run = queue.top();
        queue.pop();
        if (run.end - run.begin < 2 * run.period) {
            continue;
        }
        if (const auto taken = takenByEnd.upper_bound(run.begin);
            taken != takenByEnd.end() && taken->second.begin < run.end) {
            queue.push({run.begin, taken->second.begin, run.period});
            queue.push({taken->first, run.end, run.period});
            continue;
        }
        if (hidesShorterPeriod(run)) {
            continue;
        }
        for (const Repeat& repeat : splitByWiring(bestPhase(run))) {
            if (isWorthFolding(repeat, leastCount)) {
                takenByEnd[repeat.end()] = repeat;
            }
        }
    }
    std::vector<Repeat> repeats;
    repeats.reserve(takenByEnd.size());
    for (const auto& entry : takenByEnd) {
        repeats.push_back(entry.second);
    }
    return repeats;
}

} // namespace circlet::scene
