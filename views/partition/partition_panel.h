#pragma once

#include "views/widgets/document_panel.h"

class QCheckBox;
class QLabel;
class QMenu;

namespace circlet {

class EmptyState;
class RowList;
struct Partition;

/// How the model splits between the tab's target and the CPU, or by a .part file. It colours the graph.
class PartitionPanel : public DocumentPanel {
    Q_OBJECT

public:
    explicit PartitionPanel(QWidget* parent = nullptr);

    /// An empty path goes back to the tab's target.
    void setPartFile(const QString& path);
    /// Adds an entry for each back end that some of the selected operators are not on.
    void addMoves(QMenu& menu);

signals:
    void profileWanted();
    void partFileWanted();
    /// `line` is the recipe line of what is on show, which lacks only the path.
    void writeWanted(const QString& line, bool asPackage);

protected:
    void forget() override;
    void attach(Document& document, QObject* context) override;
    void refresh() override;
    bool isWanted() const override;

private:
    struct Choices;
    Choices& choices() const;
    QWidget* makeBar();
    void fillWriteMenu(QMenu& menu);
    void moveSelection(const std::string& backend);
    QString recipeLine() const;
    void showPartition(std::shared_ptr<const Partition> partition);
    void showNothing(const QString& title, const QString& hint, const QString& button = {});
    void colorGraph();
    void markSelection();

    std::shared_ptr<const Partition> partition_;
    RowList* parts_;
    RowList* causes_;
    QLabel* summary_;
    QLabel* notes_;
    QCheckBox* colors_;
    std::vector<QWidget*> needingParts_;
    EmptyState* state_ = nullptr;
    Job job_;
};

} // namespace circlet
