#pragma once

#include "views/canvas/navigator.h"

namespace circlet::canvas {

/// Back and forward, as in a browser: each object that was selected and each subgraph is a place.
class Trail : public QObject {
    Q_OBJECT

public:
    Trail(Document& document, Navigator& navigator, const Camera& camera);

    bool canGoBack() const { return !behind_.empty(); }
    bool canGoForward() const { return !ahead_.empty(); }
    void goBack() { travel(behind_, ahead_); }
    void goForward() { travel(ahead_, behind_); }

signals:
    void changed();

private:
    struct Stop {
        int subgraph = 0;
        Object object;
        Camera::Shot shot;
        /// It was selected as a part of a closed group, which going back must not open.
        bool oneOfMany = false;
    };

    Stop present() const;
    void noteMove();
    void travel(std::vector<Stop>& from, std::vector<Stop>& to);

    Document& document_;
    Navigator& navigator_;
    const Camera& camera_;
    Stop here_;
    std::vector<Stop> behind_;
    std::vector<Stop> ahead_;
    bool travelling_ = false;
};

} // namespace circlet::canvas
