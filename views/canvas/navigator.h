#pragma once

#include "core/scene/pick.h"
#include "views/canvas/camera.h"
#include "views/canvas/scene_source.h"

namespace circlet::canvas {

/// Decides where the camera goes: when a model opens, when something is revealed, and when a new scene
/// replaces the old, in which case what the person looks at stays where it is.
class Navigator : public QObject {
    Q_OBJECT

public:
    Navigator(Document& document, SceneSource& source, Camera& camera);

    void reveal(const Object& object);
    /// To the inputs, at a readable zoom, or to the whole graph if that is readable.
    void goToStart();
    void goToEnd();
    /// The next scene is shown from there.
    void restoreShot(const Camera::Shot& shot);
    /// The person has taken over: the view no longer follows changes of size, nor goes to the first error.
    void release();

    /// The node of the document's current object, or -1.
    int currentNode() const;
    void selectNode(int node);
    /// Selects the next node that way. Without a selection, the one in the middle of the view.
    void step(scene::Step step);
    /// Where a row leads: the far ends of a stub, or a subgraph.
    std::vector<Object> destinationsOf(int node, int row) const;
    /// Opens a closed group, or goes to the body of an operator that calls one. False for other nodes.
    bool enter(int node);

    void toggleGroup(int group);
    /// Closes the group that the current node lies in; if there is none, goes to the subgraph's caller.
    void leave();
    void setAllGroupsOpen(bool open);
    void showNeighbourhood(bool on);

private:
    /// A group that is to stay at its place on the screen while it opens or closes.
    struct Pin {
        std::string key;
        QPointF position;
    };

    void follow(const ScenePointer& previous);
    void keepInPlace(const scene::Scene& previous);
    bool keepPin();
    void approachGoal();
    void showStart();
    void showFirstError();
    void noteFocus();

    Document& document_;
    SceneSource& source_;
    Camera& camera_;
    /// What is still to be brought into sight; the model stands for the start.
    std::optional<Object> goal_ = Object();
    bool uncovering_ = false;
    bool hasShown_ = false;
    /// The last goal, for as long as the person has done nothing else.
    std::optional<Object> resting_;
    bool awaitsFirstError_ = true;
    std::optional<Pin> pin_;
    std::optional<Camera::Shot> shot_;
    std::map<int, Camera::Shot> shotOfSubgraph_;
};

/// The first operator that calls the subgraph from another; none if there is none.
OpId callerOf(const Model& model, int subgraph);

} // namespace circlet::canvas
