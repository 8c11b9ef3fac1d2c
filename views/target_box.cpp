#include "views/target_box.h"

#include "core/targets/record.h"
#include "views/document.h"
#include "views/text.h"

#include <QAbstractItemView>
#include <QInputDialog>
#include <QStyledItemDelegate>
#include <QWheelEvent>

namespace circlet {
namespace {

/// The data of the entry that asks for a release.
constexpr int otherRelease = -1;

/// As the command line names it, unless that name says nothing to a newcomer.
QString titleOf(Target target) {
    switch (target) {
    case Target::Luci: return TargetBox::tr("ONE's importer (luci)");
    case Target::LuciInterpreter: return TargetBox::tr("ONE's interpreter (luci-interpreter)");
    default: return displayText(nameOf(target));
    }
}

} // namespace

TargetBox::TargetBox(QWidget* parent) : QComboBox(parent) {
    setObjectName("target");
    setAccessibleName(tr("Target"));
    setFocusPolicy(Qt::StrongFocus);
    setItemDelegate(new QStyledItemDelegate(this));
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(14);
    listTargets();
    connect(this, &QComboBox::activated, this, [this] {
        if (document_ && currentData().toInt() == otherRelease) {
            askForRelease();
        } else if (document_) {
            document_->setTarget(static_cast<Target>(currentData().toInt()));
        }
    });
    setDocument(nullptr);
}

void TargetBox::setDocument(Document* document) {
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    setEnabled(document != nullptr);
    if (document != nullptr) {
        connect(document, &Document::targetChanged, this, &TargetBox::showTarget);
        showTarget();
    }
}

void TargetBox::listTargets() {
    clear();
    for (const Target target : allTargets()) {
        addItem(titleOf(target), static_cast<int>(target));
        setItemData(count() - 1, plainToolTip(displayText(recordOf(target).description)), Qt::ToolTipRole);
    }
    addItem(tr("tflite release…"), otherRelease);
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + fontMetrics().height());
}

void TargetBox::askForRelease() {
    showTarget();
    QString label = tr("Release of TFLite, such as 2.14:");
    QString text;
    for (bool isGiven = true; isGiven && document_;) {
        text = QInputDialog::getText(this, tr("Target"), label, QLineEdit::Normal, text, &isGiven).trimmed();
        const std::optional<Target> target =
            isGiven ? targetNamed("tflite:" + text.toStdString()) : std::nullopt;
        if (target && document_) {
            document_->setTarget(*target);
            return;
        }
        label = tr("That is no release from 1.5 on. Write one such as 2.14:");
    }
}

void TargetBox::showTarget() {
    // It may have been added since the list was made.
    if (findData(static_cast<int>(document_->target())) < 0) {
        listTargets();
    }
    setCurrentIndex(findData(static_cast<int>(document_->target())));
    setToolTip(currentData(Qt::ToolTipRole).toString());
}

void TargetBox::wheelEvent(QWheelEvent* event) {
    if (hasFocus()) {
        QComboBox::wheelEvent(event);
    }
}

} // namespace circlet
