#pragma once

#include "views/problems/problem_tree.h"

#include <QFrame>

class QComboBox;
class QLineEdit;
class QPushButton;
class QToolButton;

namespace circlet {

/// The filters and buttons above the list of problems.
class ProblemBar : public QFrame {
    Q_OBJECT

public:
    explicit ProblemBar(QWidget* parent = nullptr);

    ProblemFilter filter() const;
    void clearFilter();
    /// Leaves out the list of codes, which the text filter finds too.
    void setNarrow(bool narrow);
    /// Updates the counts, the codes to choose from and whether there is anything to fix.
    void describe(const std::vector<const Diagnostic*>& problems);

signals:
    void filterChanged();
    void weightsRequested();
    void fixAllRequested();
    void choiceRequested();

private:
    void listCodes(const std::vector<const Diagnostic*>& problems);

    /// By `Severity`.
    std::array<QToolButton*, 3> severities_{};
    QComboBox* code_;
    QLineEdit* text_;
    QPushButton* fixAll_;
    QPushButton* choose_;
};

} // namespace circlet
