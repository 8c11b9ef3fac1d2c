#include "views/canvas/trail.h"

#include "views/document.h"

#include <QScopedValueRollback>

namespace circlet::canvas {
namespace {

constexpr std::size_t mostStops = 200;

} // namespace

Trail::Trail(Document& document, Navigator& navigator, const Camera& camera)
    : document_(document), navigator_(navigator), camera_(camera), here_(present()) {
    connect(&document, &Document::selectionChanged, this, &Trail::noteMove);
    connect(&document, &Document::subgraphChanged, this, &Trail::noteMove);
    connect(&document, &Document::modelReset, this, [this] {
        behind_.clear();
        ahead_.clear();
        here_ = present();
        emit changed();
    });
}

Trail::Stop Trail::present() const {
    return {document_.subgraph(), document_.current(), camera_.shot(), document_.selection().size() > 1};
}

void Trail::noteMove() {
    const Stop next = present();
    const bool stays =
        next.subgraph == here_.subgraph && (next.object == here_.object || next.object == Object());
    if (travelling_ || stays) {
        return;
    }
    // The camera has not yet followed, so it still shows the place that is being left.
    here_.shot = camera_.shot();
    behind_.push_back(std::exchange(here_, next));
    if (behind_.size() > mostStops) {
        behind_.erase(behind_.begin());
    }
    ahead_.clear();
    emit changed();
}

void Trail::travel(std::vector<Stop>& from, std::vector<Stop>& to) {
    if (from.empty()) {
        return;
    }
    const QScopedValueRollback<bool> quiet(travelling_, true);
    here_.shot = camera_.shot();
    to.push_back(std::exchange(here_, from.back()));
    from.pop_back();
    document_.select(here_.object);
    document_.setSubgraph(here_.subgraph);
    navigator_.restoreShot(here_.shot);
    if (!here_.oneOfMany && subgraphOf(document_.model(), document_.current()) == here_.subgraph) {
        navigator_.reveal(document_.current());
    }
    emit changed();
}

} // namespace circlet::canvas
