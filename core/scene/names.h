// Converters make names of hundreds of characters. These functions find the parts that say something.
#pragma once

#include "core/model/model.h"

namespace circlet::scene {

/// For a label, `printable` and of at most `limit` characters: "conv1/Relu" from
/// "net/conv1/Relu;net/bn1/add", and "LlamaMLP::mul_3" from "transformers.models.llama.LlamaMLP::mul_3".
std::string tellingName(std::string_view name, std::size_t limit = 32);

/// "Conv2D" for CONV_2D; a custom operator keeps its own name. It is `printable`.
std::string operatorTitle(const Model& model, OpId id);

/// The scopes that an operator lies in, outermost first: from its origin's module path, else from its name.
/// They point into the model.
std::vector<std::string_view> scopesOf(const Model& model, OpId id);

} // namespace circlet::scene
