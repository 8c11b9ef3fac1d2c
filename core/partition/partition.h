// Gathers the operators of each back end into parts that can run one after another.
#pragma once

#include "core/edit/extract.h"
#include "core/partition/assignment.h"

namespace circlet {

struct Partition {
    struct Part {
        std::size_t backend = 0;
        /// In stored order.
        std::vector<OpId> operators;
        /// Of the tensors that it gets from other parts, and of those that it gives to them.
        std::int64_t bytesIn = 0;
        std::int64_t bytesOut = 0;
    };
    /// A tensor that one part computes and another reads.
    struct Crossing {
        TensorId tensor;
        std::size_t from = 0;
        std::size_t to = 0;
        std::int64_t bytes = 0;
    };
    /// The operators of one type that fell to the first back end and touch a crossing.
    struct Cause {
        /// `printable`.
        std::string type;
        std::vector<OpId> operators;
        std::int64_t cuts = 0;
        std::int64_t bytes = 0;
        /// Of the first of them.
        std::string reason;
    };

    Model model;
    Assignment assignment;
    /// A part reads only from those before it.
    std::vector<Part> parts;
    /// By operator index.
    std::vector<std::size_t> partOf;
    std::vector<Crossing> crossings;
    /// The one with the most cuts first.
    std::vector<Cause> causes;

    const Backend& backendOf(const Part& part) const { return assignment.backends[part.backend]; }
    std::int64_t crossingBytes() const;
    /// "3 parts: 60 operators on npu, 4 on cpu. 2 cuts carry 12 KiB."
    std::string summary() const;
};

/// The model must be free of errors that hold for everybody. Throws if subgraph 0 has no operators.
Partition partitionModel(const Model& model, Assignment assignment, const Progress& progress = {});

} // namespace circlet
