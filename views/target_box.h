#pragma once

#include "views/inspector/controls.h"

#include <QPointer>

namespace circlet {

class Document;

/// Chooses who is to take the document's model.
class TargetBox : public inspector::ChoiceBox {
    Q_OBJECT

public:
    explicit TargetBox(QWidget* parent = nullptr);

    void setDocument(Document* document);

signals:
    void profileWanted();
    /// The profile that was chosen can no longer be read.
    void failed(const QString& message);

private:
    void listTargets();
    void choose(int entry);
    void showTarget();
    void askForRelease();

    QPointer<Document> document_;
};

} // namespace circlet
