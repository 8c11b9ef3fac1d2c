#include "views/canvas/legend.h"

#include "core/base/text.h"
#include "views/canvas/emphasis.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QToolButton>

namespace circlet::canvas {
namespace {

/// One colour, or without one the scale of heat.
class Swatch : public QWidget {
public:
    explicit Swatch(std::optional<scene::Hue> hue) : hue_(hue) {
        if (hue) {
            setFixedSize(12, 12);
        } else {
            setMinimumWidth(150);
            setFixedHeight(8);
        }
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        constexpr int stops = 24;
        QLinearGradient scale(0, 0, width(), 0);
        for (int i = 0; i <= stops; ++i) {
            const double share = static_cast<double>(i) / stops;
            scale.setColorAt(share, QColor::fromRgb(hue_ ? currentPalette().of(*hue_)
                                                         : currentPalette().heatColor(share)));
        }
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(scale);
        painter.drawRoundedRect(rect(), 3, 3);
    }

private:
    std::optional<scene::Hue> hue_;
};

QBoxLayout* endsOf(QWidget* left, QWidget* right) {
    QBoxLayout* row = rowLayout(nullptr, {}, theme::spacing());
    row->addWidget(left);
    row->addStretch();
    row->addWidget(right);
    return row;
}

} // namespace

QWidget* swatchOf(scene::Hue hue) {
    return new Swatch(hue);
}

QWidget* heatScale() {
    return new Swatch(std::nullopt);
}

Legend::Legend(QWidget* canvas) : QFrame(canvas) {
    setObjectName("legend");
    setAccessibleName(tr("Legend"));
    setCursor(Qt::ArrowCursor);
    setAttribute(Qt::WA_NoMousePropagation);
    theme::setRole(this, "card");
    columnLayout(this, {10, 4, 6, 8})->setSizeConstraint(QLayout::SetFixedSize);
    move(theme::margin(), theme::margin());
    hide();
}

void Legend::show(const std::optional<scene::Legend>& legend) {
    if (content_ != nullptr) {
        // Later, since its button may be the caller.
        content_->hide();
        std::exchange(content_, nullptr)->deleteLater();
    }
    setVisible(legend.has_value());
    if (!legend) {
        return;
    }
    content_ = new QWidget;
    QBoxLayout* column = columnLayout(content_, {}, legend->hottest.empty() ? 0 : 4);
    QLabel* title = plainLabel(displayText(legend->title));
    theme::setRole(title, "heading");
    QToolButton* close = iconButton("close", tr("Hide the colours"));
    connect(close, &QToolButton::clicked, this, &Legend::closeRequested);
    column->addLayout(endsOf(title, close));
    if (!legend->hottest.empty()) {
        column->addWidget(heatScale());
        column->addLayout(
            endsOf(plainLabel(displayText(legend->coldest)), plainLabel(displayText(legend->hottest))));
    }
    for (const scene::Legend::Entry& entry : legend->entries) {
        auto* name = new QToolButton;
        name->setText(withoutMnemonics(displayText(entry.name)));
        name->setToolTip(tr("Select these operators"));
        name->setFocusPolicy(Qt::TabFocus);
        name->setFixedHeight(21);
        connect(name, &QToolButton::clicked, this, [this, kind = entry.kind] { emit classChosen(kind); });
        QLabel* count = plainLabel(displayText(formatCount(entry.count)));
        theme::setRole(count, "muted");
        QBoxLayout* row = rowLayout(nullptr, {0, 0, 5, 0});
        row->addWidget(swatchOf(entry.hue));
        row->addLayout(endsOf(name, count), 1);
        column->addLayout(row);
    }
    layout()->addWidget(content_);
}

} // namespace circlet::canvas
