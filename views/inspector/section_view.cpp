#include "views/inspector/section_view.h"

#include "views/inspector/controls.h"
#include "views/inspector/row_view.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>

namespace circlet::inspector {

SectionView::SectionView(const Section& section, QWidget* parent)
    : QFrame(parent), id_(section.id), folded_(section.startsFolded), heading_(new LinkButton(this)),
      rows_(columnLayout(nullptr, {}, 4)) {
    const bool titled = !section.title.isEmpty();
    theme::setRole(this, titled ? "section" : "");
    theme::setRole(heading_, "section");
    heading_->setObjectName("section-" + id_);
    heading_->setVisible(titled);
    QBoxLayout* column = columnLayout(this, {theme::margin(), titled ? 5 : 0, 8, 7}, 3);
    column->addWidget(heading_);
    column->addLayout(rows_);
    connect(heading_, &QPushButton::clicked, this, [this] {
        folded_ = !folded_;
        emit foldChanged();
    });
}

RowView* SectionView::takeView(const Row& row) {
    const auto found = std::ranges::find_if(
        shown_, [&row](const Shown& shown) { return shown.key == row.key && shown.view->suits(row); });
    if (found == shown_.end()) {
        return new RowView(row, id_ + '.' + row.key, this);
    }
    RowView* view = found->view;
    shown_.erase(found);
    return view;
}

void SectionView::showSection(Section section, bool replace) {
    heading_->setPlainText(section.title);
    heading_->setIcon(theme::icon(folded_ ? "chevron-right" : "chevron-down", Color::MutedText));
    heading_->setAccessibleDescription(folded_ ? tr("Folded") : tr("Unfolded"));
    if (folded_) {
        section.rows.clear();
    }
    std::vector<Shown> next;
    widestLabel_ = 0;
    for (Row& row : section.rows) {
        widestLabel_ = std::max(widestLabel_, fontMetrics().horizontalAdvance(row.label) + 12 * row.indent);
        RowView* view = takeView(row);
        if (const auto place = static_cast<int>(next.size()); rows_->indexOf(view) != place) {
            rows_->removeWidget(view);
            rows_->insertWidget(place, view);
        }
        next.push_back({row.key, view});
        view->showRow(std::move(row), replace);
    }
    clear();
    shown_ = std::move(next);
    alignLabels();
    for (const Shown& shown : shown_) {
        shown.view->show();
    }
}

void SectionView::unfold() {
    if (std::exchange(folded_, false)) {
        emit foldChanged();
    }
}

void SectionView::clear() {
    for (const Shown& shown : std::exchange(shown_, {})) {
        rows_->removeWidget(shown.view);
        shown.view->retire();
    }
}

QList<QWidget*> SectionView::controls() const {
    QList<QWidget*> controls{heading_};
    for (const Shown& shown : shown_) {
        controls += shown.view->controls();
    }
    return controls;
}

void SectionView::resizeEvent(QResizeEvent* event) {
    QFrame::resizeEvent(event);
    alignLabels();
}

void SectionView::alignLabels() {
    constexpr int usual = 76;
    const int room = std::min(std::max(widestLabel_ + 12, usual), parentWidget()->width() * 52 / 100);
    for (const Shown& shown : shown_) {
        shown.view->setLabelWidth(room);
    }
}

} // namespace circlet::inspector
