#pragma once

#include "views/inspector/page.h"

#include <QFrame>

class QAbstractButton;
class QBoxLayout;
class QCheckBox;
class QLabel;

namespace circlet::inspector {

class ChoiceBox;
class LinkButton;
class ValueField;

/// The widgets of one row.
class RowView : public QFrame {
    Q_OBJECT

public:
    /// `name` becomes the object name of its control.
    RowView(const Row& row, const QString& name, QWidget* parent);

    /// Whether it has the widgets that this row needs.
    bool suits(const Row& row) const;
    /// With `replace`, text that was typed and the reason for refusing it go.
    void showRow(Row row, bool replace);
    void setLabelWidth(int width);
    /// From now on it does nothing, whatever is typed in it.
    void retire();
    /// In the order for Tab.
    const QList<QWidget*>& controls() const { return controls_; }

private:
    void buildNote();
    void buildLine();
    void buildFacts();
    QWidget* buildControl();
    void addActionButton(QAbstractButton* button, QBoxLayout& layout);
    void showValue(bool replace);
    void showChoices();
    void showActions();
    void showMenu();
    void commit(const QString& text);
    bool attempt(const Callback& callback);
    void showRefusal(const QString& reason);

    Row row_;
    QBoxLayout* column_;
    QLabel* label_ = nullptr;
    QWidget* control_ = nullptr;
    ValueField* field_ = nullptr;
    ChoiceBox* choice_ = nullptr;
    QCheckBox* flag_ = nullptr;
    LinkButton* link_ = nullptr;
    LinkButton* detail_ = nullptr;
    LinkButton* factsLink_ = nullptr;
    QLabel* facts_ = nullptr;
    QBoxLayout* factsColumn_ = nullptr;
    QLabel* paragraph_ = nullptr;
    QLabel* refusal_ = nullptr;
    QAbstractButton* more_ = nullptr;
    QList<QAbstractButton*> buttons_;
    QList<QWidget*> controls_;
};

} // namespace circlet::inspector
