#include "core/model/limits.h"

#include "core/base/text.h"

namespace circlet::limits {
namespace {

constexpr std::size_t shownCharacters = 40;

std::string numberText(std::size_t number) {
    return formatCount(static_cast<std::int64_t>(number));
}

void checkName(std::string_view what, std::string_view name) {
    if (name.size() > nameBytes) {
        fail<Exceeded>("the {} {} has {} bytes; Circlet's limit is {}", what,
                       inQuotes(elided(name, shownCharacters)), numberText(name.size()),
                       numberText(nameBytes));
    }
}

} // namespace

void check(const Count& limit, std::size_t count) {
    if (count > limit.most) {
        fail<Exceeded>("the model has {} {}; Circlet's limit is {}", numberText(count), limit.noun,
                       numberText(limit.most));
    }
}

void check(const Tensor& tensor) {
    checkName("tensor name", tensor.name);
    if (const std::size_t found = std::max(tensor.shape.size(), tensor.shapeSignature.size()); found > rank) {
        fail<Exceeded>("the tensor {} has rank {}; Circlet's limit is {}",
                       inQuotes(elided(tensor.name, shownCharacters)), numberText(found), rank);
    }
}

void check(const Subgraph& subgraph) {
    checkName("subgraph name", subgraph.name);
}

void check(const OperatorCode& code) {
    checkName("custom operator name", code.customCode);
}

void check(const ModelInfo& info) {
    for (const Metadata& entry : info.metadata) {
        checkName("metadata name", entry.name);
    }
    for (const Signature& signature : info.signatures) {
        checkName("signature key", signature.key);
        for (const auto* entries : {&signature.inputs, &signature.outputs}) {
            for (const SignatureEntry& entry : *entries) {
                checkName("signature name", entry.alias);
            }
        }
    }
}

} // namespace circlet::limits
