// A scene as a file or on the clipboard. All of this may run on any thread.
#pragma once

#include "core/base/progress.h"
#include "core/scene/page.h"

#include <QImage>

namespace circlet::canvas {

/// The tints, badges, problems and legend that some looks give a scene, without selection or pointer, and
/// with no tie to the window.
class StillLooks final : public scene::Looks {
public:
    StillLooks(const scene::Scene& scene, const scene::Looks& looks, const scene::Palette& palette);

    scene::NodeLook ofNode(int node, const scene::Palette& /*palette*/) const override {
        return nodes_[node];
    }
    std::string badgeOf(int node) const override { return badges_[node]; }

private:
    std::vector<scene::NodeLook> nodes_;
    std::vector<std::string> badges_;
};

struct Picture {
    std::shared_ptr<const scene::Scene> scene;
    StillLooks looks;
    scene::Palette palette;
};

/// At twice the size, or less if that would be huge. Throws if the text would be too small to read.
QImage imageOf(const Picture& picture);
/// As SVG, PNG or PDF, by the ending of the path. A PDF has several pages if one would be too large.
void writePicture(const Picture& picture, const std::string& path, const Progress& progress = {});

} // namespace circlet::canvas
