#pragma once

#include "core/data/evaluation.h"
#include "views/data/document_data.h"

#include <QWidget>

class QGridLayout;
class QLabel;
class QListWidget;
class QPushButton;

namespace circlet {

class DataChooser;
class EmptyState;

/// Measures one document's model on its data set, and shows the worst samples.
class EvaluatePanel : public QWidget {
    Q_OBJECT

public:
    EvaluatePanel(Document& document, AskPath askPath, QWidget* parent = nullptr);

    void evaluate();

signals:
    /// The person wants to run it. `held` is null if the model has changed since.
    void sampleChosen(std::size_t index, const circlet::HeldSample* held);

private:
    /// What is evaluated.
    struct Subject {
        Model model;
        DataChoice data;
        std::string signature;
        std::optional<Model> against;
    };
    struct Report {
        Subject subject;
        /// Nothing if it failed.
        std::optional<Evaluation> evaluation;
        /// One for each of the worst samples.
        std::vector<QImage> pictures;
        QString failure;
    };
    enum class Against : std::uint8_t { Nothing, Opened, File };

    QWidget* makeContent();
    void fillAgainstMenu(QMenu& menu);
    void chooseFile();
    void setAgainst(Against against);
    Subject subject() const;
    bool isCurrent() const;
    void accept(Report report);
    void showFigures(const Evaluation& evaluation);
    void showWorst(const Evaluation& evaluation, const std::vector<QImage>& pictures);
    void chooseSample(int row);
    void showState();

    Document& document_;
    DocumentData& data_;
    AskPath askPath_;
    Against against_ = Against::Opened;
    Model other_;
    QString otherName_;
    std::optional<Report> report_;
    DataChooser* chooser_;
    QPushButton* againstButton_;
    QGridLayout* figures_ = nullptr;
    QLabel* notes_;
    QLabel* worstTitle_;
    QListWidget* worst_;
    EmptyState* empty_;
    Job openJob_;
    Job job_;
};

} // namespace circlet
