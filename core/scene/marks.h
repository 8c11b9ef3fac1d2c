#pragma once

#include "core/scene/painter.h"

namespace circlet::scene {

struct Problem {
    Object object;
    Severity severity = Severity::Error;
};

/// How a colouring and problems show in one scene; without a colouring, the float parts of a quantised model.
/// A closed group, an IF and a WHILE carry the marks of what is inside them.
class Marks : public Looks {
public:
    Marks() = default;
    explicit Marks(std::shared_ptr<const Scene> scene);

    /// Null for the families' colours. Marks of operators that the model lacks are passed over, as are such
    /// problems.
    void setColoring(std::shared_ptr<const Coloring> coloring);
    void setProblems(std::span<const Problem> found);

    NodeLook ofNode(int node, const Palette& palette) const override;
    std::string badgeOf(int node) const override;
    /// What colour a card would have that held just these operators: for lists that are to agree with the
    /// graph.
    Rgb colorOf(std::span<const OpId> operators, const Palette& palette) const;

protected:
    const Scene& scene() const { return *scene_; }

private:
    /// The marks of several operators as one.
    struct Sum {
        int kind = -1;
        std::optional<double> heat;
        /// How many of them stand out.
        std::int64_t standing = 0;

        void add(const Sum& other, bool heatAdds);
    };

    void add(OpId id, const Sum& sum, std::vector<Sum>& ofSubgraphs);
    void addToCallers(const std::vector<Sum>& ofSubgraphs);
    Rgb tintOf(const Sum& sum, const Palette& palette) const;
    bool heatAdds() const { return !coloring_ || coloring_->heatAdds; }

    std::shared_ptr<const Scene> scene_;
    std::shared_ptr<const Coloring> coloring_;
    /// By node.
    std::unordered_map<int, Sum> sums_;
    std::optional<double> hottest_;
};

} // namespace circlet::scene
