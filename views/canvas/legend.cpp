#include "views/canvas/legend.h"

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
    explicit Swatch(const QColor& color = {}) : color_(color) {
        if (color.isValid()) {
            setFixedSize(12, 12);
        } else {
            setMinimumSize(150, 8);
        }
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        constexpr int stops = 24;
        QLinearGradient scale(0, 0, width(), 0);
        for (int i = 0; i <= stops; ++i) {
            const double share = static_cast<double>(i) / stops;
            scale.setColorAt(share, color_.isValid() ? color_ : Emphasis::heatColor(share));
        }
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(scale);
        painter.drawRoundedRect(rect(), 3, 3);
    }

private:
    QColor color_;
};

QBoxLayout* endsOf(QWidget* left, QWidget* right) {
    QBoxLayout* row = rowLayout(nullptr, {}, theme::spacing());
    row->addWidget(left);
    row->addStretch();
    row->addWidget(right);
    return row;
}

} // namespace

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

void Legend::show(const GraphOverlay* overlay, std::optional<double> hottest) {
    if (content_ != nullptr) {
        // Later, since its button may be the caller.
        content_->hide();
        std::exchange(content_, nullptr)->deleteLater();
    }
    setVisible(overlay != nullptr);
    if (overlay == nullptr) {
        return;
    }
    content_ = new QWidget;
    QBoxLayout* column = columnLayout(content_, {}, 4);
    QLabel* title = plainLabel(overlay->title);
    theme::setRole(title, "heading");
    QToolButton* close = iconButton("close", tr("Hide the overlay"));
    connect(close, &QToolButton::clicked, this, &Legend::closeRequested);
    column->addLayout(endsOf(title, close));
    if (hottest) {
        const auto describe = [&](double amount) {
            return plainLabel(overlay->describe ? overlay->describe(amount) : QString::number(amount));
        };
        column->addWidget(new Swatch);
        column->addLayout(endsOf(describe(0), describe(*hottest)));
    }
    for (const GraphOverlay::LegendEntry& entry : overlay->legend) {
        QBoxLayout* row = rowLayout(nullptr, {}, theme::spacing());
        row->addWidget(new Swatch(entry.color));
        row->addWidget(plainLabel(entry.text), 1);
        column->addLayout(row);
    }
    layout()->addWidget(content_);
}

} // namespace circlet::canvas
