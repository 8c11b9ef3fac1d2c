// Groups come from names (scopes.h), completed along the edges (gathering.h), or from repeats of structure
// (repeats.h), within and between which names are used again. Each level costs time linear in its operators.
#include "core/scene/groups.h"

#include "core/base/text.h"
#include "core/scene/forest.h"
#include "core/scene/gathering.h"
#include "core/scene/group_finder.h"
#include "core/scene/name_blocks.h"
#include "core/scene/names.h"
#include "core/scene/repeats.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_set>

namespace circlet::scene {
namespace {

constexpr int fewestInScope = 3;
constexpr int fewestInInnerScope = 4;
constexpr int fewestLikeScopes = 3;
constexpr int fewestNestedRepeats = 4;
constexpr std::size_t longestTitle = 36;
/// A graph starts folded if it is large, or if it is middling and its repeats fold it into one screen.
constexpr int middlingGraph = 300;
constexpr int largeGraph = 1000;
constexpr int oneScreen = 16;

std::string nounOf(std::string_view title) {
    return std::string(stemOf(title).empty() ? "block" : stemOf(title));
}

bool isAboutAll(int part, int whole) {
    return 10 * part >= 9 * whole;
}

/// "block2b–2g", "cell_5–8".
std::string rangeOf(const std::string& first, const std::string& last) {
    const std::size_t number = std::min(last.find_first_of("0123456789"), last.size());
    return first + "–" + last.substr(first.compare(0, number, last, 0, number) == 0 ? number : 0);
}

Branch runOf(Forest blocks, std::string_view noun, bool areNamed) {
    const int count = layout::countOf(blocks);
    Branch run{fmt::format("{} × {}", count, noun), blocks.front().begin, blocks.back().end, count};
    run.range = areNamed ? rangeOf(blocks.front().title, blocks.back().title) : "";
    run.children = std::move(blocks);
    return run;
}

/// A count says most, but runs that differ by a letter or share their noun need their blocks' names.
void tellRunsApart(Forest& forest) {
    const auto nounOfRun = [](const Branch& run) { return nounOf(run.children.front().title); };
    std::map<std::string, int> runs;
    for (const Branch& branch : forest) {
        if (!branch.range.empty()) {
            ++runs[nounOfRun(branch)];
        }
    }
    for (Branch& branch : forest) {
        if (!branch.range.empty() && (runs[nounOfRun(branch)] > 1 ||
                                      std::islower(static_cast<unsigned char>(branch.range.back())) != 0)) {
            branch.title = branch.range;
        }
    }
}

/// Puts "layers.0", "layers.1", … under one "32 × layers".
Forest gatherLikeScopes(Forest scopes) {
    Forest gathered;
    for (auto first = scopes.begin(); first != scopes.end();) {
        const std::string noun = nounOf(first->title);
        auto end = first + 1;
        while (end != scopes.end() && end->title != end[-1].title && nounOf(end->title) == noun &&
               end->begin - end[-1].end < end->size()) {
            ++end;
        }
        if (end - first >= fewestLikeScopes) {
            gathered.push_back(runOf({std::move_iterator(first), std::move_iterator(end)}, noun, true));
        } else {
            std::move(first, end, std::back_inserter(gathered));
        }
        first = end;
    }
    tellRunsApart(gathered);
    return gathered;
}

/// How far the outermost groups fold a graph.
class Summary {
public:
    explicit Summary(int operators) : operators_(operators), cards_(operators) {}

    void add(int size, int repeats) {
        cards_ -= size - 1;
        repeated_ += repeats > 0 ? size : 0;
    }
    int cardsWhenClosed() const { return cards_; }
    bool isMostlyRepeats() const { return 2 * repeated_ > operators_; }
    bool isOneScreenOfRepeats() const { return cards_ <= oneScreen && isMostlyRepeats(); }

private:
    int operators_;
    int cards_;
    int repeated_ = 0;
};

struct Folding {
    Forest forest;
    Arrangement arrangement;

