#include "views/presentation.h"

#include "core/reports/colorings.h"
#include "core/scene/group_finder.h"
#include "core/scene/scene.h"
#include "views/document.h"

namespace circlet {

using Reads = ColoringKind::Reads;

Presentation& Presentation::of(Document& document) {
    auto* existing = document.findChild<Presentation*>(QString(), Qt::FindDirectChildrenOnly);
    return existing != nullptr ? *existing : *new Presentation(document);
}

Presentation::Presentation(Document& document) : QObject(&document), document_(document) {
    connect(&document, &Document::changed, this, &Presentation::recolor);
    connect(&document, &Document::modelReset, this, [this] {
        setScene(nullptr);
        if (kind_ != nullptr) {
            colorBy(*kind_);
        } else {
            clearColoring();
        }
    });
    connect(&document, &Document::verified, this, [this] {
        if (kind_ != nullptr && kind_->reads != Reads::Nothing) {
            recolor();
        }
    });
}

void Presentation::setGrouping(scene::Grouping grouping) {
    grouping_ = grouping;
    emit groupingChanged();
}

const std::shared_ptr<const scene::GroupFinder>& Presentation::groupFinder() {
    if (!finder_ || !finder_->model().isSameValue(document_.model())) {
        finder_ = std::make_shared<const scene::GroupFinder>(document_.model());
    }
    return finder_;
}

void Presentation::setScene(std::shared_ptr<const scene::Scene> scene) {
    const bool hadGroup = selectedGroup() >= 0;
    if (!scene || !scene_ || !scene->model.isSameValue(scene_->model) ||
        scene->settings.subgraph != scene_->settings.subgraph) {
        costJob_.cancel();
        costs_.reset();
    }
    scene_ = std::move(scene);
    if (hadGroup || selectedGroup() >= 0) {
        emit selectedGroupChanged();
    }
}

void Presentation::setLayingOut(bool layingOut) {
    if (std::exchange(layingOut_, layingOut) && !layingOut) {
        emit layoutEnded();
    }
}

int Presentation::selectedGroup() const {
    return scene_ ? scene::groupOf(scene_->model, scene_->settings.subgraph, *scene_->structure->groups,
                                   document_.selection())
                  : -1;
}

const std::vector<OperatorCost>* Presentation::costs() {
    if (!costs_ && !costJob_.running() && scene_) {
        costJob_.start(
            tr("Measuring cost"),
            [model = scene_->model, subgraph = scene_->settings.subgraph](const Progress& progress) {
                return operatorCosts(model, subgraph, progress);
            },
            [this](std::vector<OperatorCost> costs) {
                costs_ = std::move(costs);
                emit selectedGroupChanged();
            });
    }
    return costs_ ? &*costs_ : nullptr;
}

void Presentation::colorBy(const ColoringKind& kind) {
    colorJob_.cancel();
    kind_ = &kind;
    coloringId_ = QString::fromStdString(kind.name);
    recolor();
    accept(nullptr);
}

void Presentation::showColoring(const QString& id, std::shared_ptr<const scene::Coloring> coloring) {
    colorJob_.cancel();
    kind_ = nullptr;
    coloringId_ = id;
    accept(std::move(coloring));
}

void Presentation::setQuery(const QString& query) {
    if (std::exchange(query_, query) != query && kind_ != nullptr && kind_->reads == Reads::Query) {
        recolor();
    }
}

void Presentation::recolor() {
    // The document is about to verify anyway, and says when it has.
    if (kind_ == nullptr ||
        (kind_->reads == Reads::Target && !document_.isVerified() && !document_.isReadOnly())) {
        return;
    }
    const ColoringInputs inputs{document_.model(), document_.target(),
                                document_.isVerified() ? document_.verification() : nullptr,
                                query_.toStdString()};
    colorJob_.start(
        tr("Colouring"),
        [kind = kind_, inputs](const Progress& progress) {
            return std::make_shared<const scene::Coloring>(kind->make(inputs, progress));
        },
        [this](std::shared_ptr<const scene::Coloring> coloring) { accept(std::move(coloring)); },
        // Such as a query that is half typed: the legend says what is wrong.
        [this](const QString& message) {
            accept(std::make_shared<const scene::Coloring>(scene::Coloring{.title = message.toStdString()}));
        });
}

void Presentation::accept(std::shared_ptr<const scene::Coloring> coloring) {
    coloring_ = std::move(coloring);
    emit coloringChanged();
}

} // namespace circlet
