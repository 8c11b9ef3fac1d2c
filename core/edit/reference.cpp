#include "core/edit/reference.h"

#include "core/base/text.h"
#include "core/edit/script/address.h"

#include <fmt/core.h>

namespace circlet {

std::string referenceTo(const Model& model, const Object& object) {
    return script::NameIndex(model).referenceTo(object);
}

std::string referenceTo(const Model& model, std::span<const Object> objects) {
    script::NameIndex names(model);
    std::vector<std::string> references;
    for (const Object& object : objects) {
        references.push_back(names.referenceTo(object));
    }
    return joined(references, ",");
}

std::string inputName(const Model& model, Use input) {
    return fmt::format("{}.inputs[{}]", objectName(model, Object::of(input.op)), input.slot);
}

std::string objectNames(const Model& model, std::span<const Object> objects) {
    std::vector<std::string> names;
    for (const Object& object : objects) {
        names.push_back(objectName(model, object));
    }
    return joined(names, ",");
}

std::vector<Object> resolveObjects(const Model& model, std::string_view text) {
    script::NameIndex names(model);
    std::vector<Object> objects;
    for (const script::Subject& subject : script::readAddress(names, trimmed(text)).subjects) {
        script::expectEnd(subject.path);
        const bool isTensor = subject.object.kind == Object::Kind::Tensor;
        objects.push_back(isTensor ? Object::of(script::tensorOf(model, subject)) : subject.object);
    }
    return objects;
}

} // namespace circlet
