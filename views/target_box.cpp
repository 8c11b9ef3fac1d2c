#include "views/target_box.h"

#include "core/targets/profile.h"
#include "views/document.h"
#include "views/text.h"

#include <QAbstractItemView>
#include <QInputDialog>

#include <algorithm>

namespace circlet {
namespace {

/// The data of the entry that asks for a release.
constexpr int otherRelease = -1;
/// And of the one that asks for a profile.
constexpr int otherProfile = -2;

/// As the command line names it, unless that name says nothing to a newcomer.
QString titleOf(Target target) {
    switch (target) {
    case Target::Luci: return TargetBox::tr("ONE's importer (luci)");
    case Target::LuciInterpreter: return TargetBox::tr("ONE's interpreter (luci-interpreter)");
    default: return displayText(nameOf(target));
    }
}

} // namespace

TargetBox::TargetBox(QWidget* parent) : ChoiceBox(parent) {
    setObjectName("target");
    setAccessibleName(tr("Target"));
    setMinimumContentsLength(14);
    setMaxVisibleItems(20);
    listTargets();
    connect(this, &QComboBox::activated, this, [this] { choose(currentData().toInt()); });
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
    const std::span<const Target> known = allTargets();
    std::vector<Target> targets(known.begin(), known.end());
    // A tab keeps its profile as it was read, also after another tab has read it again.
    if (document_ && std::ranges::count(targets, document_->target()) == 0) {
        targets.push_back(document_->target());
    }
    for (const Target target : targets) {
        const TargetRecord& record = recordOf(target);
        addItem(titleOf(target), static_cast<int>(target));
        setItemData(
            count() - 1,
            plainToolTip(displayLines(record.description + (record.path.empty() ? "" : '\n' + record.path))),
            Qt::ToolTipRole);
    }
    addItem(tr("tflite release…"), otherRelease);
    addItem(tr("Device profile…"), otherProfile);
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + fontMetrics().height());
}

void TargetBox::choose(int entry) {
    if (!document_) {
        return;
    }
    if (entry == otherRelease) {
        askForRelease();
    } else if (entry == otherProfile) {
        showTarget();
        emit profileWanted();
    } else {
        const TargetRecord& record = recordOf(static_cast<Target>(entry));
        try {
            document_->setTarget(record.path.empty() ? record.handle : loadProfile(record.path));
        } catch (const Error& error) {
            emit failed(displayLines(error.what()));
        }
        showTarget();
    }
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
    // Targets may have been added since the list was made.
    listTargets();
    setCurrentIndex(findData(static_cast<int>(document_->target())));
    setToolTip(currentData(Qt::ToolTipRole).toString());
}

} // namespace circlet