    Summary summary() const {
        Summary summary(layout::countOf(arrangement.order));
        for (const Branch& branch : forest) {
            summary.add(branch.size(), branch.repeats);
        }
        return summary;
    }
};

class Grouper {
public:
    Grouper(const Model& model, int subgraph, const ScopeTree& scopes)
        : model_(model), subgraph_(subgraph), scopes_(scopes), wiring_(model, subgraph), arrangement_(0),
          counts_(scopes_.count()), entered_(scopes_.count()) {}

    Folding byNames() {
        arrangement_ = Arrangement(size());
        Forest forest = scopesIn(0, size(), size());
        return {std::move(forest), std::move(arrangement_)};
    }

    Folding byBlocks() {
        arrangement_ = Arrangement(size());
        const RepeatFinder finder(model_, subgraph_);
        Forest forest = repeatsIn(0, size(), finder.find(0, size(), 2), finder);
        return {std::move(forest), std::move(arrangement_)};
    }

    Folding best() {
        Folding names = byNames();
        const Summary ofNames = names.summary();
        if (ofNames.isOneScreenOfRepeats()) {
            return names;
        }
        Folding blocks = byBlocks();
        const Summary ofBlocks = blocks.summary();
        // Names that hide the repetition in a few large scopes say less than the blocks do.
        const bool preferNames =
            ofNames.cardsWhenClosed() <= std::max(oneScreen, ofBlocks.cardsWhenClosed()) &&
            (ofNames.isMostlyRepeats() || !ofBlocks.isMostlyRepeats());
        return preferNames ? std::move(names) : std::move(blocks);
    }

private:
    int size() const { return wiring_.size(); }
    std::string titleOf(int scope) const { return shortened(printable(scopes_[scope].title), longestTitle); }

    void addAlongPath(std::vector<int>& counts, int scope, int amount) const {
        for (; scope > 0; scope = scopes_[scope].parent) {
            counts[scope] += amount;
        }
    }

    int scopeAt(int place) const { return scopes_.innermost(arrangement_.order[place]); }

    /// Of the places from `first` on that have one scope.
    int endOfRun(int first, int end) const {
        const int scope = scopeAt(first);
        int next = first + 1;
        while (next < end && scopeAt(next) == scope) {
            ++next;
        }
        return next;
    }

    void countMembers(int begin, int end, int amount) {
        for (int first = begin, next = begin; first < end; first = next) {
            next = endOfRun(first, end);
            addAlongPath(counts_, scopeAt(first), amount * (next - first));
        }
    }

    /// For each operator, the outermost scope that would make a group here. One that holds about all of the
    /// group around it only costs a click, and a scrap of one does not deserve its name.
    std::vector<int> ownersIn(int begin, int end, int whole) {
        countMembers(begin, end, 1);
        std::vector<int> owners;
        owners.reserve(end - begin);
        for (int place = begin; place < end; place = begin + layout::countOf(owners)) {
            int owner = -1;
            for (int scope = scopeAt(place); scope > 0 && entered_[scope] == 0;
                 scope = scopes_[scope].parent) {
                if (!isAboutAll(counts_[scope], whole) && !scopes_.isAllAround(scope) &&
                    2 * counts_[scope] >= scopes_[scope].size) {
                    owner = scope;
                }
            }
            owners.resize(endOfRun(place, end) - begin, owner);
        }
        countMembers(begin, end, -1);
        return owners;
    }

