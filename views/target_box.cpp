#include "views/target_box.h"

#include "views/document.h"
#include "views/text.h"

#include <QStyledItemDelegate>
#include <QWheelEvent>

namespace circlet {
namespace {

QString targetDescription(Target target) {
    switch (target) {
    case Target::Luci: return TargetBox::tr("ONE's importer, which circle2circle and the compilers use");
    case Target::LuciInterpreter: return TargetBox::tr("ONE's reference interpreter");
    case Target::Onert: return TargetBox::tr("ONE's runtime");
    case Target::OnertMicro: return TargetBox::tr("ONE's runtime for microcontrollers");
    case Target::Tflite: return TargetBox::tr("TensorFlow Lite");
    case Target::None: break;
    }
    return TargetBox::tr("No target: only whether the model is right");
}

} // namespace

TargetBox::TargetBox(QWidget* parent) : QComboBox(parent) {
    setObjectName("target");
    setAccessibleName(tr("Target"));
    setFocusPolicy(Qt::StrongFocus);
    setItemDelegate(new QStyledItemDelegate(this));
    for (const Target target : allTargets()) {
        addItem(displayText(nameOf(target)), static_cast<int>(target));
        setItemData(count() - 1, targetDescription(target), Qt::ToolTipRole);
    }
    connect(this, &QComboBox::activated, this, [this] {
        if (document_) {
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

void TargetBox::showTarget() {
    setCurrentIndex(findData(static_cast<int>(document_->target())));
    setToolTip(targetDescription(document_->target()));
}

void TargetBox::wheelEvent(QWheelEvent* event) {
    if (hasFocus()) {
        QComboBox::wheelEvent(event);
    }
}

} // namespace circlet
