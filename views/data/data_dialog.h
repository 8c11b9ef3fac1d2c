#pragma once

#include "views/data/document_data.h"

#include <QDialog>

class QComboBox;
class QFormLayout;
class QLabel;
class QListWidget;

namespace circlet {

/// Absolute, for what a person typed or pasted; empty for nothing.
std::string typedPath(const QString& text);
/// A grid of pictures with text beneath each.
QListWidget* makePictureList(int pictureSide, QSize cell);
/// Unlike a plain icon, it keeps its colours when it is selected.
QIcon pictureIcon(const QImage& picture);

/// The labels and preprocessing of a document's data set, beside a preview that follows them. It is not
/// modal.
class DataDialog : public QDialog {
    Q_OBJECT

public:
    DataDialog(DocumentData& data, AskPath askPath, QWidget* parent);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Field {
        /// Empty for the default.
        std::function<QString()> text;
        std::function<void(const QString&)> setText;
        QWidget* widget = nullptr;
    };

    void addText(const char* setting, const QString& label, const QString& placeholder);
    void addFile(const char* setting, const QString& label, const QString& placeholder);
    /// Each choice is what is shown, and the setting's text.
    void addChoice(const char* setting, const QString& label,
                   const std::vector<std::pair<QString, QString>>& choices);
    void commit(std::string_view setting);
    void showChoice();
    void showPreview();

    DocumentData& data_;
    AskPath askPath_;
    QFormLayout* form_;
    QComboBox* signatures_;
    std::map<std::string_view, Field> fields_;
    QLabel* problem_;
    QListWidget* pictures_;
    QLabel* summary_;
    QLabel* notes_;
};

} // namespace circlet
