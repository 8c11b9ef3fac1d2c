// What the inspector shows, as data. Pages are made afresh after every change, and the widgets that show
// them are kept by key, so the focus and half-typed text survive.
#pragma once

#include "views/theme.h"

#include <QStringList>

#include <functional>
#include <vector>

namespace circlet::inspector {

/// An `Error` thrown by any callback of a row is shown under that row.
using Callback = std::function<void()>;
using Commit = std::function<void(const QString& text)>;

struct RowAction {
    QString text;
    Callback run;
    /// For a button beside a row.
    QString icon;
    QString toolTip;
};

struct Row {
    enum class Kind : std::uint8_t {
        /// Can be copied, but not changed.
        Text,
        Field,
        Choice,
        /// Its value is "true", "false" or, for a mixture, empty.
        Flag,
        Link,
        /// Wrapped: beside its label, or muted across the whole width.
        Paragraph,
        /// A paragraph on the colour of `tone`, with its actions under it.
        Note,
    };

    Kind kind = Kind::Text;
    /// Unique in its section. With the section's id before it, it is the object name of the row's control.
    QString key;
    /// Without one, the value takes the whole width.
    QString label;
    QString value;
    Commit commit;
    Callback follow;
    /// A second, muted line under a link, and where that leads.
    QString detail;
    Callback followDetail;
    /// Small lines under all that, which wrap and can be copied, after a link to more of the same.
    QString factsLink;
    Callback followFacts;
    QString facts;
    QStringList choices;
    QString placeholder;
    QString toolTip;
    int indent = 0;
    /// Its label stands out, or its value if it has none.
    bool emphasized = false;
    /// With `Error`, the label is marked.
    Tone tone = Tone::Info;
    std::vector<RowAction> actions;
    /// Behind a button of their own.
    std::vector<RowAction> menu;
};

using Rows = std::vector<Row>;

struct Section {
    QString id;
    /// Without one it cannot be folded.
    QString title;
    Rows rows;
    bool startsFolded = false;
};

struct Page {
    QString title;
    /// As scripts name the object.
    QString reference;
    QIcon icon;

    std::vector<Section> sections;
};

} // namespace circlet::inspector
