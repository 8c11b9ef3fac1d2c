#include "core/base/text.h"
#include "core/edit/fields/assignment.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

using fields::Assignment;

std::string describeTarget(const Model& model, const script::Address& address) {
    std::vector<Object> objects;
    objects.reserve(address.subjects.size());
    for (const script::Subject& subject : address.subjects) {
        objects.push_back(subject.object);
    }
    const script::Subject& first = address.subjects[0];
    const bool oneInput = objects.size() == 1 && first.through.op.valid();
    const std::string owner = oneInput ? inputName(model, first.through)
                                       : script::summarize(model, std::span<const Object>(objects));
    const std::string field = script::formatPath(first.path);
    return field.empty() ? owner
                         : fmt::format("{} of {}", field.substr(field.starts_with('.') ? 1 : 0), owner);
}

Assignment readValue(EditCall& call) {
    Assignment value{.call = call, .allReaders = call.flag("all-readers")};
    const bool keepsValues = call.flag("keep-values");
    const bool keepsBytes = call.flag("keep-bytes");
    if (keepsValues && keepsBytes) {
        fail("keep-values and keep-bytes exclude each other");
    }
    if (keepsValues || keepsBytes) {
        value.keep = keepsValues ? fields::Keep::Values : fields::Keep::Bytes;
    }
    if (!call.atReference()) {
        value.text = call.rest("a value");
        return value;
    }
    const script::Address address = call.address();
    value.text = address.replayable;
    value.references.emplace();
    for (const script::Subject& subject : address.subjects) {
        const bool omitted = subject.object == Object::of(TensorId());
        value.references->push_back(omitted ? TensorId() : script::tensorOf(call.before(), subject));
    }
    return value;
}

/// With no field, an input takes another tensor, and a constant takes values.
void assignToTensor(const Assignment& value, const script::Subject& subject) {
    if (subject.path.empty() && subject.through.op.valid() &&
        (value.references || script::isNone(value.text))) {
        reconnect(value.editor(), subject.through, value.references ? value.tensor() : TensorId());
        copyShapeToOption(value.editor(), subject.through);
        restoreOrder(value.editor(), subject.through.op);
        return;
    }
    const script::Step values{.name = "values"};
    const script::Path path = subject.path.empty() ? script::Path(&values, 1) : subject.path;
    changeOperand(value.call, subject, value.allReaders,
                  [&](TensorId id) { fields::setTensorField(value, id, path); });
}

void assign(const Assignment& value, const script::Subject& subject) {
    const Object& object = subject.object;
    if (object.kind == Object::Kind::Tensor) {
        assignToTensor(value, subject);
    } else if (subject.path.empty()) {
        fail("expected a field after the object, as in op:3.stride_w");
    } else if (object.kind == Object::Kind::Operator) {
        fields::setOperatorField(value, object.op, subject.path);
    } else if (object.kind == Object::Kind::Subgraph) {
        fields::setSubgraphField(value, object.subgraph, subject.path);
    } else {
        fields::setModelField(value, subject.path);
    }
}

void setField(EditCall& call) {
    const script::Address address = call.address();
    const Assignment value = readValue(call);
    for (const script::Subject& subject : address.subjects) {
        try {
            assign(value, subject);
        } catch (const Error& error) {
            if (address.subjects.size() == 1 || !exists(call.before(), subject.object)) {
                throw;
            }
            fail("{}: {}", objectName(call.before(), subject.object), error.what());
        }
    }
    call.setLabel(fmt::format("Set {} to {}", describeTarget(call.before(), address),
                              elided(printable(value.text), 40)));
}

void unsetField(EditCall& call) {
    const script::Address address = call.address();
    for (const script::Subject& subject : address.subjects) {
        const script::Path path = subject.path;
        if (subject.object.kind == Object::Kind::Model && !path.empty()) {
            fields::unsetModelField(call.editor(), path);
        } else if (subject.object.op.valid() && !path.empty() && path[0].is("custom_options")) {
            call.editor().changeOperator(subject.object.op, [&](Operator& op) {
                fields::setCustomOption(op, path.subspan(1), std::nullopt);
            });
        } else {
            fail("only custom options, metadata and signatures can be unset");
        }
    }
    call.setLabel("Remove " + describeTarget(call.before(), address));
}

} // namespace

std::vector<EditCommand> setCommands() {
    return {{"set", "OBJECT.FIELD VALUE [keep-values|keep-bytes] [all-readers]", "Sets a field", setField},
            {"unset", "OBJECT.PATH", "Removes a custom option, metadata or a signature", unsetField}};
}

} // namespace circlet
