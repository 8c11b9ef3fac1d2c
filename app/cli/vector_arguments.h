#pragma once

#include "app/cli/command.h"
#include "core/recipes/test_vectors.h"

namespace circlet::cli {

/// `--inputs` and `--seed`, for the test vectors of a package.
struct VectorArguments {
    std::vector<std::string> files;
    std::optional<std::int64_t> seed;

    void declare(Arguments& arguments) {
        arguments.optional("--inputs", files,
                           "Store test vectors with these inputs: a .npz or .h5, or a file for each");
        arguments.optional("--seed", seed, "Store test vectors with random inputs from this seed");
    }

    std::optional<VectorSource> given() const {
        if (!files.empty() && seed) {
            fail<UsageError>("give --inputs or --seed, not both");
        }
        return files.empty() && !seed
                   ? std::nullopt
                   : std::optional(VectorSource{files, static_cast<std::uint64_t>(seed.value_or(0))});
    }
};

} // namespace circlet::cli
