#pragma once

#include "core/model/model.h"
#include "views/job.h"

#include <QWidget>

class QFrame;
class QLabel;

namespace circlet::ports {

/// Shows script lines, tries them in the background, and says what they would do or why they fail.
class EditPreview : public QWidget {
    Q_OBJECT

public:
    explicit EditPreview(QWidget* parent = nullptr);

    /// Without lines it hides.
    void tryLines(const Model& model, const std::vector<std::string>& lines);
    void showFailure(const QString& message);

signals:
    void judged(bool works);

private:
    void showOutcome(const QString& text, bool works);

    QLabel* script_;
    QFrame* strip_;
    QLabel* outcome_;
    Job job_;
};

} // namespace circlet::ports