    /// `whole` is the size of the group around these places, or of the subgraph.
    Forest scopesIn(int begin, int end, int whole) {
        Forest forest;
        if (const std::vector<int> owners = ownersIn(begin, end, whole);
            std::ranges::any_of(owners, [](int scope) { return scope >= 0; })) {
            Gathering gathering(wiring_, scopes_, arrangement_, begin, owners);
            gathering.absorb();
            gathering.bringTogether(whole == size() ? fewestInScope : fewestInInnerScope);
            for (int first = begin, next = begin; first < end; first = next) {
                const int scope = gathering.ownerAt(first - begin);
                while (next < end && gathering.ownerAt(next - begin) == scope) {
                    ++next;
                }
                if (scope < 0 || next - first < fewestInScope) {
                    continue;
                }
                if (isAboutAll(next - first, whole)) {
                    return scopesWithin(scope, first, next);
                }
                forest.push_back(branchOf(scope, first, next));
            }
        }
        addLayerParts(forest, wiring_, arrangement_.order, begin, end);
        return gatherLikeScopes(std::move(forest));
    }

    Forest scopesWithin(int scope, int begin, int end) {
        addAlongPath(entered_, scope, 1);
        Forest forest = scopesIn(begin, end, end - begin);
        addAlongPath(entered_, scope, -1);
        return forest;
    }

    /// A scope that is one run of blocks stands for that run.
    Branch branchOf(int scope, int begin, int end) {
        Branch branch{titleOf(scope), begin, end, 0, scopesWithin(scope, begin, end)};
        if (branch.children.size() == 1 && isAboutAll(branch.children.front().size(), branch.size())) {
            Branch only = std::move(branch.children.front());
            branch.repeats = only.repeats;
            branch.children = std::move(only.children);
        }
        return branch;
    }

    /// The innermost scope of a block's last operator is its own if it names a layer or a block.
    std::string nounFor(const Repeat& repeat) const {
        if (repeat.period == 1) {
            return operatorTitle(model_, model_.operators(subgraph_)[repeat.begin]);
        }
        std::string noun = nounOf(titleOf(scopes_.innermost(repeat.begin + repeat.period - 1)));
        const std::string lower = lowercased(noun);
        return lower.ends_with("layer") || lower.ends_with("layers") || lower.ends_with("block") ? noun
                                                                                                 : "block";
    }

    /// The outermost scope that lies mostly in this block and is most of it; 0 if there is none. A named
    /// block may be on fewer operators, or on the last alone.
    int scopeOfBlock(int begin, int end) {
        countMembers(begin, end, 1);
        int found = 0;
        for (int index = begin; index < end && found == 0; ++index) {
            for (int scope = scopes_.innermost(index); scope > 0; scope = scopes_[scope].parent) {
                const int count = counts_[scope];
                const bool isMost = scopes_[scope].kind == Scope::Kind::Block
                                        ? 2 * count > end - begin || index + 1 == end
                                        : 3 * count >= 2 * (end - begin);
                found = isMost && 3 * count >= 2 * scopes_[scope].size ? scope : found;
            }
        }
        countMembers(begin, end, -1);
        return found;
    }

    /// Empty unless each block has a scope with a name of its own.
    std::vector<int> scopesOfBlocks(const Repeat& repeat) {
        std::vector<int> scopes;
        for (int begin = repeat.begin; begin < repeat.end(); begin += repeat.period) {
            const int scope = scopeOfBlock(begin, begin + repeat.period);
            if (scope == 0 || (!scopes.empty() && scopes_[scope].title == scopes_[scopes.back()].title)) {
                return {};
            }
            scopes.push_back(scope);
        }
        return scopes;
    }

    /// Whether the names show a shorter period, with blocks that differ a little: "enc0", "enc1", "enc2".
    bool spansNamedBlocks(const Repeat& repeat) {
        struct Series {
            std::set<std::string_view> titles;
            int operators = 0;
        };
        std::map<std::string_view, Series> byStem;
        for (const int scope : ownersIn(repeat.begin, repeat.begin + repeat.period, repeat.period)) {
            if (scope > 0 && scopes_[scope].kind == Scope::Kind::Block) {
                Series& series = byStem[stemOf(scopes_[scope].title)];
                series.titles.insert(scopes_[scope].title);
                ++series.operators;
            }
        }
        return std::ranges::any_of(byStem, [&](const auto& entry) {
            return entry.second.titles.size() > 1 && 4 * entry.second.operators >= 3 * repeat.period;
        });
    }

