#include "app/cli/tensor_argument.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/script/address.h"

namespace circlet::cli {

TensorId tensorArgument(const Model& model, const std::string& text, std::span<const TensorId> numbered) {
    if (const std::optional<std::int64_t> index = parseInteger(text)) {
        if (*index < 0 || *index >= std::ssize(numbered) ||
            !model.contains(numbered[static_cast<std::size_t>(*index)])) {
            fail("{} is not among the {} there are", *index, numbered.size());
        }
        return numbered[static_cast<std::size_t>(*index)];
    }
    script::NameIndex names(model);
    const std::string reference = script::looksLikeReference(text) ? text : "tensor:" + inQuotes(text);
    const std::vector<script::Subject> subjects = script::readAddress(names, reference).subjects;
    if (subjects.size() != 1) {
        fail("{} stands for {} tensors, not one", printable(text), subjects.size());
    }
    return script::tensorOf(model, subjects[0]);
}

} // namespace circlet::cli
