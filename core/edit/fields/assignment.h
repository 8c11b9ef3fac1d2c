// The work of `set` and `unset`, for each kind of object.
#pragma once

#include "core/edit/call.h"
#include "core/edit/script/address.h"

namespace circlet::fields {

/// What a constant keeps when its type or quantisation changes.
enum class Keep : std::uint8_t { Default, Values, Bytes };

struct Assignment {
    EditCall& call;
    /// The value, unless it is made of references.
    std::string text;
    /// The tensors that the value refers to, if it does.
    std::optional<std::vector<TensorId>> references;
    Keep keep = Keep::Default;
    bool allReaders = false;

    Editor& editor() const { return call.editor(); }
    const Model& model() const { return call.model(); }
    /// The value as a list of tensors, in which `none` may stand.
    std::vector<TensorId> tensors() const;
    TensorId tensor() const;
};

// A path is never empty here.
void setOperatorField(const Assignment& value, OpId id, script::Path path);
void setTensorField(const Assignment& value, TensorId id, script::Path path);
void setSubgraphField(const Assignment& value, int index, script::Path path);
void setModelField(const Assignment& value, script::Path path);
void unsetModelField(Editor& editor, script::Path path);

/// `path` starts within the options. Without a value, the member is removed.
void setCustomOption(Operator& op, script::Path path, std::optional<std::string_view> text);
/// Sets a field of the builtin options by name, making the table that the operator's type has if need be.
void setOption(const Model& model, Operator& op, std::string_view name, std::string_view text);
/// The table's initial values for this type of operator, with the fields of `old` that it has too.
Options carriedOver(const Options& old, Options fresh);

[[noreturn]] void failUnknownField(std::string_view owner, const script::Step& step,
                                   const std::vector<std::string>& known);

} // namespace circlet::fields