    Branch blocksOf(const Repeat& repeat, const RepeatFinder& finder) {
        if (repeat.period == 1) {
            return {fmt::format("{} × {}", repeat.count, nounFor(repeat)), repeat.begin, repeat.end(),
                    repeat.count};
        }
        const std::vector<int> scopes = scopesOfBlocks(repeat);
        const std::string noun = scopes.empty() ? nounFor(repeat) : nounOf(titleOf(scopes.front()));
        std::vector<Repeat> nested =
            finder.find(repeat.begin, repeat.begin + repeat.period, fewestNestedRepeats);
        Forest blocks;
        for (int i = 0; i < repeat.count; ++i) {
            const int begin = repeat.begin + i * repeat.period;
            const int end = begin + repeat.period;
            const int scope = scopes.empty() ? 0 : scopes[i];
            addAlongPath(entered_, scope, 1);
            blocks.push_back({scope == 0 ? fmt::format("{} {}", noun, i) : titleOf(scope), begin, end, 0,
                              repeatsIn(begin, end, nested, finder)});
            addAlongPath(entered_, scope, -1);
            for (Repeat& inner : nested) {
                inner.begin += repeat.period;
            }
        }
        return runOf(std::move(blocks), noun, !scopes.empty());
    }

    /// These operators have not been moved yet, so their places are their indices.
    Forest repeatsIn(int begin, int end, const std::vector<Repeat>& repeats, const RepeatFinder& finder) {
        Forest forest;
        int done = begin;
        for (const Repeat& repeat : repeats) {
            if (spansNamedBlocks(repeat)) {
                continue;
            }
            std::ranges::move(scopesIn(done, repeat.begin, end - begin), std::back_inserter(forest));
            forest.push_back(blocksOf(repeat, finder));
            done = repeat.end();
        }
        std::ranges::move(scopesIn(done, end, end - begin), std::back_inserter(forest));
        tellRunsApart(forest);
        return forest;
    }

