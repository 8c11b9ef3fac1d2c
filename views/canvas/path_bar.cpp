#include "views/canvas/path_bar.h"

#include "core/base/text.h"
#include "core/reports/colorings.h"
#include "views/canvas/parts.h"
#include "views/document.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QToolButton>

namespace circlet::canvas {
namespace {

constexpr int widestCrumb = 220;
constexpr std::size_t mostCallers = 4;

QString percent(double zoom) {
    return zoom >= 0.01 ? QString("%1%").arg(qRound(100 * zoom)) : QString("<1%");
}

QString floatPartsText(const scene::Precision& precision) {
    if (precision.floats.empty()) {
        return precision.conversions > 0 ? PathBar::tr("Float only in conversions")
                                         : PathBar::tr("Nothing in float");
    }
    return precision.quantized == 0
               ? PathBar::tr("Not quantised")
               : PathBar::tr("%1 in float").arg(displayText(formatCount(std::ssize(precision.floats))));
}

void fillColorMenu(QMenu& menu, Presentation& presentation) {
    const auto add = [&](const QString& text, const QString& id, const std::function<void()>& choose) {
        QAction* action = menu.addAction(text, &presentation, choose);
        action->setCheckable(true);
        action->setChecked(presentation.coloringId() == id);
    };
    menu.clear();
    add(PathBar::tr("Usual colours"), {}, [&presentation] { presentation.clearColoring(); });
    menu.addSeparator();
    for (const ColoringKind& kind : coloringKinds()) {
        add(displayText(kind.title), displayText(kind.name),
            [&presentation, &kind] { presentation.colorBy(kind); });
    }
}

} // namespace

PathBar::PathBar(Parts& parts, QWidget* parent)
    : QFrame(parent), parts_(parts), crumbBox_(new QWidget), notice_(new ElidedLabel),
      remedy_(new QPushButton) {
    setObjectName("pathBar");
    theme::setRole(this, "bar");
    QBoxLayout* row = rowLayout(this, {6, 2, 6, 3}, 2);
    addTravelButtons();
    rowLayout(crumbBox_, {4, 0, 0, 0})->setAlignment(Qt::AlignLeft);
    crumbBox_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    row->addWidget(crumbBox_, 1);
    notice_->setObjectName("layoutNotice");
    row->addWidget(notice_);
    theme::setRole(remedy_, "link");
    row->addWidget(remedy_);
    addColorButtons();
    addZoomButtons();

    connect(remedy_, &QPushButton::clicked, this, [this] {
        if (parts_.source.canResume()) {
            parts_.source.refresh();
        } else {
            parts_.navigator.showNeighbourhood(false);
        }
    });
    connect(&parts.source, &SceneSource::noticeChanged, this, &PathBar::updateNotice);
    connect(&parts.source, &SceneSource::sceneChanged, this, &PathBar::findCallers);
    connect(&parts.camera, &Camera::moved, this, &PathBar::updateCrumbs);
    connect(&parts.document, &Document::selectionChanged, this, &PathBar::updateCrumbs);
    updateNotice();
}

void PathBar::addTravelButtons() {
    QToolButton* back = iconButton("back", tr("Back (Alt+Left)"));
    QToolButton* forward = iconButton("forward", tr("Forward (Alt+Right)"));
    connect(back, &QToolButton::clicked, &parts_.trail, &Trail::goBack);
    connect(forward, &QToolButton::clicked, &parts_.trail, &Trail::goForward);
    const auto enable = [this, back, forward] {
        back->setEnabled(parts_.trail.canGoBack());
        forward->setEnabled(parts_.trail.canGoForward());
    };
    connect(&parts_.trail, &Trail::changed, this, enable);
    enable();
    layout()->addWidget(back);
    layout()->addWidget(forward);
}

void PathBar::addColorButtons() {
    auto* floats = new QPushButton;
    floats->setObjectName("float-parts");
    floats->setToolTip(tr("Show which operators compute in float"));
    floats->setFocusPolicy(Qt::TabFocus);
    theme::setRole(floats, "link");
    layout()->addWidget(floats);
    floats->hide();
    connect(floats, &QPushButton::clicked, this, [this] { parts_.showFloatParts(); });
    connect(&parts_.source, &SceneSource::sceneChanged, floats, [this, floats] {
        floats->setText(floatPartsText(*parts_.scene()->precision));
        floats->setVisible(!parts_.document.isReadOnly() && parts_.scene()->model.operatorCount() > 0);
    });

    QToolButton* colors = iconButton("palette", tr("Colour by"));
    colors->setFocusPolicy(Qt::TabFocus);
    auto* menu = new QMenu(this);
    connect(colors, &QToolButton::clicked, this, [this, menu, colors] {
        fillColorMenu(*menu, parts_.presentation);
        menu->popup(colors->mapToGlobal(colors->rect().bottomLeft()));
    });
    layout()->addWidget(colors);
}

void PathBar::addZoomButtons() {
    Camera& camera = parts_.camera;
    QToolButton* out = iconButton("zoom-out", tr("Zoom out (Shift+Down)"));
    QToolButton* in = iconButton("zoom-in", tr("Zoom in (Shift+Up)"));
    QToolButton* fit = iconButton("fit", tr("Fit the graph (Space)"));
    auto* level = new QToolButton;
    level->setToolTip(tr("Actual size (Ctrl+0)"));
    level->setAccessibleName(level->toolTip());
    level->setText(percent(1));
    level->setMinimumWidth(level->sizeHint().width() + 6);
    connect(out, &QToolButton::clicked, &camera, &Camera::zoomOut);
    connect(in, &QToolButton::clicked, &camera, &Camera::zoomIn);
    connect(level, &QToolButton::clicked, &camera, &Camera::resetZoom);
    connect(fit, &QToolButton::clicked, &camera, &Camera::fitAll);
    connect(&camera, &Camera::moved, level, [level, &camera] { level->setText(percent(camera.zoom())); });
    for (QToolButton* button : {out, level, in, fit}) {
        button->setFocusPolicy(Qt::TabFocus);
        layout()->addWidget(button);
    }
}

void PathBar::findCallers() {
    const scene::Scene& scene = *parts_.scene();
    callers_.clear();
    for (OpId caller = callerOf(scene.model, scene.settings.subgraph);
         caller.valid() && callers_.size() < mostCallers;
         caller = callerOf(scene.model, scene.model.subgraphOf(caller))) {
        callers_.insert(callers_.begin(),
                        {subgraphTitle(scene.model, scene.model.subgraphOf(caller)), caller});
    }
    updateCrumbs();
}

/// The groups are those around the selection if it is in sight, or else around the middle of the view.
std::vector<PathBar::Crumb> PathBar::wantedCrumbs() const {
    const scene::Scene* scene = parts_.scene();
    if (scene == nullptr || !scene->model.hasSubgraph(scene->settings.subgraph)) {
        return {};
    }
    int node = parts_.navigator.currentNode();
    if (node < 0 || !scene->rectOf(node).touches(parts_.camera.visible())) {
        node = scene::centralNode(*scene, parts_.camera.visible());
    }
    std::vector<Crumb> crumbs;
    int inner = -1;
    for (int group = node < 0 ? -1 : scene->node(node).parent; group >= 0;
         group = scene->group(group).parent) {
        crumbs.push_back(
            {.text = displayText(scene->group(group).title), .closes = std::exchange(inner, group)});
    }
    const bool hasOthers = scene->model.subgraphCount() > 1;
    crumbs.push_back({subgraphTitle(scene->model, scene->settings.subgraph), {}, inner, hasOthers});
    crumbs.insert(crumbs.end(), callers_.rbegin(), callers_.rend());
    std::ranges::reverse(crumbs);
    return crumbs;
}

void PathBar::updateCrumbs() {
    std::vector<Crumb> wanted = wantedCrumbs();
    if (wanted == crumbs_) {
        return;
    }
    crumbs_ = std::move(wanted);
    for (QWidget* old : crumbBox_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        old->hide();
        old->deleteLater();
    }
    for (const Crumb& crumb : crumbs_) {
        if (&crumb != &crumbs_.front()) {
            crumbBox_->layout()->addWidget(new IconView(theme::icon("chevron-right", Color::MutedText), 12));
        }
        auto* button = new QToolButton;
        button->setText(withoutMnemonics(fontMetrics().elidedText(crumb.text, Qt::ElideMiddle, widestCrumb)));
        button->setFocusPolicy(Qt::TabFocus);
        if (crumb.isSubgraph) {
            button->setIcon(theme::icon("chevron-down", Color::MutedText));
            button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
            button->setToolTip(tr("Show another subgraph"));
            button->setObjectName("subgraphs");
        }
        connect(button, &QToolButton::clicked, this, [this, crumb, button] { activate(crumb, *button); });
        crumbBox_->layout()->addWidget(button);
    }
}

void PathBar::activate(const Crumb& crumb, const QWidget& button) {
    if (crumb.caller.valid()) {
        parts_.document.reveal(Object::of(crumb.caller));
    } else if (crumb.isSubgraph) {
        chooseSubgraph(button);
    } else if (crumb.closes >= 0) {
        parts_.navigator.toggleGroup(crumb.closes);
    } else if (crumbs_.size() == callers_.size() + 1) {
        parts_.navigator.goToStart();
    } else {
        parts_.navigator.leave();
    }
}

void PathBar::chooseSubgraph(const QWidget& button) {
    Document& document = parts_.document;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (int index = 0; index < document.model().subgraphCount(); ++index) {
        const QString title = fontMetrics().elidedText(subgraphTitle(document.model(), index),
                                                       Qt::ElideMiddle, 2 * widestCrumb);
        QAction* action = menu->addAction(withoutMnemonics(title) + QString("\tsg:%1").arg(index), &document,
                                          [&document, index] { document.select(Object::ofSubgraph(index)); });
        action->setCheckable(true);
        action->setChecked(index == document.subgraph());
    }
    menu->popup(button.mapToGlobal(button.rect().bottomLeft()));
}

void PathBar::updateNotice() {
    const SceneSource& source = parts_.source;
    const bool amiss = !source.notice().isEmpty();
    const bool partial = !source.only().empty();
    notice_->setText(amiss ? source.notice() : tr("Only the neighbourhood"));
    theme::setRole(notice_, amiss ? "warning" : "muted");
    notice_->setVisible(amiss || partial);
    remedy_->setText(source.canResume() ? tr("Lay Out Again") : tr("Show All"));
    remedy_->setVisible(source.canResume() || partial);
}

} // namespace circlet::canvas
