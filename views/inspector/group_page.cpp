// The page of a selected group: what it costs, what passes in and out, and what it is made of.
#include "core/base/text.h"
#include "core/reports/cost_report.h"
#include "core/scene/scene.h"
#include "views/inspector/pages.h"
#include "views/presentation.h"
#include "views/text.h"

namespace circlet::inspector {
namespace {

Rows costRows(const std::vector<OperatorCost>* costs, std::span<const int> members) {
    const OperatorCost own = costs == nullptr ? OperatorCost() : totalCost(*costs, members);
    const OperatorCost whole = costs == nullptr ? OperatorCost() : totalCost(*costs);
    Rows rows;
    for (const CostMeasure& measure : costMeasures) {
        rows.push_back(textRow(QString(measure.title).toLower(),
                               costs == nullptr ? "…"
                                                : measure.describe(own.*measure.amount) + "  ·  " +
                                                      measure.share(own, whole)));
        rows.back().toolTip = tr("With its share of the subgraph");
    }
    return rows;
}

Rows tensorRows(Session& session, const QString& list, std::vector<TensorId> tensors) {
    std::erase_if(tensors, [&](TensorId id) { return !session.model().contains(id); });
    return session.listRows(list, tensors.size(), [&](Rows& rows, std::size_t i) {
        rows.push_back(tensorLink(session, QString::number(i), {}, tensors[i]));
    });
}

Rows innerGroupRows(Session& session, const scene::Scene& scene, int group) {
    std::vector<scene::Groups::Part> parts = scene.structure->groups->partsOf(group);
    std::erase_if(parts, [](const scene::Groups::Part& part) { return part.group < 0; });
    return session.listRows("groups", parts.size(), [&](Rows& rows, std::size_t i) {
        const auto reveal = [document = QPointer(&session.document()),
                             objects = scene.objectsOfGroup(parts[i].group)] {
            if (document) {
                document->reveal({objects.rbegin(), objects.rend()});
            }
        };
        rows.push_back(actionRow(QString::number(i), displayText(scene.group(parts[i].group).title), reveal));
    });
}

} // namespace

Page groupPage(Session& session, int group) {
    Presentation& presentation = Presentation::of(session.document());
    const scene::Scene& scene = *presentation.scene();
    const scene::Groups& groups = *scene.structure->groups;
    scene::Interface interface = scene::interfaceOf(scene.model, scene.settings.subgraph, groups, group);
    Rows summary{textRow(tr("operators"), formatCount(groups.all[group].size()))};
    if (groups.all[group].repeats > 0) {
        summary.push_back(textRow(tr("blocks"), formatCount(groups.all[group].repeats)));
    }
    Page page = selectionPage(session);
    page.title = displayText(groups.all[group].title);
    page.sections.insert(
        page.sections.begin(),
        {{"group", {}, std::move(summary)},
         {"group-cost", tr("Cost"), costRows(presentation.costs(), groups.membersOf(group))},
         {"group-inputs", tr("Inputs"), tensorRows(session, "inputs", std::move(interface.inputs))},
         {"group-outputs", tr("Outputs"), tensorRows(session, "outputs", std::move(interface.outputs))},
         {"group-parts", tr("Groups within"), innerGroupRows(session, scene, group)}});
    return page;
}

} // namespace circlet::inspector