    const Model& model_;
    int subgraph_;
    const ScopeTree& scopes_;
    Wiring wiring_;
    Arrangement arrangement_;
    // By scope: its operators in the stretch at hand, and how many of the groups around that lie in it.
    std::vector<int> counts_;
    std::vector<int> entered_;
};

void flatten(const Forest& forest, int parent, Groups& groups) {
    std::map<std::string_view, int> namesakes;
    for (const Branch& branch : forest) {
        const int index = layout::countOf(groups.all);
        std::string key = fmt::format("{}/{}#{}", parent < 0 ? "" : groups.all[parent].key, branch.title,
                                      namesakes[branch.title]++);
        groups.all.push_back(
            {std::move(key), branch.title, branch.begin, branch.end, parent, branch.repeats});
        for (const int member : groups.membersOf(index)) {
            groups.innermost[member] = index;
        }
        flatten(branch.children, index, groups);
    }
}

Groups groupsOf(Folding folding) {
    Groups groups{.order = std::move(folding.arrangement.order),
                  .places = std::move(folding.arrangement.places)};
    groups.innermost.resize(groups.order.size(), -1);
    flatten(folding.forest, -1, groups);
    return groups;
}

bool paysToFold(const Groups& groups) {
    const int size = layout::countOf(groups.order);
    Summary summary(size);
    for (const Group& group : groups.all) {
        if (group.parent < 0) {
            summary.add(group.size(), group.repeats);
        }
    }
    return size < largeGraph ? summary.isOneScreenOfRepeats() : summary.cardsWhenClosed() <= size / 4;
}

int operatorsIn(const Model& model, int subgraph) {
    return model.hasSubgraph(subgraph) ? layout::countOf(model.operators(subgraph)) : 0;
}

} // namespace

std::vector<Groups::Part> Groups::partsOf(int group) const {
    return group < 0 ? partsOf(group, 0, layout::countOf(order))
                     : partsOf(group, all[group].begin, all[group].end);
}

std::vector<Groups::Part> Groups::partsOf(int group, int begin, int end) const {
    std::vector<Part> parts;
    for (int place = begin; place < end; place = parts.back().end) {
        int child = -1;
        for (int holder = innermost[order[place]]; holder != group; holder = all[holder].parent) {
            child = holder;
        }
        parts.push_back({child, place, child < 0 ? place + 1 : all[child].end});
    }
    return parts;
}

std::shared_ptr<const ScopeTree> GroupFinder::scopes(int subgraph) const {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const ScopeTree>& scopes = scopes_[subgraph];
    if (!scopes) {
        scopes = std::make_shared<const ScopeTree>(model_, subgraph);
    }
    return scopes;
}

std::shared_ptr<const Groups> GroupFinder::found(int subgraph, Grouping grouping) const {
    const std::shared_ptr<const ScopeTree> tree = scopes(subgraph);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Groups>& groups = groups_[{subgraph, grouping}];
    if (!groups) {
        Grouper grouper(model_, subgraph, *tree);
        groups = std::make_shared<const Groups>(groupsOf(grouping == Grouping::Names    ? grouper.byNames()
                                                         : grouping == Grouping::Blocks ? grouper.byBlocks()
                                                                                        : grouper.best()));
    }
    return groups;
}

std::shared_ptr<const Groups> GroupFinder::groups(int subgraph, Grouping grouping) const {
    const int size = operatorsIn(model_, subgraph);
    const bool isAutomatic = grouping == Grouping::Automatic;
    if (grouping != Grouping::None && size >= (isAutomatic ? middlingGraph : 1)) {
        if (std::shared_ptr<const Groups> groups = found(subgraph, grouping);
            !isAutomatic || paysToFold(*groups)) {
            return groups;
        }
    }
    return std::make_shared<const Groups>(groupsOf({{}, Arrangement(size)}));
}

std::shared_ptr<const Groups> GroupFinder::bestGroups(int subgraph) const {
    return model_.hasSubgraph(subgraph) ? found(subgraph, Grouping::Automatic)
                                        : groups(subgraph, Grouping::None);
}

Groups findGroups(const Model& model, int subgraph, Grouping grouping) {
    return *GroupFinder(model).groups(subgraph, grouping);
}

int groupOf(const Model& model, int subgraph, const Groups& groups, std::span<const Object> objects) {
    const auto isHere = [&](const Object& object) {
        return model.contains(object.op) && model.subgraphOf(object.op) == subgraph;
    };
    if (objects.empty() || !isHere(objects.front())) {
        return -1;
    }
    int found = -1;
    for (int group = groups.innermost[model.indexOf(objects.front().op)]; group >= 0;
         group = groups.all[group].parent) {
        found = groups.all[group].size() == std::ssize(objects) ? group : found;
    }
    const auto isMember = [&](const Object& object) {
        return isHere(object) && groups.holds(found, model.indexOf(object.op));
    };
    return found >= 0 && std::ranges::all_of(objects, isMember) ? found : -1;
}

Interface interfaceOf(const Model& model, int subgraph, const Groups& groups, int group) {
    const IdList<OpId> ops = model.operators(subgraph);
    const auto isOutside = [&](OpId id) {
        return !id.valid() || model.subgraphOf(id) != subgraph || !groups.holds(group, model.indexOf(id));
    };
    Interface interface;
    std::unordered_set<TensorId> listed;
    for (const int index : groups.membersOf(group)) {
        const Operator& op = model.op(ops[index]);
        for (const TensorId input : op.inputs) {
            if (model.contains(input) && isOutside(model.producer(input)) && !model.isConstant(input) &&
                listed.insert(input).second) {
                interface.inputs.push_back(input);
            }
        }
        for (const TensorId output : op.outputs) {
            if (model.isOutput(output) || std::ranges::any_of(model.consumers(output), isOutside, &Use::op)) {
                interface.outputs.push_back(output);
            }
        }
    }
    return interface;
}

} // namespace circlet::scene
