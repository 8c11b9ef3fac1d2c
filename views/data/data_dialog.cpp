#include "views/data/data_dialog.h"

#include "core/base/error.h"
#include "views/document.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDir>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QToolButton>

namespace circlet {

std::string typedPath(const QString& text) {
    QString path = text.trimmed();
    path = path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path;
    return path.isEmpty() ? "" : toPath(QFileInfo(path).absoluteFilePath());
}

QListWidget* makePictureList(int pictureSide, QSize cell) {
    auto* list = new QListWidget;
    list->setViewMode(QListView::IconMode);
    list->setMovement(QListView::Static);
    list->setResizeMode(QListView::Adjust);
    list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    list->setIconSize({pictureSide, pictureSide});
    list->setGridSize(cell);
    list->setTextElideMode(Qt::ElideMiddle);
    list->setFont(theme::font(Font::Small));
    return list;
}

QIcon pictureIcon(const QImage& picture) {
    if (picture.isNull()) {
        return theme::icon("tensor", Color::MutedText);
    }
    const QPixmap pixmap = QPixmap::fromImage(picture);
    QIcon icon(pixmap);
    icon.addPixmap(pixmap, QIcon::Selected);
    return icon;
}

DataDialog::DataDialog(DocumentData& data, AskPath askPath, QWidget* parent)
    : QDialog(parent), data_(data), askPath_(std::move(askPath)), form_(new QFormLayout),
      signatures_(new QComboBox), problem_(wrappedLabel()), pictures_(makePictureList(96, {124, 140})),
      summary_(wrappedLabel()), notes_(wrappedLabel()) {
    setWindowTitle(tr("Prepare the Data Set"));
    form_->addRow(tr("Signature"), signatures_);
    connect(signatures_, &QComboBox::activated, this,
            [this] { data_.setSignature(signatures_->currentData().toByteArray().toStdString()); });
    addFile("labels", tr("Labels"), tr("From the data or its subfolders"));
    addFile("classes", tr("Class names"), tr("From the metadata"));
    addText("scores", tr("Output with scores"), tr("The only one"));
    addText("limit", tr("Samples at most"), tr("All"));
    addText("size", tr("Scale to"), tr("The input's size, 256 or 320x240"));
    addChoice("crop", tr("Proportions"),
              {{tr("Stretch to fit"), ""}, {tr("Keep, and crop the middle"), "center"}});
    addChoice("pixels", tr("Pixels"),
              {{tr("By the numbers below, or the metadata"), ""},
               {tr("From 0 to 1"), "0..1"},
               {tr("From -1 to 1"), "-1..1"},
               {tr("From 0 to 255"), "0..255"},
               {tr("ImageNet's mean and deviation"), "imagenet"}});
    addText("mean", tr("Mean"), tr("One number, or three"));
    addText("deviation", tr("Deviation"), tr("One number, or three"));
    addChoice("channels", tr("Channel order"), {{tr("RGB"), ""}, {tr("BGR"), "bgr"}});
    problem_->setObjectName("data-problem");
    theme::setRole(problem_, "error");
    form_->addRow(problem_);

    pictures_->setAccessibleName(tr("Samples as the model sees them"));
    pictures_->setSelectionMode(QAbstractItemView::NoSelection);
    pictures_->setFocusPolicy(Qt::NoFocus);
    pictures_->setMinimumSize(4 * 124 + 24, 140 + 8);
    summary_->setObjectName("data-details");
    theme::setRole(notes_, "warning");
    auto* close = new QPushButton(tr("Close"));
    close->setAutoDefault(false);
    connect(close, &QPushButton::clicked, this, &QDialog::accept);

    QBoxLayout* preview = columnLayout(nullptr, {}, theme::spacing());
    preview->addWidget(pictures_, 1);
    preview->addWidget(summary_);
    preview->addWidget(notes_);
    preview->addWidget(close, 0, Qt::AlignRight);
    const int margin = 2 * theme::margin();
    QBoxLayout* row = rowLayout(this, {margin, margin, margin, margin}, margin);
    form_->setSpacing(theme::spacing());
    row->addLayout(form_);
    row->addLayout(preview, 1);
    resize(960, 520);
    connect(&data_, &DocumentData::changed, this, &DataDialog::showChoice);
    connect(&data_, &DocumentData::previewChanged, this, &DataDialog::showPreview);
}

void DataDialog::addText(const char* setting, const QString& label, const QString& placeholder) {
    auto* edit = new QLineEdit;
    edit->setObjectName(QString("data-") + setting);
    edit->setAccessibleName(label);
    edit->setPlaceholderText(placeholder);
    connect(edit, &QLineEdit::editingFinished, this, [this, edit, setting] {
        if (edit->isModified()) {
            commit(setting);
        }
    });
    fields_[setting] = {[edit] { return edit->text().trimmed(); },
                        [edit](const QString& text) { edit->setText(text); }, edit};
    form_->addRow(label, edit);
}

void DataDialog::addFile(const char* setting, const QString& label, const QString& placeholder) {
    addText(setting, label, placeholder);
    auto* edit = static_cast<QLineEdit*>(fields_[setting].widget);
    QAction* browse = edit->addAction(theme::icon("open"), QLineEdit::TrailingPosition);
    browse->setText(tr("Browse"));
    connect(browse, &QAction::triggered, this, [this, edit, label, setting] {
        if (const QString file = askPath_(label, tr("Lists (*.txt *.csv *.tsv *.npy);;All files (*)"));
            !file.isEmpty()) {
            edit->setText(file);
            commit(setting);
        }
    });
}

void DataDialog::addChoice(const char* setting, const QString& label,
                           const std::vector<std::pair<QString, QString>>& choices) {
    auto* box = new QComboBox;
    box->setObjectName(QString("data-") + setting);
    box->setAccessibleName(label);
    for (const auto& [shown, text] : choices) {
        box->addItem(shown, text);
    }
    connect(box, &QComboBox::activated, this, [this, setting] { commit(setting); });
    fields_[setting] = {[box] { return box->currentData().toString(); },
                        [box](const QString& text) { box->setCurrentIndex(box->findData(text)); }, box};
    form_->addRow(label, box);
}

void DataDialog::commit(std::string_view setting) {
    // A range and numbers exclude each other, and the later one wins.
    if (!fields_.at(setting).text().isEmpty() && setting == "pixels") {
        fields_.at("mean").setText("");
        fields_.at("deviation").setText("");
    } else if (!fields_.at(setting).text().isEmpty() && (setting == "mean" || setting == "deviation")) {
        fields_.at("pixels").setText("");
    }
    DataChoice choice{data_.choice().path};
    for (const DataSetting& each : dataSettings()) {
        const Field& field = fields_.at(each.name);
        try {
            if (!field.text().isEmpty()) {
                each.read(choice.options, each.isFile ? typedPath(field.text()) : field.text().toStdString());
            }
        } catch (const Error& error) {
            problem_->setText(field.widget->accessibleName() + ": " + displayText(error.what()));
            return;
        }
    }
    problem_->clear();
    data_.setChoice(choice);
}

void DataDialog::showEvent(QShowEvent* event) {
    QDialog::showEvent(event);
    showChoice();
    showPreview();
}

void DataDialog::showChoice() {
    for (const DataSetting& setting : dataSettings()) {
        const Field& field = fields_.at(setting.name);
        field.setText(fromPath(setting.text(data_.choice().options)));
        field.widget->setToolTip(plainToolTip(displayText(setting.help)));
    }
    problem_->clear();
    const std::vector<Signature>& signatures = data_.document().model().info().signatures;
    signatures_->clear();
    signatures_->addItem(tr("None: the first subgraph"), QByteArray());
    for (const Signature& signature : signatures) {
        signatures_->addItem(displayText(signature.key), QByteArray::fromStdString(signature.key));
    }
    signatures_->setCurrentIndex(signatures_->findData(QByteArray::fromStdString(data_.signature())));
    form_->setRowVisible(signatures_, signatures.size() > 1 || !data_.signature().empty());
}

void DataDialog::showPreview() {
    if (!isVisible()) {
        return;
    }
    const DataPreview* preview = data_.preview();
    theme::setRole(summary_, preview != nullptr && preview->size == 0 ? "error" : "muted");
    notes_->setText(preview != nullptr ? preview->notes.join('\n') : QString());
    notes_->setVisible(!notes_->text().isEmpty());
    pictures_->clear();
    if (preview == nullptr) {
        summary_->setText(data_.choice().path.empty()
                              ? tr("Choose a file or a folder to see its samples here.")
                              : tr("Reading…"));
        return;
    }
    summary_->setText((preview->summary + ". " + preview->range).trimmed());
    for (const DataPreview::Sample& sample : preview->samples) {
        auto* item = new QListWidgetItem(pictureIcon(sample.picture),
                                         QString(sample.title).replace(", labelled ", "\n"), pictures_);
        item->setToolTip(plainToolTip(sample.title));
        item->setSizeHint(pictures_->gridSize());
    }
}

} // namespace circlet
