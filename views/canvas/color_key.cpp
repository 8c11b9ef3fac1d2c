#include "views/canvas/color_key.h"

#include "views/canvas/legend.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QDialogButtonBox>
#include <QGridLayout>
#include <QLabel>

namespace circlet::canvas {
namespace {

using scene::Hue;

/// The first few operators that the registry defines in it.
QString examplesOf(Family family) {
    constexpr qsizetype most = 2;
    QStringList names;
    for (const OperatorDefinition& definition : definitions()) {
        if (definition.family == family && names.size() < most) {
            names += displayText(definition.name);
        }
    }
    return names.join(", ");
}

class KeyColumn {
public:
    explicit KeyColumn(QBoxLayout& parent) : grid_(new QGridLayout) {
        grid_->setHorizontalSpacing(theme::margin());
        grid_->setVerticalSpacing(theme::spacing());
        grid_->setAlignment(Qt::AlignTop);
        parent.addLayout(grid_);
    }

    void heading(const QString& text) {
        QLabel* label = plainLabel(text);
        theme::setRole(label, "heading");
        label->setContentsMargins(0, row_ == 0 ? 0 : theme::margin(), 0, 0);
        across(label);
    }

    void across(QWidget* widget) { grid_->addWidget(widget, row_++, 0, 1, 3); }

    void line(QWidget* sign, const QString& name, const QString& detail) {
        QLabel* muted = plainLabel(detail);
        theme::setRole(muted, "muted");
        grid_->addWidget(sign, row_, 0, Qt::AlignCenter);
        grid_->addWidget(plainLabel(name), row_, 1);
        grid_->addWidget(muted, row_++, 2);
    }

private:
    QGridLayout* grid_;
    int row_ = 0;
};

} // namespace

ColorKey::ColorKey(QWidget* parent) : QDialog(parent) {
    setWindowTitle(tr("Colour Key"));
    const int margin = 2 * theme::margin();
    QBoxLayout* page = columnLayout(this, {margin, margin, margin, theme::margin()}, theme::margin());
    page->setSizeConstraint(QLayout::SetFixedSize);
    QBoxLayout* columns = rowLayout(nullptr, {}, 2 * margin);
    page->addLayout(columns);

    KeyColumn families(*columns);
    families.heading(tr("Families of operators"));
    for (int index = 0; index < familyCount; ++index) {
        const auto family = static_cast<Family>(index);
        families.line(swatchOf(Hue::of(family)), displayText(nameOf(family)), examplesOf(family));
    }

    KeyColumn marks(*columns);
    marks.heading(tr("Marks, at every zoom"));
    marks.line(new IconView(toneIcon(Tone::Error)), tr("Error"), tr("also inside a group, IF or WHILE"));
    marks.line(new IconView(toneIcon(Tone::Warning)), tr("Warning"), tr("likewise"));
    marks.line(swatchOf(Hue::named("class.float")), tr("Float"), tr("in a mostly quantised model"));
    marks.line(swatchOf(Hue::named("accent")), tr("Selection"), tr("and its edges"));
    marks.heading(tr("Highlighted edges"));
    marks.line(swatchOf(Hue::named("upstream")), tr("Upstream"), tr("what the selection depends on"));
    marks.line(swatchOf(Hue::named("downstream")), tr("Downstream"), tr("what depends on it"));
    marks.heading(tr("Amounts, from little to much"));
    marks.across(heatScale());
    marks.across(
        wrappedLabel(tr("View › Colour By colours the cards by element type, target, search or cost. "
                        "A legend in the graph's corner then names each colour.")));

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    page->addWidget(buttons);
}

} // namespace circlet::canvas
