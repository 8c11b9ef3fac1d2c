#include "core/scene/groups.h"

#include "core/base/text.h"
#include "core/scene/names.h"
#include "core/scene/repeats.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace circlet::scene {
namespace {

constexpr int fewestInScope = 3;
constexpr int fewestLikeScopes = 3;
constexpr int fewestNestedRepeats = 4;
constexpr std::size_t longestTitle = 36;
/// A graph starts folded if it is large, or if it is middling and its repeats fold it into one screen.
constexpr int middlingGraph = 300;
constexpr int largeGraph = 1000;
constexpr int oneScreen = 16;

struct Branch {
    std::string title;
    int begin = 0;
    int end = 0;
    int repeats = 0;
    std::vector<Branch> children;
};
using Forest = std::vector<Branch>;

/// "layers" from "layers.3", "block" from "block_12".
std::string stemOf(std::string title) {
    title.erase(title.find_last_not_of("0123456789_./- ") + 1);
    return title.empty() ? "block" : title;
}

Branch repeatOf(Forest blocks, std::string_view noun) {
    const int count = static_cast<int>(blocks.size());
    return {fmt::format("{} × {}", count, noun), blocks.front().begin, blocks.back().end, count,
            std::move(blocks)};
}

/// Puts "layers.0", "layers.1", … under one "32 × layers".
Forest gatherLikeScopes(Forest scopes) {
    Forest gathered;
    for (auto first = scopes.begin(); first != scopes.end();) {
        const std::string stem = stemOf(first->title);
        auto end = first + 1;
        while (end != scopes.end() && end->title != end[-1].title && stemOf(end->title) == stem &&
               end->begin - end[-1].end < end->end - end->begin) {
            ++end;
        }
        if (end - first >= fewestLikeScopes) {
            gathered.push_back(repeatOf({std::move_iterator(first), std::move_iterator(end)}, stem));
        } else {
            std::move(first, end, std::back_inserter(gathered));
        }
        first = end;
    }
    return gathered;
}

class Grouper {
public:
    Grouper(const Model& model, int subgraph) : model_(model), subgraph_(subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            scopes_.push_back(scopesOf(model, id));
        }
    }

    Forest byNames() const { return scopesIn(0, size(), 0); }

    Forest byBlocks() const {
        const RepeatFinder finder(model_, subgraph_);
        Forest forest;
        int done = 0;
        const auto addScopesUpTo = [&](int end) {
            std::ranges::move(scopesIn(done, end, 0), std::back_inserter(forest));
        };
        for (const Repeat& repeat : finder.find(0, size(), 2)) {
            addScopesUpTo(repeat.begin);
            forest.push_back(blocksOf(repeat, finder));
            done = repeat.end();
        }
        addScopesUpTo(size());
        return forest;
    }

    int size() const { return static_cast<int>(scopes_.size()); }

private:
    std::string_view scopeAt(int index, std::size_t depth) const {
        return depth < scopes_[index].size() ? scopes_[index][depth] : std::string_view();
    }

    /// Converters leave some operators nameless; between two of one scope, they belong to it.
    int endOfScope(int first, int end, std::size_t depth) const {
        int last = first;
        for (int i = first + 1; i < end; ++i) {
            if (scopeAt(i, depth) == scopeAt(first, depth)) {
                last = i;
            } else if (!scopes_[i].empty()) {
                break;
            }
        }
        return last + 1;
    }

    Forest scopesIn(int begin, int end, std::size_t depth) const {
        Forest forest;
        for (int first = begin; first < end;) {
            const std::string_view scope = scopeAt(first, depth);
            const int next = scope.empty() ? first + 1 : endOfScope(first, end, depth);
            if (next - first >= fewestInScope) {
                Forest inner = scopesIn(first, next, depth + 1);
                // A scope that holds about everything only costs a click.
                const int whole = depth == 0 ? size() : end - begin;
                if (10 * (next - first) >= 9 * whole) {
                    std::ranges::move(inner, std::back_inserter(forest));
                } else {
                    forest.push_back(
                        {elided(printable(scope), longestTitle), first, next, 0, std::move(inner)});
                }
            }
            first = next;
        }
        return gatherLikeScopes(std::move(forest));
    }

