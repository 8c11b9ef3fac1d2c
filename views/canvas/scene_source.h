#pragma once

#include "core/scene/scene_maker.h"
#include "views/job.h"

namespace circlet {
class Document;
}

namespace circlet::canvas {

using ScenePointer = std::shared_ptr<const scene::Scene>;

/// Keeps a scene of a document's current subgraph, made in the background. The old scene stays until the
/// new one is there, so it may show objects that the document no longer has.
class SceneSource : public QObject {
    Q_OBJECT

public:
    SceneSource(Document& document, const scene::TextMeasure& measure);

    /// Null before the first.
    const ScenePointer& scene() const { return scene_; }
    const scene::SceneMaker& maker() const { return maker_; }
    /// The scene is the one last asked for, though it may be a draft.
    bool isCurrent() const { return current_; }
    /// It is current, and there is no layout left to do.
    bool isSettled() const { return current_ && !job_.running(); }
    /// Why the picture is not what it should be; empty if it is.
    const QString& notice() const { return notice_; }
    bool canResume() const { return !notice_.isEmpty() && !job_.running() && interrupted_; }

    scene::Settings wantedSettings() const;
    void setOpenGroups(std::set<std::string> keys);
    /// Empty for the whole subgraph.
    const std::vector<OpId>& only() const { return only_; }
    void setOnly(std::vector<OpId> operators);
    /// Opens the groups around the object, and leaves a neighbourhood that it is not in.
    void uncover(const Object& object);
    /// What a large graph is laid out around first.
    void setFocus(const Object& object) { focus_ = object; }
    void refresh();

signals:
    /// `previous` is null if the new scene's model does not descend from the old one's.
    void sceneChanged(const circlet::canvas::ScenePointer& previous);
    void settled();
    void noticeChanged();

private:
    void start(bool draft);
    void accept(ScenePointer scene);
    void interrupt(const QString& notice);
    void setNotice(const QString& notice);

    Document& document_;
    scene::SceneMaker maker_;
    ScenePointer scene_;
    /// The document's model descends from the scene's.
    bool related_ = false;
    bool current_ = false;
    bool interrupted_ = false;
    std::map<int, std::set<std::string>> openGroups_;
    std::vector<OpId> only_;
    std::optional<Object> uncover_;
    Object focus_;
    QString notice_;
    Job job_;
};

} // namespace circlet::canvas
