#include "core/ops/collectives.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/flex_options.h"

#include <algorithm>
#include <array>

namespace circlet {
namespace {

using Kind = Collective::Kind;

constexpr std::array<std::string_view, 5> collectiveCodes{"AllReduce", "AllGather", "Broadcast", "Send",
                                                          "Receive"};
constexpr std::array<std::string_view, 5> reductionNames{"sum", "product", "min", "max", "average"};
constexpr std::int64_t mostRanks = 1 << 16;

std::int64_t rankAt(const FlexOptions& map, const char* key) {
    return map.integer(key, 0, mostRanks - 1);
}

Collective::Reduction reductionOf(const FlexOptions& map) {
    const std::string name = map.entry("reduction").AsString().str();
    const auto* const found = std::ranges::find(reductionNames, name);
    if (found == reductionNames.end()) {
        fail("\"reduction\" is {}; it must be sum, product, min, max or average", inQuotes(name));
    }
    return static_cast<Collective::Reduction>(found - reductionNames.begin());
}

template <class Vector>
Shape sizesIn(const Vector& vector) {
    Shape shape;
    for (std::size_t index = 0; index < vector.size(); ++index) {
        shape.push_back(FlexOptions::integerIn(vector[index], "shape", 0, INT32_MAX));
    }
    return shape;
}

void readReceived(const FlexOptions& map, Collective& collective) {
    const flexbuffers::Reference shape = map.entry("shape");
    if (!shape.IsTypedVector() && !shape.IsUntypedVector()) {
        fail("\"shape\" is not a list");
    }
    collective.shape = shape.IsTypedVector() ? sizesIn(shape.AsTypedVector()) : sizesIn(shape.AsVector());
    const std::string name = map.entry("type").AsString().str();
    const auto type = tensorTypeNamed(name);
    if (!type) {
        fail("\"type\" is {}; it must name a tensor type, such as FLOAT32", inQuotes(name));
    }
    collective.type = *type;
}

void writeEntries(flexbuffers::Builder& builder, const Collective& collective) {
    if (collective.kind == Kind::AllReduce) {
        builder.String("reduction",
                       std::string(reductionNames.at(static_cast<std::size_t>(collective.reduction))));
    } else if (collective.kind == Kind::AllGather) {
        builder.Int("world_size", collective.worldSize);
    } else if (collective.kind == Kind::Broadcast) {
        builder.Int("root", collective.root);
    } else {
        builder.Int("source", collective.source);
        builder.Int("destination", collective.destination);
    }
    if (collective.kind == Kind::Receive) {
        builder.String("type", nameOf(collective.type));
        const std::size_t start = builder.StartVector("shape");
        for (const std::int64_t size : collective.shape) {
            builder.Int(size);
        }
        builder.EndVector(start, false, false);
    }
}

} // namespace

std::string_view customCodeOf(Collective::Kind kind) {
    return collectiveCodes.at(static_cast<std::size_t>(kind));
}

std::optional<Collective::Kind> collectiveKindOf(std::string_view customCode) {
    const auto* const found = std::ranges::find(collectiveCodes, customCode);
    return found != collectiveCodes.end() ? std::optional(static_cast<Kind>(found - collectiveCodes.begin()))
                                          : std::nullopt;
}

void setCollectiveOptions(Operator& op, const Collective& collective) {
    flexbuffers::Builder builder;
    const std::size_t start = builder.StartMap();
    writeEntries(builder, collective);
    builder.EndMap(start);
    builder.Finish();
    op.editExtras().customOptions = {.data = Bytes::copyOf(builder.GetBuffer())};
}

Collective readCollectiveOptions(Collective::Kind kind, const Operator& op) {
    const FlexOptions map(op);
    Collective collective{.kind = kind};
    if (kind == Kind::AllReduce) {
        collective.reduction = reductionOf(map);
    } else if (kind == Kind::AllGather) {
        collective.worldSize = map.integer("world_size", 1, mostRanks);
    } else if (kind == Kind::Broadcast) {
        collective.root = rankAt(map, "root");
    } else {
        collective.source = rankAt(map, "source");
        collective.destination = rankAt(map, "destination");
    }
    if (kind == Kind::Receive) {
        readReceived(map, collective);
    }
    return collective;
}

std::optional<Collective> collectiveOf(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const auto kind = collectiveKindOf(model.customCode(op));
    return kind ? std::optional(readCollectiveOptions(*kind, op)) : std::nullopt;
}

} // namespace circlet