    /// The innermost scope of a block's last operator is its own if it names a layer or a block.
    std::string nounFor(const Repeat& repeat) const {
        if (repeat.period == 1) {
            return operatorTitle(model_, model_.operators(subgraph_)[repeat.begin]);
        }
        const auto& scopes = scopes_[repeat.begin + repeat.period - 1];
        const std::string scope = scopes.empty() ? "" : elided(printable(scopes.back()), longestTitle);
        const std::string lower = lowercased(stemOf(scope));
        const bool telling =
            lower.ends_with("layer") || lower.ends_with("layers") || lower.ends_with("block");
        return telling ? stemOf(scope) : "block";
    }

    Branch blocksOf(const Repeat& repeat, const RepeatFinder& finder) const {
        const std::string noun = nounFor(repeat);
        const std::vector<Repeat> nested =
            finder.find(repeat.begin, repeat.begin + repeat.period, fewestNestedRepeats);
        Forest blocks;
        for (int i = 0; i < repeat.count; ++i) {
            const int begin = repeat.begin + i * repeat.period;
            blocks.push_back({fmt::format("{} {}", noun, i), begin, begin + repeat.period});
            for (Repeat inner : nested) {
                inner.begin += i * repeat.period;
                blocks.back().children.push_back(blocksOf(inner, finder));
            }
        }
        Branch all = repeatOf(std::move(blocks), noun);
        if (repeat.period == 1) {
            all.children.clear();
        }
        return all;
    }

    const Model& model_;
    int subgraph_;
    std::vector<std::vector<std::string_view>> scopes_;
};

int cardsWhenClosed(const Forest& forest, int operators) {
    for (const Branch& branch : forest) {
        operators -= branch.end - branch.begin - 1;
    }
    return operators;
}

bool isMostlyRepeats(const Forest& forest, int operators) {
    int repeated = 0;
    for (const Branch& branch : forest) {
        repeated += branch.repeats > 0 ? branch.end - branch.begin : 0;
    }
    return 2 * repeated > operators;
}

Forest bestForest(const Grouper& grouper) {
    Forest names = grouper.byNames();
    Forest blocks = grouper.byBlocks();
    const int withNames = cardsWhenClosed(names, grouper.size());
    const int withBlocks = cardsWhenClosed(blocks, grouper.size());
    // Names that hide the repetition in a few large scopes say less than the blocks do.
    const bool preferNames =
        withNames <= std::max(oneScreen, withBlocks) &&
        (isMostlyRepeats(names, grouper.size()) || !isMostlyRepeats(blocks, grouper.size()));
    Forest best = preferNames ? std::move(names) : std::move(blocks);
    const int cards = preferNames ? withNames : withBlocks;
    const bool pays = grouper.size() < largeGraph
                          ? cards <= oneScreen && isMostlyRepeats(best, grouper.size())
                          : cards <= grouper.size() / 4;
    return pays ? std::move(best) : Forest();
}

void flatten(const Forest& forest, int parent, Groups& groups) {
    std::map<std::string, int> namesakes;
    for (const Branch& branch : forest) {
        const int index = static_cast<int>(groups.all.size());
        std::string key = fmt::format("{}/{}#{}", parent < 0 ? "" : groups.all[parent].key, branch.title,
                                      namesakes[branch.title]++);
        groups.all.push_back(
            {std::move(key), branch.title, branch.begin, branch.end, parent, branch.repeats});
        std::fill(groups.innermost.begin() + branch.begin, groups.innermost.begin() + branch.end, index);
        flatten(branch.children, index, groups);
    }
}

} // namespace

Groups findGroups(const Model& model, int subgraph, Grouping grouping) {
    if (!model.hasSubgraph(subgraph)) {
        return {};
    }
    Groups groups{.innermost = std::vector<int>(model.operators(subgraph).size(), -1)};
    if (grouping == Grouping::None ||
        (grouping == Grouping::Automatic && groups.innermost.size() < middlingGraph)) {
        return groups;
    }
    const Grouper grouper(model, subgraph);
    if (grouping == Grouping::Automatic) {
        flatten(bestForest(grouper), -1, groups);
    } else {
        flatten(grouping == Grouping::Names ? grouper.byNames() : grouper.byBlocks(), -1, groups);
    }
    return groups;
}

} // namespace circlet::scene
