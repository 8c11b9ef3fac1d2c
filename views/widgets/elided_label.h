#pragma once

#include <QLabel>

namespace circlet {

/// A sentence or a list loses its end. A name or a path, which is known by both ends, loses its middle.
QString cutToFit(const QFontMetrics& metrics, const QString& text, int width);

/// One line of plain text that gives way when room is short, and then shows the whole in its tooltip.
class ElidedLabel : public QLabel {
    Q_OBJECT

public:
    explicit ElidedLabel(const QString& text = {}, Qt::TextElideMode mode = Qt::ElideRight,
                         QWidget* parent = nullptr);

    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Qt::TextElideMode mode_;
};

} // namespace circlet
