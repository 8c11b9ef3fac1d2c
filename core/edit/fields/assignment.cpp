#include "core/edit/fields/assignment.h"

#include "core/base/text.h"
#include "core/syntax/values.h"

namespace circlet::fields {

std::vector<TensorId> Assignment::tensors() const {
    if (references) {
        return *references;
    }
    const std::vector<std::string_view> items = listItems(text);
    for (const std::string_view item : items) {
        if (!script::isNone(item)) {
            fail("expected a tensor such as tensor:3, not {}", script::shown(item));
        }
    }
    return std::vector<TensorId>(items.size());
}

TensorId Assignment::tensor() const {
    const std::vector<TensorId> ids = tensors();
    if (ids.size() != 1 || !ids[0].valid()) {
        fail("expected one tensor");
    }
    return ids[0];
}

void failUnknownField(std::string_view owner, const script::Step& step,
                      const std::vector<std::string>& known) {
    const std::string hint = script::suggestion(step.name, known);
    fail("{} has no field {}{}", owner, script::formatPath({&step, 1}).substr(step.isIndex() ? 0 : 1),
         hint.empty() ? "; it has " + joined(known, ", ") : hint);
}

} // namespace circlet::fields
