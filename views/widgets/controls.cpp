#include "views/widgets/controls.h"

#include "views/text.h"

#include <QBoxLayout>
#include <QFrame>
#include <QPainter>
#include <QToolButton>

#include <array>

namespace circlet {
namespace {

struct ToneLook {
    const char* icon;
    Color color;
    const char* role;
};

constexpr std::array<ToneLook, 4> toneLooks{{{"info", Color::Info, "info-note"},
                                             {"success", Color::Success, "success-note"},
                                             {"warning", Color::Warning, "warning-note"},
                                             {"error", Color::Error, "error-note"}}};

QBoxLayout* boxLayout(QBoxLayout::Direction direction, QWidget* parent, const QMargins& margins,
                      int spacing) {
    auto* layout = new QBoxLayout(direction, parent);
    layout->setContentsMargins(margins);
    layout->setSpacing(spacing);
    return layout;
}

} // namespace

IconView::IconView(QIcon icon, int side, QWidget* parent) : QWidget(parent), icon_(std::move(icon)) {
    setFixedSize(side, side);
}

void IconView::setIcon(const QIcon& icon) {
    icon_ = icon;
    update();
}

void IconView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    icon_.paint(&painter, rect());
}

QIcon toneIcon(Tone tone) {
    const ToneLook& look = toneLooks[static_cast<std::size_t>(tone)];
    return theme::icon(look.icon, look.color);
}

const char* toneRole(Tone tone) {
    return toneLooks[static_cast<std::size_t>(tone)].role;
}

QToolButton* iconButton(const QString& icon, const QString& name, QWidget* parent) {
    auto* button = new QToolButton(parent);
    button->setIcon(theme::icon(icon, Color::MutedText));
    button->setIconSize({16, 16});
    button->setFixedSize(24, 24);
    button->setToolTip(plainToolTip(name));
    button->setAccessibleName(name);
    return button;
}

QFrame* frameWithRole(const char* role, QWidget* parent) {
    auto* frame = new QFrame(parent);
    theme::setRole(frame, role);
    return frame;
}

QBoxLayout* rowLayout(QWidget* parent, const QMargins& margins, int spacing) {
    return boxLayout(QBoxLayout::LeftToRight, parent, margins, spacing);
}

QBoxLayout* columnLayout(QWidget* parent, const QMargins& margins, int spacing) {
    return boxLayout(QBoxLayout::TopToBottom, parent, margins, spacing);
}

QFrame* controlBar(int padding, std::initializer_list<QWidget*> controls, const QWidget* wide) {
    QFrame* bar = frameWithRole("bar");
    QBoxLayout* row = rowLayout(bar, {theme::margin(), padding, theme::margin(), padding}, theme::spacing());
    for (QWidget* control : controls) {
        if (control == nullptr) {
            row->addStretch();
        } else {
            row->addWidget(control, control == wide ? 1 : 0);
        }
    }
    return bar;
}

} // namespace circlet
