#pragma once

#include "core/scene/settings.h"

#include <QObject>

namespace circlet::canvas {

/// How the person likes graphs, in every tab.
class Preferences : public QObject {
    Q_OBJECT

public:
    struct Values {
        scene::Switches show;
        bool horizontal = false;
        bool wheelZooms = false;
        bool minimap = true;
        /// Highlight all that leads to the selection, and all that follows from it.
        bool upstream = false;
        bool downstream = false;
    };

    static Preferences& instance() {
        static Preferences preferences;
        return preferences;
    }

    const Values& values() const { return values_; }
    void set(const Values& values) {
        values_ = values;
        emit changed();
    }

signals:
    void changed();

private:
    Values values_;
};

inline const Preferences::Values& preferences() {
    return Preferences::instance().values();
}

} // namespace circlet::canvas
