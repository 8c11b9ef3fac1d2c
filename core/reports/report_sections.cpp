#include "core/reports/report_sections.h"

#include "core/analysis/checked_run.h"
#include "core/base/text.h"
#include "core/edit/privacy.h"
#include "core/formats/source.h"
#include "core/memory/arena.h"
#include "core/reports/cost_report.h"
#include "core/verify/minimal_model.h"

#include <nettle/base64.h>

#include <numeric>

namespace circlet::report {
namespace {

using Rows = std::vector<std::vector<Html>>;

template <class Make>
Html orWhyNot(std::string_view failure, const Make& make) {
    try {
        return make();
    } catch (const Error& error) {
        return element("p.muted", fmt::format("{}: {}", failure, error.what()));
    }
}

Html notesOf(const std::vector<std::string>& notes) {
    return elements("p.muted", {notes.begin(), notes.end()});
}

/// Time runs to the right, and offsets upward.
Html arenaPicture(const ArenaPlan& plan) {
    constexpr std::size_t mostDrawn = 3000;
    if (plan.offsets.empty() || plan.offsets.size() > mostDrawn) {
        return {};
    }
    constexpr double width = 1000;
    constexpr double height = 200;
    const double across = width / static_cast<double>(plan.timeline.moments.size());
    const double up = height / static_cast<double>(plan.arenaBytes);
    std::string boxes;
    for (std::size_t index = 0; const memory::Claim& claim : plan.timeline.claims) {
        boxes += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"/>)",
                             across * double(claim.first),
                             height - up * double(plan.offsets[index++] + claim.bytes),
                             across * double(claim.last - claim.first + 1), up * double(claim.bytes));
    }
    return Html::trusted(fmt::format(
               R"(<svg class="arena" viewBox="0 0 {} {}" role="img" aria-label="The arena">{}</svg>)", width,
               height, boxes)) +
           element("p.muted",
                   "Each box is a tensor. Time runs to the right, and offsets in the arena upward.");
}

std::vector<Html> comparisonRow(const Model& model, std::string_view role, const TensorComparison& each) {
    const Tensor* tensor = model.findTensor(each.inB);
    return {role, element("code", tensor != nullptr ? elided(printable(tensor->name), 60) : ""),
            fmt::format("{:.3g}", each.total.maxError()), fmt::format("{:.6f}", each.total.cosine()),
            each.judgement.reason.empty() ? "agrees" : each.judgement.reason};
}

Html downloadLink(const Model& model, const std::string& text) {
    const Block block = saveToBytes(model).load();
    std::string encoded(BASE64_ENCODE_RAW_LENGTH(block.size()), '\0');
    base64_encode_raw(encoded.data(), block.size(), block.data());
    return Html::trusted(
        fmt::format(R"(<a download="smallest.{}" href="data:application/octet-stream;base64,{}">{}</a>)",
                    lowercased(nameOf(model.format())), encoded, Html(text).markup()));
}

} // namespace

Html costOf(const Model& model, const Progress& progress) {
    if (!model.hasSubgraph(0)) {
        return element("p.muted", "The model has no graph.");
    }
    constexpr std::size_t mostListed = 10;
    const std::vector<OperatorCost> costs = operatorCosts(model, 0, progress);
    std::vector<Html> headings{"Subgraph 0"};
    for (const CostMeasure& measure : costMeasures) {
        headings.emplace_back(measure.heading);
    }
    const auto rowOf = [](const Html& label, const OperatorCost& cost) {
        std::vector<Html> row{label};
        for (const CostMeasure& measure : costMeasures) {
            row.emplace_back(measure.describe(cost.*measure.amount));
        }
        return row;
    };
    Rows rows{rowOf(element("b", "All operators"), totalCost(costs))};
    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t index) { return costs[index].operations; });
    for (const std::size_t index : std::span(order).first(std::min(order.size(), mostListed))) {
        rows.push_back(
            rowOf(fmt::format("op:{} {}", index, model.typeName(model.operators(0)[index])), costs[index]));
    }
    return htmlTable(headings, rows) +
           (order.size() > mostListed
                ? element("p.muted", "These are the ten operators with the most arithmetic.")
                : Html());
}

Html memoryOf(const Model& model, const Progress& progress) {
    return orWhyNot("The memory cannot be planned", [&] {
        const ArenaPlan plan = planArena(model, progress);
        Rows rows;
        for (const std::vector<std::string>& figure : plan.figures()) {
            rows.emplace_back(figure.begin(), figure.end());
        }
        return htmlTable({}, rows) + arenaPicture(plan) + notesOf(plan.notes);
    });
}

Html valuesOf(const Model& before, const Model& after, const Progress& progress) {
    return orWhyNot("The values cannot be compared", [&] {
        constexpr std::size_t mostListed = 40;
        const ValueComparison comparison = checkedComparison(before, after, {.run = {.progress = progress}});
        Rows rows;
        for (const TensorComparison& output :
             std::span(comparison.outputs).first(std::min(comparison.outputs.size(), mostListed))) {
            rows.push_back(comparisonRow(after, "Output", output));
        }
        if (const TensorComparison* first = comparison.firstDivergence()) {
            rows.push_back(comparisonRow(after, "First to differ", *first));
        }
        return element(comparison.outputsAgree() ? "p.status success" : "p.status warning",
                       "On random inputs: " + comparison.verdict()) +
               htmlTable({"", "Tensor", "Largest error", "Cosine", "Verdict"}, rows) +
               notesOf(comparison.notes);
    });
}

Html smallestModelOf(const Model& model, const Diagnostic& problem, Target target, const Progress& progress) {
    return orWhyNot("There is no such model", [&] {
        constexpr std::uint64_t largestEmbedded = 1 << 20;
        if (problem.place.field.starts_with("metadata")) {
            fail("the problem lies in the metadata, which is left out");
        }
        const Model smallest = withoutMetadata(smallestModelShowing(model, problem, target, false, progress));
        const std::uint64_t size = savedSize(smallest);
        const std::string facts = fmt::format(
            "{}, {}", counted(std::int64_t(smallest.operatorCount()), "operator"), formatBytes(size));
        return element("p", "Without the weights, it still shows this: " + problem.message) +
               element("p", size <= largestEmbedded ? downloadLink(smallest, "Save the model (" + facts + ")")
                                                    : Html("It is too large for this page (" + facts +
                                                           "); circlet-cli extract --problem writes it."));
    });
}

} // namespace circlet::report
