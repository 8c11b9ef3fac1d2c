// The controls in the inspector's rows.
#pragma once

#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>

namespace circlet::inspector {

/// Enter and leaving commit what was typed, and Escape reverts it.
class ValueField : public QLineEdit {
    Q_OBJECT

public:
    explicit ValueField(QWidget* parent = nullptr);

    /// What the model holds. Text that is being typed, or was refused, stays unless `replace` is set.
    void setValue(const QString& value, bool replace);
    void revert();

signals:
    /// Call `revert` if the text is taken.
    void committed(const QString& text);
    void reverted();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    bool isEdited() const { return text() != value_; }

    QString value_;
};

/// Leaves the wheel to the page unless it has the focus.
class ChoiceBox : public QComboBox {
    Q_OBJECT

public:
    explicit ChoiceBox(QWidget* parent = nullptr);

protected:
    void wheelEvent(QWheelEvent* event) override;
};

/// A link whose text gives way at its end when room is short.
class LinkButton : public QPushButton {
    Q_OBJECT

public:
    explicit LinkButton(QWidget* parent = nullptr);

    void setPlainText(const QString& text);
    /// From now on its text takes more lines instead.
    void setWraps();
    QSize minimumSizeHint() const override;
    int heightForWidth(int width) const override;

protected:
    void paintEvent(QPaintEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    /// For its text, in a button of this width.
    int roomIn(int width) const;

    QString plainText_;
};

} // namespace circlet::inspector
