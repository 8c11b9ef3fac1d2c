// TFLite_Detection_PostProcess. Boxes are taken from the best score down, and one that overlaps a box already
// taken is passed over. Equal scores keep their order.
#include "core/ops/vision.h"
#include "core/run/engine/convert.h"
#include "core/run/kernels/boxes.h"
#include "core/run/kernels/families.h"

#include <array>

namespace circlet::run {
namespace {

struct Detection {
    std::int64_t box = 0;
    std::int64_t label = 0;
    float score = 0;
};

/// NaN counts as the worst.
bool isBetter(const Detection& a, const Detection& b) {
    return a.score > b.score || (std::isnan(b.score) && !std::isnan(a.score));
}

void keepBest(std::vector<Detection>& detections, std::int64_t count) {
    std::ranges::stable_sort(detections, isBetter);
    detections.resize(std::min(detections.size(), static_cast<std::size_t>(count)));
}

class Detector {
public:
    explicit Detector(const KernelCall& call)
        : call_(call), options_(vision::readDetectionOptions(*call.stored)), boxCount_(call.input(0).dim(1)),
          scores_(call.input(1).data<float>()), scoresOfBox_(call.input(1).dim(-1)) {
        for (std::int64_t box = 0; box < boxCount_; ++box) {
            corners_.push_back(decoded(box));
        }
    }

    /// TFLite leaves the rows that it does not need as they were; here they are zeros.
    void run() const {
        std::ranges::for_each(call_.outputs, [](Value* output) { fillWithZero(*output); });
        const std::vector<Detection> found = options_.byClass ? findByClass() : findByBestScore();
        for (std::int64_t index = 0; const Detection& detection : found) {
            std::int64_t row = options_.byClass ? index : index * options_.classesPerDetection;
            for (const Detection& each :
                 options_.byClass ? std::vector{detection} : bestClasses(detection.box)) {
                std::copy_n(cornersOf(each), 4, call_.output(0).data<float>() + 4 * row);
                call_.output(1).data<float>()[row] = static_cast<float>(each.label);
                call_.output(2).data<float>()[row++] = each.score;
            }
            ++index;
        }
        *call_.output(3).data<float>() = static_cast<float>(found.size());
    }

private:
    /// An encoding moves its anchor's centre by a share of the anchor's size, and scales that size by a power
    /// of e.
    std::array<float, 4> decoded(std::int64_t box) const {
        const float* encoding = call_.input(0).data<float>() + box * call_.input(0).dim(2);
        const float* anchor = call_.input(2).data<float>() + box * 4;
        std::array<float, 4> corners{};
        for (const std::size_t axis : {0U, 1U}) {
            const double size = anchor[axis + 2];
            if (size < 0) {
                fail("anchor {} has a negative size", box);
            }
            const auto centre =
                static_cast<float>(double{encoding[axis]} / options_.scales[axis] * size + anchor[axis]);
            const auto half = static_cast<float>(
                std::exp(double{encoding[axis + 2]} / options_.scales[axis + 2]) * size / 2);
            corners[axis] = centre - half;
            corners[axis + 2] = centre + half;
        }
        return corners;
    }

    const float* cornersOf(const Detection& detection) const {
        return corners_[static_cast<std::size_t>(detection.box)].data();
    }

    /// A score for the background comes first, if there is one.
    Detection scored(std::int64_t box, std::int64_t label) const {
        return {box, label, scores_[(box + 1) * scoresOfBox_ - options_.classes + label]};
    }

    std::vector<Detection> bestClasses(std::int64_t box) const {
        std::vector<Detection> classes;
        for (std::int64_t label = 0; label < options_.classes; ++label) {
            classes.push_back(scored(box, label));
        }
        keepBest(classes, options_.classesPerDetection);
        return classes;
    }

    std::vector<Detection> withoutOverlaps(std::vector<Detection> candidates, std::int64_t most) const {
        std::erase_if(candidates,
                      [&](const Detection& each) { return !(each.score >= options_.leastScore); });
        std::ranges::stable_sort(candidates, isBetter);
        std::vector<Detection> taken;
        for (auto next = candidates.begin(); next != candidates.end() && std::ssize(taken) < most; ++next) {
            call_.checkCancelled();
            if (std::ranges::none_of(taken, [&](const Detection& each) {
                    return intersectionOverUnion(cornersOf(each), cornersOf(*next)) > options_.mostOverlap;
                })) {
                taken.push_back(*next);
            }
        }
        return taken;
    }

    std::vector<Detection> findByBestScore() const {
        std::vector<Detection> candidates;
        for (std::int64_t box = 0; box < boxCount_; ++box) {
            Detection best = scored(box, 0);
            for (std::int64_t label = 1; label < options_.classes; ++label) {
                best = std::min(best, scored(box, label), isBetter);
            }
            candidates.push_back(best);
        }
        return withoutOverlaps(std::move(candidates), options_.maxDetections);
    }

    std::vector<Detection> findByClass() const {
        std::vector<Detection> found;
        for (std::int64_t label = 0; label < options_.classes && boxCount_ > 0; ++label) {
            std::vector<Detection> candidates;
            for (std::int64_t box = 0; box < boxCount_; ++box) {
                candidates.push_back(scored(box, label));
            }
            const std::int64_t most = std::min(options_.detectionsPerClass, options_.maxDetections);
            std::ranges::copy(withoutOverlaps(std::move(candidates), most), std::back_inserter(found));
        }
        keepBest(found, options_.maxDetections);
        return found;
    }

    const KernelCall& call_;
    vision::DetectionOptions options_;
    std::int64_t boxCount_;
    const float* scores_;
    std::int64_t scoresOfBox_;
    std::vector<std::array<float, 4>> corners_;
};

} // namespace

void addDetectionKernels(Registry& registry) {
    registry.add(vision::detectionCode, Operands::Floats,
                 [](const KernelCall& call) { Detector(call).run(); });
}

} // namespace circlet::run
