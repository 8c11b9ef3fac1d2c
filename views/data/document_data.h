#pragma once

#include "core/data/data_options.h"
#include "core/model/model.h"
#include "views/job.h"

#include <QImage>

namespace circlet {

class Document;

/// A file dialog. Empty if the person cancels.
using AskPath = std::function<QString(const QString& title, const QString& filter)>;

/// Asks for a second model, and opens it as `job`. `use` gets it with its file's name, ready to show.
void chooseOtherModel(const AskPath& askPath, const QString& title, Job& job,
                      std::function<void(const Model& model, const QString& name)> use);

/// Of UINT8 [height, width, 3], with its longer side so long. Small ones keep their pixels sharp.
QImage thumbnailOf(const Array& picture, int side);

/// A look at a data set, as the model gets it.
struct DataPreview {
    struct Sample {
        QString title;
        /// Null if it is no picture.
        QImage picture;
    };

    /// 0 if it cannot be used; then `summary` says why.
    std::size_t size = 0;
    QString summary;
    QStringList notes;
    /// A few, spread over the beginning.
    std::vector<Sample> samples;
    /// "The first sample holds values from -1 to 1."
    QString range;
};

/// The data set that a document's panels share.
class DocumentData : public QObject {
    Q_OBJECT

public:
    /// Made at the first call, and owned by the document.
    static DocumentData& of(Document& document);

    const Document& document() const { return document_; }
    const DataChoice& choice() const { return choice_; }
    void setChoice(const DataChoice& choice);
    /// The signature whose inputs it holds; empty for the first subgraph.
    const std::string& signature() const { return signature_; }
    void setSignature(const std::string& key);

    /// Null without a data set, and until `previewChanged` after a change. Asking starts the work.
    const DataPreview* preview();

signals:
    void changed();
    void previewChanged();

private:
    explicit DocumentData(Document& document);
    void dropPreview();

    Document& document_;
    DataChoice choice_;
    std::string signature_;
    std::optional<DataPreview> preview_;
    Job job_;
};

} // namespace circlet
