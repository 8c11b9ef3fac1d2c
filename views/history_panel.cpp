#include "views/history_panel.h"

#include "core/base/text.h"
#include "views/document.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QAction>
#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QTreeWidget>
#include <QUndoStack>

namespace circlet {
namespace {

void showStep(QTreeWidgetItem& item, const HistoryStep& step, bool done, bool saved) {
    constexpr std::size_t mostLines = 20;
    const std::span<const std::string> lines =
        std::span(step.script).first(std::min(step.script.size(), mostLines));
    QFont font = theme::font();
    font.setItalic(!done);
    const QString label = QString::fromStdString(step.label);
    item.setText(0, saved ? HistoryPanel::tr("%1  (saved)").arg(label) : label);
    item.setToolTip(0, plainToolTip(label));
    item.setFont(0, font);
    item.setForeground(0, theme::color(done ? Color::Text : Color::MutedText));
    item.setIcon(0, theme::icon(done ? "edit" : "undo", Color::MutedText));
    item.setText(1, displayText(elided(joined(lines, "; "), 300)));
    item.setToolTip(1, plainToolTip(displayLines(joined(lines, "\n"))));
    item.setFont(1, theme::font(Font::Mono));
    item.setForeground(1, theme::color(Color::MutedText));
}

} // namespace

HistoryPanel::HistoryPanel(QWidget* parent)
    : QWidget(parent), list_(new QTreeWidget), empty_(new EmptyState(list_, "history")) {
    list_->setAccessibleName(tr("Undo history"));
    list_->setColumnCount(2);
    list_->setHeaderHidden(true);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setAllColumnsShowFocus(true);
    list_->header()->setSectionResizeMode(QHeaderView::Stretch);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);
    QAction* copy =
        list_->addAction(tr("Copy as Script"), QKeySequence::Copy, this, &HistoryPanel::copyLines);
    copy->setShortcutContext(Qt::WidgetShortcut);
    columnLayout(this)->addWidget(empty_);
    connect(list_, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* item) {
        if (document_ && item != nullptr) {
            document_->undoStack()->setIndex(list_->indexOfTopLevelItem(item));
        }
    });
    connect(&Theme::instance(), &Theme::changed, this, &HistoryPanel::refresh);
}

void HistoryPanel::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    if (document != nullptr) {
        connect(document, &Document::stateChanged, this, &HistoryPanel::refresh);
    }
    refresh();
}

void HistoryPanel::showEvent(QShowEvent* event) {
    refresh();
    QWidget::showEvent(event);
}

void HistoryPanel::refresh() {
    if (!isVisible()) {
        return;
    }
    std::vector<HistoryStep> steps = document_ ? document_->history() : std::vector<HistoryStep>();
    HistoryStep opened = document_ ? document_->origin().whole() : HistoryStep();
    if (steps.empty() && opened.script.empty()) {
        empty_->showMessage(tr("No edits yet"),
                            tr("Each change is listed here. Click one to go back to it."));
        return;
    }
    opened.label = tr("As opened").toStdString();
    steps.insert(steps.begin(), opened);
    // Items are kept, since this runs while one of them is being clicked.
    const QSignalBlocker blocker(list_);
    const auto count = static_cast<int>(steps.size());
    while (list_->topLevelItemCount() > count) {
        delete list_->topLevelItem(count);
    }
    for (int i = 0; i < count; ++i) {
        QTreeWidgetItem* item =
            i < list_->topLevelItemCount() ? list_->topLevelItem(i) : new QTreeWidgetItem(list_);
        showStep(*item, steps[i], i <= document_->stepsDone(),
                 i > 0 && steps[i].model.isSameValue(document_->savedModel()));
    }
    list_->topLevelItem(0)->setIcon(0, theme::icon("file", Color::MutedText));
    list_->setCurrentItem(list_->topLevelItem(document_->stepsDone()));
    empty_->showContent();
}

void HistoryPanel::copyLines() const {
    if (document_ && document_->stepsDone() > 0) {
        const HistoryStep& step = document_->step(document_->stepsDone() - 1);
        QGuiApplication::clipboard()->setText(QString::fromStdString(joined(step.script, "\n")));
    }
}

} // namespace circlet
