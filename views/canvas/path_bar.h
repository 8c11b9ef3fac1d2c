#pragma once

#include "core/model/model.h"

#include <QFrame>

class QLabel;
class QPushButton;

namespace circlet::canvas {

struct Parts;

/// The strip above the canvas: back and forward, the breadcrumb, what is amiss with the picture, the float
/// parts, colours and zoom.
class PathBar : public QFrame {
    Q_OBJECT

public:
    PathBar(Parts& parts, QWidget* parent);

private:
    /// A subgraph that calls the present one, the present one, or an open group.
    struct Crumb {
        QString text;
        OpId caller;
        /// The group that a click closes: the one after this crumb, or -1.
        int closes = -1;
        bool isSubgraph = false;

        bool operator==(const Crumb&) const = default;
    };

    void addTravelButtons();
    void addColorButtons();
    void addZoomButtons();
    void findCallers();
    std::vector<Crumb> wantedCrumbs() const;
    void updateCrumbs();
    void updateNotice();
    void activate(const Crumb& crumb, const QWidget& button);
    void chooseSubgraph(const QWidget& button);

    Parts& parts_;
    std::vector<Crumb> callers_;
    std::vector<Crumb> crumbs_;
    QWidget* crumbBox_;
    QLabel* notice_;
    QPushButton* remedy_;
};

} // namespace circlet::canvas
