#include "app/gui/banners.h"

#include "core/base/error.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QAccessible>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QTimer>
#include <QToolButton>

namespace circlet {
namespace {

/// A list of a thousand obstacles must not push the graph off the screen.
QString firstLines(const QString& text) {
    constexpr qsizetype mostLines = 6;
    constexpr qsizetype mostCharacters = 900;
    const QString start = text.section('\n', 0, mostLines - 1).left(mostCharacters);
    return start.size() < text.size() ? start + " …" : text;
}

bool waitsForAnswer(const Banner& banner) {
    return banner.tone >= Tone::Warning && !banner.buttons.empty();
}

} // namespace

Banners::Banners(QWidget* parent) : QWidget(parent) {
    columnLayout(this, {8, 6, 8, 6}, 4);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    hide();
}

void Banners::add(Banner banner) {
    if (banner.document == nullptr && !waitsForAnswer(banner)) {
        banner.document = current_;
    }
    remove(banner.id, banner.document);
    QWidget* strip = makeStrip(banner);
    strips_.push_back({banner, strip});
    layout()->addWidget(strip);
    if (banner.tone < Tone::Warning) {
        removeLater(strip, banner);
    }
    arrangeButtons();
    updateVisibility();
    QAccessibleEvent alert(strip, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void Banners::removeLater(QWidget* strip, const Banner& banner) {
    auto* timer = new QTimer(strip);
    connect(timer, &QTimer::timeout, this, [this, strip, id = banner.id, document = banner.document] {
        if (strip->isVisible() && !strip->underMouse()) {
            remove(id, document);
        }
    });
    timer->start(std::chrono::seconds(banner.tone == Tone::Success ? 12 : 30));
}

QWidget* Banners::makeStrip(const Banner& banner) {
    QFrame* strip = frameWithRole(toneRole(banner.tone));
    strip->setAccessibleName(banner.text);
    QBoxLayout* row = rowLayout(strip, {10, 5, 5, 5}, 8);
    row->addWidget(new IconView(toneIcon(banner.tone)));
    QLabel* label = wrappedLabel(firstLines(banner.text));
    if (label->text() != banner.text) {
        label->setToolTip(plainToolTip(banner.text));
    }
    QBoxLayout* buttons = rowLayout(nullptr, {}, 8);
    buttons->addStretch();
    QBoxLayout* body = rowLayout(nullptr, {}, 6);
    body->setObjectName("body");
    body->addWidget(label, 1);
    body->addLayout(buttons);
    row->addLayout(body, 1);
    const auto close = [this, id = banner.id, document = banner.document] { remove(id, document); };
    for (const Banner::Button& button : banner.buttons) {
        auto* push = new QPushButton(withoutMnemonics(button.text));
        buttons->addWidget(push);
        connect(push, &QPushButton::clicked, this, [this, close, action = button.action] {
            close();
            try {
                if (action) {
                    action();
                }
            } catch (const Error& error) {
                add({.id = "error", .tone = Tone::Error, .text = displayLines(error.what())});
            }
        });
    }
    QToolButton* dismiss = iconButton("close", tr("Dismiss"));
    connect(dismiss, &QToolButton::clicked, this, close);
    row->addWidget(dismiss);
    return strip;
}

void Banners::resizeEvent(QResizeEvent* event) {
    QWidget::resizeEvent(event);
    arrangeButtons();
}

void Banners::arrangeButtons() {
    constexpr int leastForText = 320;
    for (const Strip& strip : strips_) {
        auto* body = strip.widget->findChild<QBoxLayout*>("body");
        const bool beside = width() - body->itemAt(1)->sizeHint().width() >= leastForText;
        body->setDirection(beside ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
    }
}

void Banners::remove(const QString& id) {
    removeIf([&](const Banner& banner) { return banner.id == id && shows(banner); });
}

void Banners::remove(const QString& id, const Document* document) {
    removeIf([&](const Banner& banner) { return banner.id == id && banner.document == document; });
}

void Banners::removeAllOf(const Document* document) {
    removeIf([document](const Banner& banner) { return banner.document == document; });
}

void Banners::removePassingOf(const Document* document) {
    removeIf(
        [document](const Banner& banner) { return banner.document == document && !waitsForAnswer(banner); });
}

void Banners::removeIf(const std::function<bool(const Banner&)>& condition) {
    for (const Strip& strip : strips_) {
        if (condition(strip.banner)) {
            strip.widget->hide();
            strip.widget->deleteLater();
        }
    }
    std::erase_if(strips_, [&condition](const Strip& strip) { return condition(strip.banner); });
    updateVisibility();
}

void Banners::setCurrentDocument(Document* document) {
    current_ = document;
    if (document != nullptr) {
        removePassingOf(nullptr);
    }
    updateVisibility();
}

bool Banners::shows(const Banner& banner) const {
    return banner.document == nullptr || banner.document == current_;
}

QStringList Banners::texts(Tone least) const {
    QStringList texts;
    for (const Strip& strip : strips_) {
        if (shows(strip.banner) && strip.banner.tone >= least) {
            texts.push_back(strip.banner.text);
        }
    }
    return texts;
}

void Banners::updateVisibility() {
    for (const Strip& strip : strips_) {
        strip.widget->setVisible(shows(strip.banner));
    }
    setVisible(!texts().isEmpty());
}

} // namespace circlet
