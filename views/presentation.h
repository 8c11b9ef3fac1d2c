#pragma once

#include "core/analysis/cost.h"
#include "core/scene/coloring.h"
#include "core/scene/settings.h"
#include "views/job.h"

namespace circlet {

class Document;
struct ColoringKind;

namespace scene {
class GroupFinder;
struct Scene;
} // namespace scene

/// How a document's graph is folded and coloured. The graph, the outline, Cost and the inspector follow it.
class Presentation : public QObject {
    Q_OBJECT

public:
    /// It is made at the first call, and lives as long as the document.
    static Presentation& of(Document& document);

    scene::Grouping grouping() const { return grouping_; }
    void setGrouping(scene::Grouping grouping);
    /// Of the document's present model.
    const std::shared_ptr<const scene::GroupFinder>& groupFinder();

    /// The scene that the graph shows; null before the first. Its model may be older than the document's.
    const scene::Scene* scene() const { return scene_.get(); }
    void setScene(std::shared_ptr<const scene::Scene> scene);
    /// While the next scene is being made, work that can wait should leave the cores to it.
    bool isLayingOut() const { return layingOut_; }
    void setLayingOut(bool layingOut);
    /// The group of that scene whose operators are the selection, or -1.
    int selectedGroup() const;
    /// Of the operators of that scene, by index. Null until `selectedGroupChanged` says that they are known.
    const std::vector<OperatorCost>* costs();

    /// Null for the colours of the families, and while a colouring is first worked out.
    const std::shared_ptr<const scene::Coloring>& coloring() const { return coloring_; }
    /// The name of a `ColoringKind`, or the id that was given to `showColoring`. Empty if there is none.
    const QString& coloringId() const { return coloringId_; }
    /// It is worked out in the background, and again whenever what it reads has changed.
    void colorBy(const ColoringKind& kind);
    /// Edits leave it; a reset of the model clears it.
    void showColoring(const QString& id, std::shared_ptr<const scene::Coloring> coloring);
    void clearColoring() { showColoring({}, nullptr); }
    /// What is in the search box.
    void setQuery(const QString& query);

signals:
    void groupingChanged();
    void layoutEnded();
    void coloringChanged();
    /// Not for a change of the selection itself.
    void selectedGroupChanged();

private:
    explicit Presentation(Document& document);

    void recolor();
    void accept(std::shared_ptr<const scene::Coloring> coloring);

    Document& document_;
    scene::Grouping grouping_ = scene::Grouping::Automatic;
    std::shared_ptr<const scene::GroupFinder> finder_;
    std::shared_ptr<const scene::Scene> scene_;
    bool layingOut_ = false;
    std::optional<std::vector<OperatorCost>> costs_;
    const ColoringKind* kind_ = nullptr;
    QString coloringId_;
    std::shared_ptr<const scene::Coloring> coloring_;
    QString query_;
    Job costJob_;
    Job colorJob_;
};

} // namespace circlet
