#pragma once

#include "views/data/document_data.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace circlet {

class DataDialog;
class ElidedLabel;

/// One row that chooses the document's data set and says what it holds. A button opens its preprocessing and
/// preview. All choosers of a document show the same.
class DataChooser : public QWidget {
    Q_OBJECT

public:
    DataChooser(Document& document, AskPath askPath, QWidget* parent = nullptr);

    const DataChoice& choice() const { return data_.choice(); }
    /// Absolute; empty for none.
    const std::string& path() const { return choice().path; }
    const DataOptions& options() const { return choice().options; }
    /// The former labels are dropped, and so is the preprocessing if a file follows a folder.
    void setPath(const std::string& path);
    void browseFile();
    void browseFolder();
    /// Shows this in the place of the first sample; a null one shows none.
    void setPicture(const QImage& picture);

signals:
    /// Also when another panel made the change.
    void changed();

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showPreview();

    DocumentData& data_;
    AskPath askPath_;
    QLineEdit* path_;
    QLabel* picture_;
    std::optional<QImage> ownPicture_;
    ElidedLabel* summary_;
    /// Made when it is first opened.
    DataDialog* dialog_ = nullptr;
};

} // namespace circlet
