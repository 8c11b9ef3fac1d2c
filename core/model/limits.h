// How large a model may be. `Editor` holds every model to this, so whatever can be made can be opened again.
#pragma once

#include "core/base/error.h"
#include "core/model/parts.h"

namespace circlet::limits {

/// As in NumPy.
inline constexpr std::size_t rank = 64;
inline constexpr std::size_t nameBytes = 1 << 20;

struct Count {
    std::size_t most;
    const char* noun;
};
// Over all subgraphs.
inline constexpr Count operators{4'000'000, "operators"};
inline constexpr Count tensors{16'000'000, "tensors"};
inline constexpr Count buffers{16'000'000, "buffers"};
inline constexpr Count subgraphs{100'000, "subgraphs"};

class Exceeded : public Error {
public:
    using Error::Error;
};

// Each throws `Exceeded`, with what was found and what is allowed.
void check(const Count& limit, std::size_t count);
void check(const Tensor& tensor);
void check(const Subgraph& subgraph);
void check(const OperatorCode& code);
void check(const ModelInfo& info);

} // namespace circlet::limits
