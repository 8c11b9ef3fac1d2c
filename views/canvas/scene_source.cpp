#include "views/canvas/scene_source.h"

#include "views/canvas/preferences.h"
#include "views/canvas/shared_engine.h"
#include "views/document.h"
#include "views/presentation.h"
#include "views/text.h"

#include <algorithm>

namespace circlet::canvas {

SceneSource::SceneSource(Document& document, const scene::TextMeasure& measure)
    : document_(document), maker_(measure, sharedEngine()) {
    connect(&document, &Document::changed, this, [this] {
        std::erase_if(only_, [this](OpId id) { return !document_.model().contains(id); });
        refresh();
    });
    connect(&document, &Document::modelReset, this, [this] {
        related_ = false;
        uncover_.reset();
        setOnly({});
    });
    connect(&document, &Document::subgraphChanged, this, [this] { setOnly({}); });
    connect(&Presentation::of(document), &Presentation::groupingChanged, this, [this] {
        openGroups_.clear();
        setOnly({});
    });
    connect(&Preferences::instance(), &Preferences::changed, this, [this] {
        if (!current_ || scene_->settings != wantedSettings()) {
            refresh();
        }
    });
    connect(&job_, &Job::runningChanged, &Presentation::of(document), &Presentation::setLayingOut);
    connect(&job_, &Job::cancelled, this, [this] {
        interrupt(current_ ? tr("The layout was cancelled: the rest is in plain rows.")
                           : tr("The layout was cancelled: this is not the present graph."));
    });
    refresh();
}

void SceneSource::setOpenGroups(std::set<std::string> keys) {
    openGroups_[document_.subgraph()] = std::move(keys);
    refresh();
}

void SceneSource::setOnly(std::vector<OpId> operators) {
    only_ = std::move(operators);
    refresh();
}

void SceneSource::uncover(const Object& object) {
    uncover_ = object;
    setOnly({});
}

void SceneSource::refresh() {
    current_ = false;
    start(true);
}

scene::Settings SceneSource::wantedSettings() const {
    const auto open = openGroups_.find(document_.subgraph());
    return {.subgraph = document_.subgraph(),
            .show = preferences().show,
            .horizontal = preferences().horizontal,
            .grouping = Presentation::of(document_).grouping(),
            .openGroups = open == openGroups_.end() ? std::set<std::string>() : open->second,
            .only = only_};
}

void SceneSource::start(bool draft) {
    const scene::Order order{document_.model(),
                             wantedSettings(),
                             uncover_,
                             draft,
                             uncover_.value_or(focus_),
                             Presentation::of(document_).groupFinder()};
    const auto work = [maker = maker_, previous = related_ ? scene_ : nullptr,
                       order](const Progress& progress) {
        return std::make_shared<const scene::Scene>(previous ? maker.update(*previous, order, progress)
                                                             : maker.make(order, progress));
    };
    interrupted_ = false;
    job_.start(
        tr("Laying out"), work, [this](ScenePointer scene) { accept(std::move(scene)); },
        [this](const QString& message) { interrupt(tr("The graph cannot be drawn: %1").arg(message)); });
}

void SceneSource::accept(ScenePointer scene) {
    const ScenePointer previous = std::exchange(scene_, std::move(scene));
    current_ = true;
    uncover_.reset();
    openGroups_[scene_->settings.subgraph] = scene_->settings.openGroups;
    setNotice(displayText(scene::layoutWarning(*scene_)));
    Presentation::of(document_).setScene(scene_);
    emit sceneChanged(std::exchange(related_, true) ? previous : nullptr);
    if (job_.running()) {
        return;
    }
    if (scene_->isDraft()) {
        start(false);
    } else {
        emit settled();
    }
}

void SceneSource::interrupt(const QString& notice) {
    interrupted_ = true;
    setNotice(notice);
}

void SceneSource::setNotice(const QString& notice) {
    notice_ = notice;
    emit noticeChanged();
}

} // namespace circlet::canvas
