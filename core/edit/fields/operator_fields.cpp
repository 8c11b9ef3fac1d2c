#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/edit/custom_options.h"
#include "core/edit/fields/assignment.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/formats/versions/follow.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet::fields {
namespace {

using script::Path;
using script::Step;

std::vector<std::string> fieldNamesOf(const OperatorDefinition* definition) {
    std::vector<std::string> names;
    if (definition != nullptr && definition->optionsTable != nullptr) {
        for (const schema::Field& field : definition->optionsTable->fields) {
            if (!field.deprecated) {
                names.push_back(field.name);
            }
        }
    }
    for (std::size_t slot = 0; definition != nullptr && slot < definition->inputs.size(); ++slot) {
        names.emplace_back(definition->inputs[slot].name);
    }
    names.insert(names.end(), {"name", "options", "custom_options", "version"});
    return names;
}

Options tableNamed(const OperatorDefinition* definition, std::string_view name) {
    const bool isOwn = definition != nullptr && definition->optionsTable != nullptr &&
                       equalsIgnoringCase(definition->optionsTable->name, name);
    if (isOwn || equalsIgnoringCase(name, "default")) {
        return definition != nullptr ? definition->initialOptions : Options();
    }
    for (const schema::Table& table : schema::tables()) {
        if (table.optionsUnion != 0 && equalsIgnoringCase(table.name, name)) {
            return Options(table);
        }
    }
    if (!script::isNone(name)) {
        fail("{} is not an options table; expected a name such as Conv2DOptions, default or none",
             script::shown(name));
    }
    return {};
}

/// A code that others use too is left to them.
void changeCode(Editor& editor, OpId id, const std::function<void(OperatorCode&)>& change) {
    const Model& model = editor.model();
    const CodeId old = model.op(id).code;
    if (!model.contains(old)) {
        fail("the operator's code index points at nothing; give it a type with `replace`");
    }
    OperatorCode code = model.code(old);
    change(code);
    if (model.useCount(old) == 1) {
        editor.setCode(old, std::move(code));
        return;
    }
    const IdList<CodeId> codes = model.codes();
    const auto equal = std::ranges::find_if(codes, [&](CodeId other) { return model.code(other) == code; });
    const CodeId own = equal != codes.end() ? *equal : editor.addCode(std::move(code));
    editor.changeOperator(id, [&](Operator& op) { op.code = own; });
}

std::vector<OptionNode>::iterator findChild(OptionNode& parent, const Step& step, bool create) {
    std::vector<OptionNode>& children = parent.children;
    if (parent.kind != (step.isIndex() ? OptionNode::Kind::Vector : OptionNode::Kind::Map)) {
        fail("{} needs a {}, but the option there is {}", script::formatPath({&step, 1}),
             step.isIndex() ? "list" : "map", elided(formatOption(parent), 60));
    }
    if (step.isIndex()) {
        if (create && step.indices[0] == std::ssize(children)) {
            children.emplace_back();
        }
        return children.begin() + static_cast<std::ptrdiff_t>(step.indexBelow(children.size(), "element"));
    }
    const auto found = std::ranges::find(children, step.name, &OptionNode::key);
    if (found == children.end() && !create) {
        fail("the custom options have no key {}", script::shown(step.name));
    }
    return found != children.end()
               ? found
               : children.insert(found, {.kind = OptionNode::Kind::Map, .key = step.name});
}

void storeCustomOptions(Operator& op, Bytes bytes) {
    Buffer& stored = op.editExtras().customOptions;
    const Placement placement = stored.placement == Placement::Absent ? Placement::Inline : stored.placement;
    stored = {.placement = bytes.empty() ? Placement::Absent : placement};
    stored.data = std::move(bytes);
}

void setPlainField(const Assignment& value, Operator& op, const Step& field) {
    if (field.is("inputs") || field.is("outputs")) {
        (field.is("inputs") ? op.inputs : op.outputs) = value.tensors();
    } else if (field.is("intermediates")) {
        op.editExtras().intermediates = value.tensors();
    } else if (field.is("options")) {
        setOptionsTable(op,
                        carriedOver(op.options, tableNamed(findDefinition(value.model(), op), value.text)));
    } else {
        setOption(value.model(), op, field.name, value.text);
    }
}

/// `new_shape[1]`: the whole list, with that element replaced.
std::string withElement(const Operator& op, Path path, std::string_view element) {
    const schema::Field* field = op.options ? op.options.table()->find(lowercased(path[0].name)) : nullptr;
    if (field == nullptr || !field->isVector || op.options.value(*field).absent()) {
        fail("{} is not a list", printable(path[0].name));
    }
    script::expectEnd(path.subspan(2));
    const std::string list = formatField(*field, op.options.value(*field));
    std::vector<std::string_view> items = listItems(list);
    items[path[1].indexBelow(items.size(), "element")] = element;
    return joined(std::vector<std::string>(items.begin(), items.end()), ",");
}

bool hasOption(const Model& model, OpId id, const Step& step) {
    const OperatorDefinition* definition = findDefinition(model, id);
    const std::string name = lowercased(step.name);
    return model.op(id).options.has(name) || (definition != nullptr && definition->initialOptions.has(name));
}

/// False if the field is not one of those that are stored outside the operator.
bool setOutlyingField(const Assignment& value, OpId id, Path path) {
    if (path.size() != 1 || hasOption(value.model(), id, path[0])) {
        return false;
    }
    if (path[0].is("name")) {
        setTensorField(value, script::tensorOf(value.model(), {.object = Object::of(id)}), path);
    } else if (path[0].is("version")) {
        const auto version = narrow<std::int32_t>(script::parseWhole(value.text));
        changeCode(value.editor(), id, [&](OperatorCode& code) { code.version = version; });
        formats::versions::pinVersion(value.editor(), id);
    } else if (path[0].is("custom_code")) {
        changeCode(value.editor(), id,
                   [&](OperatorCode& code) { code.customCode = script::parseText(value.text); });
    } else {
        return false;
    }
    return true;
}

} // namespace

