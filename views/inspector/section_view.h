#pragma once

#include "views/inspector/page.h"

#include <QFrame>

class QBoxLayout;

namespace circlet::inspector {

class LinkButton;
class RowView;

/// A heading that folds, and the rows under it. It remembers being folded.
class SectionView : public QFrame {
    Q_OBJECT

public:
    SectionView(const Section& section, QWidget* parent);

    /// Keeps the widgets of rows that are still there. `replace` is as for `RowView::showRow`.
    void showSection(Section section, bool replace);
    void clear();
    void unfold();
    /// In the order for Tab.
    QList<QWidget*> controls() const;

signals:
    void foldChanged();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Shown {
        QString key;
        RowView* view = nullptr;
    };

    RowView* takeView(const Row& row);
    void alignLabels();

    QString id_;
    bool folded_;
    LinkButton* heading_;
    QBoxLayout* rows_;
    std::vector<Shown> shown_;
    int widestLabel_ = 0;
};

} // namespace circlet::inspector
