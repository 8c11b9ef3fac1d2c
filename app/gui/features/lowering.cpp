#include "app/gui/document_file.h"
#include "app/gui/workbench.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "views/empty_state.h"
#include "views/job.h"
#include "views/lowering/choices_dialog.h"
#include "views/lowering/lowering_view.h"
#include "views/text.h"

#include <QAction>
#include <QDockWidget>
#include <QHideEvent>
#include <QMainWindow>
#include <QStackedWidget>

#include <map>
#include <utility>

namespace circlet {
namespace {

/// Keeps a view for each lowered document, made when it is first looked at.
class LoweringPanel : public EmptyState {
public:
    LoweringPanel(Workbench& workbench, QStackedWidget* pages)
        : EmptyState(pages, "import"), workbench_(workbench), pages_(pages) {
        connect(&workbench, &Workbench::currentDocumentChanged, this, &LoweringPanel::followTab);
        connect(&workbench, &Workbench::documentClosing, this, &LoweringPanel::forget);
        connect(&workbench, &Workbench::documentOpened, this, [this](Document* document) {
            connect(document, &Document::loweringChanged, this, [this, document] { announce(document); });
        });
    }

protected:
    void showEvent(QShowEvent* event) override {
        EmptyState::showEvent(event);
        showCurrent();
        widenDock();
    }

    void hideEvent(QHideEvent* event) override {
        EmptyState::hideEvent(event);
        if (!event->spontaneous() && dock() != nullptr && dock()->isVisible() &&
            std::exchange(widened_, false)) {
            setDockWidth(outlineWidth_);
        }
    }

private:
    void showCurrent() {
        Document* document = workbench_.document();
        if (document == nullptr || !document->lowering()) {
            showMessage(tr("No source graph"), tr("Open a PyTorch archive (.pt2) or an ONNX model to see it "
                                                  "here, beside the Circle graph that it becomes."));
        } else if (isVisible()) {
            LoweringView*& view = views_[document];
            if (view == nullptr) {
                view = new LoweringView(*document);
                pages_->addWidget(view);
            }
            pages_->setCurrentWidget(view);
            showContent();
        }
    }

    QDockWidget* dock() const {
        QWidget* ancestor = parentWidget();
        while (ancestor != nullptr && qobject_cast<QDockWidget*>(ancestor) == nullptr) {
            ancestor = ancestor->parentWidget();
        }
        return qobject_cast<QDockWidget*>(ancestor);
    }

    void setDockWidth(int width) const {
        if (workbench_.window()->dockWidgetArea(dock()) == Qt::LeftDockWidgetArea) {
            workbench_.window()->resizeDocks({dock()}, {width}, Qt::Horizontal);
        }
    }

    /// A graph needs more room than the outline, whose dock it shares.
    void widenDock() {
        const Document* document = workbench_.document();
        const int wanted = workbench_.window()->width() / 3;
        if (document != nullptr && document->lowering() && dock()->width() < wanted) {
            outlineWidth_ = std::exchange(widened_, true) ? outlineWidth_ : dock()->width();
            setDockWidth(wanted);
        }
    }

    void comeForward() {
        workbench_.showPanel("lowering");
        widenDock();
    }

    void followTab(Document* document) {
        if (document != nullptr && document->lowering() && std::exchange(steppedBack_, false)) {
            comeForward();
        } else if (document != nullptr && !document->lowering() && isVisibleTo(dock())) {
            steppedBack_ = true;
            workbench_.showPanel("outline");
            setDockWidth(outlineWidth_);
        }
        showCurrent();
    }

    void forget(Document* document) {
        if (const auto entry = views_.extract(document)) {
            delete entry.mapped();
        }
    }

    void announce(Document* document) {
        forget(document);
        showCurrent();
        const std::shared_ptr<const LoweringReport> report = document->lowering();
        if (!report) {
            return;
        }
        comeForward();
        const QString banner = "lowering " + document->path();
        workbench_.closeBanner(banner);
        if (!report->complete()) {
            std::int64_t nodes = 0;
            for (const UnsupportedOperator& unsupported : report->unsupported) {
                nodes += std::ssize(unsupported.nodes);
            }
            workbench_.showBanner(
                {.id = banner,
                 .tone = Tone::Error,
                 .text = tr("%1 could not be lowered. The model has placeholders instead, and cannot run.")
                             .arg(displayText(counted(nodes, "node"))),
                 .document = document});
        }
    }

    Workbench& workbench_;
    QStackedWidget* pages_;
    std::map<Document*, LoweringView*> views_;
    /// It made way for the outline of a model that has no source graph.
    bool steppedBack_ = false;
    bool widened_ = false;
    int outlineWidth_ = 240;
};

void lowerAgain(Workbench& workbench, Job& job) {
    const Document& document = *workbench.document();
    auto* dialog = new LoweringChoicesDialog(*document.lowering(), document.target(), workbench.window());
    const auto lower = [&workbench, &job, path = document.lowering()->path](const LoweringChoices& choices) {
        const QString title = fileTitle(fromPath(path));
        job.start(
            Workbench::tr("Lowering %1").arg(title),
            [path, choices](const Progress& progress) {
                return openModel(path, {.progress = progress, .forViewing = true, .choices = choices});
            },
            [&workbench, title, choices](const OpenedModel& opened) {
                Document* made = workbench.openModel(opened.model, title);
                made->setTarget(choices.target.value_or(Target::Luci));
                made->setLowering(opened.lowering);
            });
    };
    QObject::connect(dialog, &LoweringChoicesDialog::chosen, &job, lower);
    dialog->open();
}

void installLowering(Workbench& workbench) {
    workbench.addPanel({.id = "lowering",
                        .title = Workbench::tr("Lowering"),
                        .area = Qt::LeftDockWidgetArea,
                        .shortcut = Qt::CTRL | Qt::Key_L},
                       new LoweringPanel(workbench, new QStackedWidget));
    auto* job = new Job(workbench.window());
    QAction* again = workbench.addAction({.id = "lower-again",
                                          .text = Workbench::tr("Lower A&gain…"),
                                          .menu = Menu::File,
                                          .needs = ActionSpec::Needs::Nothing},
                                         [&workbench, job] { lowerAgain(workbench, *job); });
    const auto update = [&workbench, again] {
        again->setEnabled(workbench.document() != nullptr && workbench.document()->lowering());
    };
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, again, update);
    QObject::connect(&workbench, &Workbench::documentOpened, again, [again, update](Document* document) {
        QObject::connect(document, &Document::loweringChanged, again, update);
    });
    update();
}

const Feature loweringFeature(Feature::Lowering, installLowering);

} // namespace
} // namespace circlet
