#include "views/data/data_chooser.h"

#include "views/data/data_dialog.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>

namespace circlet {

DataChooser::DataChooser(Document& document, AskPath askPath, QWidget* parent)
    : QWidget(parent), data_(DocumentData::of(document)), askPath_(std::move(askPath)),
      path_(new QLineEdit(fromPath(path()))), picture_(new QLabel), summary_(new ElidedLabel) {
    path_->setObjectName("data-path");
    path_->setAccessibleName(tr("Data set"));
    path_->setPlaceholderText(tr("Data set: a file or folder"));
    path_->setMinimumWidth(100);
    path_->setMaximumWidth(320);
    connect(path_, &QLineEdit::returnPressed, this, [this] { setPath(typedPath(path_->text())); });
    connect(path_, &QLineEdit::editingFinished, this, [this] {
        if (path_->isModified()) {
            setPath(typedPath(path_->text()));
        }
    });
    QPushButton* browse = menuButton(tr("Browse"), [this](QMenu& menu) {
        menu.addAction(tr("A File…"), this, &DataChooser::browseFile);
        menu.addAction(tr("A Folder…"), this, &DataChooser::browseFolder);
    });
    auto* settings = new QPushButton(tr("Prepare…"));
    settings->setObjectName("data-prepare");
    settings->setToolTip(tr("Labels, preprocessing and a preview"));
    connect(settings, &QPushButton::clicked, this, [this] {
        dialog_ = dialog_ != nullptr ? dialog_ : new DataDialog(data_, askPath_, this);
        dialog_->show();
        dialog_->activateWindow();
    });
    summary_->setObjectName("data-summary");

    QBoxLayout* row = rowLayout(this, {}, theme::spacing());
    row->addWidget(path_, 2);
    row->addWidget(browse);
    row->addWidget(settings);
    row->addWidget(picture_);
    row->addWidget(summary_, 3);
    setFocusProxy(path_);
    connect(&data_, &DocumentData::previewChanged, this, &DataChooser::showPreview);
    connect(&data_, &DocumentData::changed, this, [this] {
        path_->setText(fromPath(path()));
        emit changed();
    });
}

void DataChooser::setPath(const std::string& path) {
    const auto isFolder = [](const std::string& name) { return QFileInfo(fromPath(name)).isDir(); };
    DataChoice next{path, options()};
    if (path != this->path()) {
        next.options.labels.clear();
        if (QFileInfo(fromPath(path)).isFile() && isFolder(this->path())) {
            next.options = {
                .classes = options().classes, .scores = options().scores, .limit = options().limit};
        }
    }
    path_->setText(fromPath(path));
    data_.setChoice(next);
}

void DataChooser::browseFile() {
    const QString file =
        askPath_(tr("Data Set"),
                 tr("Data sets (*.npz *.npy *.h5 *.hdf5 *.txt *.lst *.png *.jpg *.jpeg);;Raw data (*)"));
    if (!file.isEmpty()) {
        setPath(toPath(file));
    }
}

void DataChooser::browseFolder() {
    const QString folder = QFileDialog::getExistingDirectory(this, tr("Data Set"), fromPath(path()));
    if (!folder.isEmpty()) {
        setPath(toPath(folder));
    }
}

void DataChooser::setPicture(const QImage& picture) {
    ownPicture_ = picture;
    showPreview();
}

void DataChooser::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    showPreview();
}

void DataChooser::showPreview() {
    if (!isVisible()) {
        return;
    }
    const DataPreview* preview = data_.preview();
    const QImage picture = ownPicture_.value_or(
        preview != nullptr && !preview->samples.empty() ? preview->samples.front().picture : QImage());
    picture_->setVisible(!picture.isNull());
    if (!picture.isNull()) {
        const int side = qRound(path_->sizeHint().height() * devicePixelRatio());
        QPixmap small =
            QPixmap::fromImage(picture.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation));
        small.setDevicePixelRatio(devicePixelRatio());
        picture_->setPixmap(small);
    }
    if (preview == nullptr) {
        summary_->setText(path().empty() ? QString() : tr("Reading…"));
        theme::setRole(summary_, "muted");
        return;
    }
    summary_->setText(preview->summary +
                      (preview->notes.isEmpty() ? QString() : ". " + preview->notes.join(' ')));
    theme::setRole(summary_, preview->size == 0 ? "error" : (preview->notes.isEmpty() ? "muted" : "warning"));
}

} // namespace circlet
