#pragma once

#include "core/verify/repair.h"
#include "views/job.h"

#include <QScrollArea>

class QBoxLayout;
class QLabel;

namespace circlet {

/// All about one row of the Problems panel: the whole message, each fix with a preview, and the explanation.
class ProblemDetails : public QScrollArea {
    Q_OBJECT

public:
    explicit ProblemDetails(QWidget* parent = nullptr);

    /// `members` are what a fix would apply to, as indices into the verification's diagnostics.
    void showProblem(const Verification& verification, const Diagnostic& diagnostic,
                     const std::vector<std::size_t>& members);
    void showHint();
    void focusFirstFix();

signals:
    void fixChosen(std::size_t choice);

private:
    void startPage();
    QLabel* addText(const QString& text, const char* role = nullptr);
    QLabel* addFix(const Fix& fix, std::size_t choice, std::size_t count);
    void addExplanation(const std::string& code);

    QBoxLayout* page_ = nullptr;
    Job previewJob_;
};

} // namespace circlet
