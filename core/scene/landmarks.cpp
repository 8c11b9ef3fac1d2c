#include "core/scene/landmarks.h"

#include <limits>

namespace circlet::scene {
namespace {

// In pixels.
constexpr double shortestBracket = 6;
/// A run is named block by block once each has so much room, and any other group by its parts once it is so
/// long.
constexpr double roomForABlock = 17;
constexpr double roomForParts = 520;
constexpr double lineHeight = 15;
constexpr double distance = 16;
constexpr double hook = 5;

class LandmarkPainter {
public:
    LandmarkPainter(const Scene& scene, const View& view, const Rect& content, const Palette& palette,
                    Surface& surface)
        : landmarks_(scene.geometry->landmarks), groups_(*scene.structure->landmarks), palette_(palette),
          surface_(surface), horizontal_(scene.settings.horizontal), pixel_(1 / view.zoom),
          area_(upright(view.area)), side_(upright(content).x - distance * pixel_) {}

    /// The siblings from `first` up to `end`.
    void paint(int first, int end) {
        for (int group = first; group < end; group = landmarks_[group].next) {
            const Landmark& landmark = landmarks_[group];
            const Rect bounds = upright(landmark.bounds.value_or(Rect()));
            const double length = bounds.height / pixel_;
            if (!landmark.bounds || bounds.y > area_.bottom() || bounds.bottom() < area_.y) {
                continue;
            }
            const int repeats = groups_.all[group].repeats;
            const double roomNeeded =
                repeats == 0 ? roomForParts : repeats * roomForABlock * (horizontal_ ? 5 : 1);
            if (landmark.isMadeOfParts && length >= roomNeeded) {
                paint(group + 1, landmark.next);
            } else if (length >= shortestBracket) {
                paintOne(group, bounds);
            }
        }
    }

private:
    /// As if the flow ran down; and back again.
    Rect upright(const Rect& rect) const {
        return horizontal_ ? Rect{rect.y, rect.x, rect.height, rect.width} : rect;
    }
    Point placed(double across, double along) const {
        return horizontal_ ? Point{along, across} : Point{across, along};
    }

    void paintOne(int index, const Rect& bounds) {
        const Group& group = groups_.all[index];
        // "attention" alone would not say of which layer; but a run's title adds nothing to its block's.
        const std::string parent = group.parent < 0 ? "" : groups_.all[group.parent].title;
        const bool needsParent =
            !parent.empty() && parent.find("×") == std::string::npos && parent.find("–") == std::string::npos;
        const double width = std::max(usualMeasure().widthOf(group.title, TextStyle::Title),
                                      needsParent ? usualMeasure().widthOf(parent, TextStyle::Row) : 0) *
                             pixel_;
        const double height = (needsParent ? 2 : 1) * lineHeight * pixel_;
        const double length = horizontal_ ? width + hook * pixel_ : height;
        const double depth = (horizontal_ ? height : width) + hook * pixel_;

        const double top = std::max(bounds.y + pixel_, area_.y - hook * pixel_);
        const double bottom = std::min(bounds.bottom() - pixel_, area_.bottom() + hook * pixel_);
        const double middle = (top + bottom) / 2;
        if (middle - length / 2 < taken_) {
            return;
        }
        taken_ = middle + length / 2;
        const double side = std::max(side_, area_.x + depth + hook * pixel_);
        const Stroke stroke{palette_.edge, pixel_};
        surface_.line(placed(side, top), placed(side, bottom), stroke);
        surface_.line(placed(side, top), placed(side + hook * pixel_, top), stroke);
        surface_.line(placed(side, bottom), placed(side + hook * pixel_, bottom), stroke);

        const Rect label = upright({side - depth, middle - length / 2, depth - hook * pixel_, length});
        if (side > side_) {
            surface_.fill(label, 0, palette_.canvas);
        }
        const double x = horizontal_ ? label.center().x : label.right();
        const Align align = horizontal_ ? Align::Center : Align::Right;
        const double half = lineHeight * pixel_ / 2;
        if (needsParent) {
            surface_.scaledText({x, label.y + half}, parent, TextStyle::Row, pixel_, align,
                                palette_.mutedText);
        }
        surface_.scaledText({x, label.bottom() - half}, group.title, TextStyle::Title, pixel_, align,
                            palette_.text);
    }

    const std::vector<Landmark>& landmarks_;
    const Groups& groups_;
    const Palette& palette_;
    Surface& surface_;
    bool horizontal_;
    double pixel_;
    Rect area_;
    double side_;
    /// Along the flow, up to where there are names already.
    double taken_ = std::numeric_limits<double>::lowest();
};

} // namespace

std::vector<Landmark> landmarksOf(const Scene& scene, const layout::Drawing& drawing) {
    const Groups& groups = *scene.structure->landmarks;
    std::vector<Landmark> landmarks(groups.all.size());
    const auto cover = [&](int group, const Rect& rect) {
        if (group >= 0) {
            landmarks[group].bounds = landmarks[group].bounds.value_or(rect).united(rect);
        }
    };
    for (int node = 0; node < scene.nodeCount() && !landmarks.empty(); ++node) {
        // A closed group's card says its name.
        if (const Node& shown = scene.node(node); !shown.isTerminal()) {
            cover(shown.group >= 0 ? shown.parent : groups.innermost[scene.model.indexOf(shown.op)],
                  drawing.boxes[node]);
        }
    }
    std::vector<int> inParts(groups.all.size());
    for (int group = countOf(landmarks) - 1; group >= 0; --group) {
        Landmark& landmark = landmarks[group];
        landmark.next = std::max(landmark.next, group + 1);
        landmark.isMadeOfParts = 3 * inParts[group] >= 2 * groups.all[group].size();
        if (const int parent = groups.all[group].parent; parent >= 0) {
            landmarks[parent].next = std::max(landmarks[parent].next, landmark.next);
            if (landmark.bounds) {
                cover(parent, *landmark.bounds);
                inParts[parent] += groups.all[group].size();
            }
        }
    }
    return landmarks;
}

void paintLandmarks(const Scene& scene, const View& view, const Rect& content, const Palette& palette,
                    Surface& surface) {
    LandmarkPainter(scene, view, content, palette, surface).paint(0, countOf(scene.geometry->landmarks));
}

} // namespace circlet::scene
