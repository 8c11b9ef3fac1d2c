#pragma once

#include "core/analysis/cost.h"
#include "views/document.h"
#include "views/inspector/page.h"

#include <QHash>
#include <QPointer>
#include <QSet>

namespace circlet::inspector {

/// What pages are made from and act through: the document, and the person's choices in the inspector.
class Session : public QObject {
    Q_OBJECT

public:
    /// Turns typed text into a line of the edit script.
    using LineMaker = std::function<std::string(const std::string& text)>;

    explicit Session(QWidget& host);

    void setDocument(Document* document);
    bool hasDocument() const { return document_ != nullptr; }
    Document& document() const { return *document_; }
    const Model& model() const { return document_->model(); }

    /// Of the whole model, worked out in the background. Null at first, and after an edit the one before,
    /// until `choicesChanged`.
    const OperatorCost* cost();

    // Lines name objects by index, so these callbacks refuse to run once the model has changed.
    /// `slow` edits run in the background.
    Commit edit(LineMaker line, bool slow = false) const;
    Callback run(const std::string& line) const;
    /// `set PATH TEXT FLAGS`
    Commit set(const std::string& path, const std::string& flags = {}, bool slow = false) const;
    Callback reveal(const Object& object) const;
    /// Lets the person choose a tensor of the subgraph, then runs `start` followed by that tensor.
    Callback pickTensor(int subgraph, const std::string& start);

    /// Switches that outlast the selection, such as whether an input shows its details.
    bool isOn(const QString& key) const { return switches_.contains(key); }
    void setOn(const QString& key, bool on);
    /// A chevron that flips the switch.
    RowAction expander(const QString& key);
    /// A choice between two texts, of which the second means on.
    Row switchRow(const QString& key, const QString& label, const QStringList& texts);

    /// How many entries of a long list to show. If not all, `addMoreRow` offers the rest.
    std::size_t shownOf(const QString& list, std::size_t count) const;
    void addMoreRow(Rows& rows, const QString& list, std::size_t count);
    /// Both in one: what `addEntry` adds for each entry that is shown, and the offer of the rest.
    Rows listRows(const QString& list, std::size_t count,
                  const std::function<void(Rows& rows, std::size_t index)>& addEntry);
    /// Whether the row with this key is `wanted`, or was so earlier for this object: a row must not vanish
    /// while it is edited.
    bool staysShown(const QString& key, bool wanted);
    /// Forgets what holds only for one object.
    void leaveObject();

signals:
    void choicesChanged();
    /// By the id of one of the window's actions.
    void actionRequested(const QString& id);
    /// Asks for the section with this id to be brought into sight.
    void sectionRequested(const QString& id);
    void failed(const QString& message);

private:
    void countCost();

    QWidget& host_;
    QPointer<Document> document_;
    QSet<QString> switches_;
    QHash<QString, std::size_t> shown_;
    QSet<QString> staying_;
    std::optional<OperatorCost> cost_;
    /// The model that the last count was started for.
    std::optional<Model> counted_;
    Job costJob_;
};

/// The switch by which an edit of a constant reaches all who share it.
inline constexpr auto allReadersSwitch = "all-readers";

} // namespace circlet::inspector