Options carriedOver(const Options& old, Options fresh) {
    if (!old || !fresh) {
        return fresh;
    }
    for (const schema::Field& field : fresh.table()->fields) {
        const schema::Field* source = old.table()->find(field.name);
        if (source != nullptr && source->kind == field.kind && source->isVector == field.isVector &&
            source->enumeration == field.enumeration && source->width == field.width &&
            source->isSigned == field.isSigned) {
            fresh.set(field, old.value(*source));
        }
    }
    return fresh;
}

void setOption(const Model& model, Operator& op, std::string_view name, std::string_view text) {
    const std::string fieldName = lowercased(name);
    const OperatorDefinition* definition = findDefinition(model, op);
    const bool inSecond = op.extras().secondOptions.has(fieldName) && !op.options.has(fieldName);
    if (!inSecond && !op.options.has(fieldName)) {
        if (definition == nullptr || !definition->initialOptions.has(fieldName)) {
            failUnknownField(printable(definition != nullptr ? definition->name : "this operator"),
                             {.name = std::string(name)}, fieldNamesOf(definition));
        }
        setOptionsTable(op, carriedOver(op.options, definition->initialOptions));
    }
    Options& options = inSecond ? op.editExtras().secondOptions : op.options;
    const schema::Field& field = *options.table()->find(fieldName);
    // A shape may be typed as 1x3x224x224 wherever it stands.
    const bool isShape = field.isVector && field.kind == schema::Kind::Integer &&
                         (text.find_first_of("xX?") != std::string_view::npos || text.find("×") != text.npos);
    options.set(field, isShape ? FieldValue(parseShape(text)) : parseField(field, text));
}

void setCustomOption(Operator& op, Path path, std::optional<std::string_view> text) {
    if (path.empty() && (!text || script::isNone(*text) || equalsIgnoringCase(text->substr(0, 4), "hex:"))) {
        storeCustomOptions(op, Bytes::copyOf(asBytes(script::parseBytes(text.value_or("none")))));
        return;
    }
    const std::optional<OptionNode> old = readCustomOptions(op);
    if (!old && !path.empty()) {
        fail("the custom options are not a FlexBuffer; set them as a whole");
    }
    OptionNode root = old.value_or(OptionNode());
    OptionNode* node = &root;
    // What the value has to be like: the one that it replaces, or the others in its list.
    OptionNode form = root.children.empty() ? OptionNode() : root;
    for (const Step& step : path) {
        const std::size_t count = node->children.size();
        const OptionNode* sibling = typicalElement(*node);
        form = sibling != nullptr ? *sibling : OptionNode();
        const auto child = findChild(*node, step, text.has_value());
        form = node->children.size() == count ? *child : form;
        if (!text && &step == &path.back()) {
            node->children.erase(child);
        } else {
            node = &*child;
        }
    }
    if (text) {
        OptionNode parsed = parseOption(*text);
        parsed.key = node->key;
        *node = inFormOf(form, std::move(parsed));
    }
    if (root != old) {
        storeCustomOptions(op, encodeCustomOptions(root));
    }
}

void setOperatorField(const Assignment& value, OpId id, Path path) {
    if (setOutlyingField(value, id, path)) {
        return;
    }
    Operator op = value.model().op(id);
    if (path[0].is("custom_options")) {
        setCustomOption(op, path.subspan(1), value.text);
    } else if (path.size() > 1 && path[0].is("options")) {
        setOperatorField(value, id, path.subspan(1));
        return;
    } else if (path.size() > 1 && path[1].isIndex()) {
        setOption(value.model(), op, path[0].name, withElement(op, path, value.text));
    } else {
        setPlainField(value, op, path[0]);
        script::expectEnd(path.subspan(1));
    }
    setWithoutLeftovers(value.editor(), id, std::move(op));
    if (path[0].is("new_shape")) {
        copyOptionToShape(value.call, id);
    } else if (path[0].is("inputs")) {
        restoreOrder(value.editor(), id);
    } else if (path[0].is("outputs")) {
        value.editor().sortOperators(value.model().subgraphOf(id));
    }
}

} // namespace circlet::fields
