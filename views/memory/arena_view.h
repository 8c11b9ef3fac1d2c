#pragma once

#include "core/memory/arena.h"
#include "core/model/object.h"

#include <QWidget>

namespace circlet {

/// An arena: each tensor is a box, with time to the right and offsets upward. The wheel zooms into the time.
class ArenaView : public QWidget {
    Q_OBJECT

public:
    explicit ArenaView(QWidget* parent = nullptr);

    void setPlan(std::shared_ptr<const ArenaPlan> plan);
    /// The bytes that the device leaves for the arena, drawn as a line if the arena comes near it.
    void setLimit(std::optional<std::int64_t> limit);
    /// Marks these tensors, and the moments and operands of these operators.
    void setSelection(const std::vector<Object>& selection);
    /// Of a tensor of the plan's timeline.
    QRectF boxOf(std::size_t index) const;

signals:
    void picked(const circlet::Object& object);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QRectF plot() const;
    double xOf(double moment) const;
    double yOf(std::int64_t offset) const;
    std::int64_t top() const;
    double momentAt(double x) const;
    std::optional<std::size_t> tensorAt(QPointF point) const;
    void showMoments(double first, double count);
    void pickMoment(std::size_t moment);
    void paintColumns(QPainter& painter, const std::unordered_set<OpId>& operators,
                      const QColor& color) const;
    void paintBoxes(QPainter& painter) const;
    void paintAxes(QPainter& painter) const;

    std::shared_ptr<const ArenaPlan> plan_;
    std::optional<std::int64_t> limit_;
    std::unordered_set<TensorId> markedTensors_;
    std::unordered_set<OpId> markedOperators_;
    /// Where the arrow keys start.
    std::size_t moment_ = 0;
    /// The moments in sight.
    double first_ = 0;
    double count_ = 1;
};

} // namespace circlet
