#pragma once

#include "views/empty_state.h"

#include <QPointer>

class QTreeWidget;

namespace circlet {

class Document;

/// The undo steps of a document. Choosing one undoes or redoes up to it.
class HistoryPanel : public QWidget {
    Q_OBJECT

public:
    explicit HistoryPanel(QWidget* parent = nullptr);

    void setDocument(Document* document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void copyLines() const;

    QPointer<Document> document_;
    QTreeWidget* list_;
    EmptyState* empty_;
};

} // namespace circlet
