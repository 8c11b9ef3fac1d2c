#pragma once

#include "views/job.h"
#include "views/search/entry_list.h"

#include <QLineEdit>
#include <QPointer>

namespace circlet {

class Document;

/// Searches the model as one types. A pasted log of ONE's importer selects what it is about.
class SearchBox : public QLineEdit {
    Q_OBJECT

public:
    explicit SearchBox(QWidget* parent = nullptr);

    void setDocument(Document* document);
    /// Takes the focus and shows the results.
    void begin();
    /// Selects the next result or the previous one.
    void step(int by);
    const Entries& results() const { return list_->entries(); }
    QSize sizeHint() const override;

signals:
    /// The focus should go back to the graph.
    void left();
    /// A log has led to a problem.
    void problemFound();

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    struct Found {
        Entries entries;
        std::vector<Object> objects;
    };

    void search();
    void searchLog(const std::string& pasted);
    void searchQuery(const std::string& query);
    void showFound(Found found);
    void placeList();
    void whenFound(const std::function<void()>& action);
    void reveal(int row);
    void accept(bool all);

    QPointer<Document> document_;
    EntryList* list_;
    std::vector<Object> objects_;
    /// The model has changed since the search.
    bool stale_ = true;
    std::function<void()> whenFound_;
    Job job_;
};

} // namespace circlet
