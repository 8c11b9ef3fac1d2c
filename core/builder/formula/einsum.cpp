#include "core/builder/formula/einsum.h"

#include "core/base/text.h"
#include "core/builder/formula/slicing.h"

#include <algorithm>
#include <map>

namespace circlet::formula {
namespace {

bool holds(const Axes& labels, std::int64_t label) {
    return std::ranges::count(labels, label) > 0;
}

Axes followedBy(Axes labels, const Axes& more) {
    labels.insert(labels.end(), more.begin(), more.end());
    return labels;
}

/// Those of `labels` that `other` holds, or those that it lacks.
Axes filtered(Axes labels, const Axes& other, bool held) {
    std::erase_if(labels, [&](std::int64_t label) { return holds(other, label) != held; });
    return labels;
}

Axes axesLabelled(const Labelled& term, const Axes& labels) {
    Axes axes;
    for (const std::int64_t label : labels) {
        axes.push_back(std::ranges::find(term.labels, label) - term.labels.begin());
    }
    return axes;
}

Sizes sizesLabelled(const Labelled& term, const Axes& labels) {
    Sizes sizes;
    for (const std::int64_t axis : axesLabelled(term, labels)) {
        sizes.push_back(sizeOf(term.value, axis));
    }
    return sizes;
}

/// Where a label stands twice, only the diagonal of those two axes is meant.
Labelled withoutRepeats(const Labelled& term) {
    for (std::int64_t first = 0; first < std::ssize(term.labels); ++first) {
        const auto second =
            std::find(term.labels.begin() + first + 1, term.labels.end(), term.labels[first]) -
            term.labels.begin();
        if (second < std::ssize(term.labels)) {
            const Size size = sizeOf(term.value, first);
            const Value merged = regroup(moveAxes(term.value, {second}, {first + 1}), first, first + 2, {-1});
            Axes labels = term.labels;
            labels.erase(labels.begin() + second);
            return withoutRepeats(
                {gather(merged, first, iota(merged, size) * (size + 1).toValue(merged)), labels});
        }
    }
    return term;
}

Labelled summedDownTo(const Labelled& term, const Axes& needed) {
    const Axes summed = axesLabelled(term, filtered(term.labels, needed, false));
    return {reduce(Opcode::SUM, term.value, summed, false), filtered(term.labels, needed, true)};
}

/// Drops each axis of size 1 that the other term has longer: it is broadcast, and so is no index of this one.
Labelled withoutBroadcasts(const Labelled& term, const Labelled& other) {
    Axes dropped = filtered(term.labels, other.labels, true);
    std::erase_if(dropped, [&](std::int64_t label) {
        return !sizesLabelled(term, {label})[0].is(1) || sizesLabelled(other, {label})[0].is(1);
    });
    return {squeeze(term.value, axesLabelled(term, dropped)), filtered(term.labels, dropped, false)};
}

/// The batch labels, then one axis for all of `rows` and one for all of `columns`.
Value asMatrices(const Labelled& term, const Axes& batch, const Axes& rows, const Axes& columns) {
    const Value ordered =
        permute(term.value, axesLabelled(term, followedBy(followedBy(batch, rows), columns)));
    return regroup(ordered, std::ssize(batch), ordered.rank(),
                   {product(sizesLabelled(term, rows)), product(sizesLabelled(term, columns))});
}

Labelled multiplied(const Labelled& first, const Labelled& second, const Axes& needed) {
    const Labelled left = withoutBroadcasts(first, second);
    const Labelled right = withoutBroadcasts(second, first);
    const Labelled a = summedDownTo(left, followedBy(needed, right.labels));
    const Labelled b = summedDownTo(right, followedBy(needed, left.labels));
    const Axes shared = filtered(a.labels, b.labels, true);
    const Axes batch = filtered(shared, needed, true);
    const Axes summed = filtered(shared, needed, false);
    const Axes rows = filtered(a.labels, shared, false);
    const Axes columns = filtered(b.labels, shared, false);
    const Value matrices = emit(Opcode::BATCH_MATMUL,
                                {asMatrices(a, batch, rows, summed), asMatrices(b, batch, columns, summed)},
                                {{"adjoint_rhs", true}});
    Sizes sizes = sizesLabelled(a, rows);
    std::ranges::copy(sizesLabelled(b, columns), std::back_inserter(sizes));
    return {regroup(matrices, std::ssize(batch), matrices.rank(), sizes),
            followedBy(followedBy(batch, rows), columns)};
}

/// Letters are their own labels. The axes of an ellipsis get -1, -2, … from the right.
Axes labelsOf(std::string_view subscripts, std::int64_t ellipsisRank) {
    const std::size_t ellipsis = subscripts.find("...");
    const std::string_view before = subscripts.substr(0, ellipsis);
    Axes labels(before.begin(), before.end());
    if (ellipsis != std::string_view::npos) {
        const std::string_view after = subscripts.substr(ellipsis + 3);
        labels = followedBy(followedBy(labels, axesFrom(-ellipsisRank, 0)), {after.begin(), after.end()});
    }
    return labels;
}

} // namespace

Value contract(const std::vector<Labelled>& terms, const Axes& output) {
    for (const Labelled& term : terms) {
        if (std::ssize(term.labels) != term.value.rank()) {
            fail("each operand needs one subscript for each dimension");
        }
    }
    Labelled result = withoutRepeats(terms.front());
    for (std::size_t next = 1; next < terms.size(); ++next) {
        Axes needed = output;
        for (std::size_t later = next + 1; later < terms.size(); ++later) {
            needed = followedBy(needed, terms[later].labels);
        }
        result = multiplied(result, withoutRepeats(terms[next]), needed);
    }
    result = summedDownTo(result, output);
    return permute(result.value, axesLabelled(result, output));
}

Value einsum(std::string_view equation, const Values& operands) {
    std::string compact(equation);
    std::erase(compact, ' ');
    const std::size_t arrow = compact.find("->");
    const std::vector<std::string_view> inputs =
        circlet::split(std::string_view(compact).substr(0, arrow), ',');
    if (inputs.size() != operands.size() || operands.empty()) {
        fail("its equation has {} terms for {} operands", inputs.size(), operands.size());
    }
    std::vector<Labelled> terms;
    std::map<std::int64_t, int> uses;
    for (const std::string_view subscripts : inputs) {
        const Value& operand = operands[terms.size()];
        terms.push_back({operand, labelsOf(subscripts, operand.rank() - std::ssize(subscripts) + 3)});
        std::ranges::for_each(terms.back().labels, [&](std::int64_t label) { ++uses[label]; });
    }
    if (arrow != std::string::npos) {
        const std::int64_t ellipsisRank = uses.empty() ? 0 : -std::min<std::int64_t>(uses.begin()->first, 0);
        return contract(terms, labelsOf(compact.substr(arrow + 2), ellipsisRank));
    }
    Axes output;
    for (const auto& [label, count] : uses) {
        if (label < 0 || count == 1) {
            output.push_back(label);
        }
    }
    return contract(terms, output);
}

} // namespace circlet::formula
