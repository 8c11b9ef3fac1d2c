// Converters make names of hundreds of characters. These functions find the parts that say something.
#pragma once

#include "core/model/model.h"

namespace circlet::scene {

/// TensorFlow joins the names of fused operators with semicolons; the first is that of the result.
std::string_view firstName(std::string_view name);
/// "Linear::mul" from "torch.nn.Linear::mul".
std::string_view withoutPackage(std::string_view name);

/// At most `limit` characters of a `printable` name, with ellipses for the words that tell it least from
/// `others`: those that most of them have, and from the left. Words with digits go last.
std::string shortened(std::string_view name, std::size_t limit, std::span<const std::string> others = {});

/// For a label, `printable` and `shortened`: "conv1/Relu" from "net/conv1/Relu;net/bn1/add", and
/// "LlamaMLP::mul_3" from "transformers.models.llama.LlamaMLP::mul_3".
std::string tellingName(std::string_view name, std::size_t limit = 32,
                        std::span<const std::string> others = {});

/// "CONV_2D"; a custom operator keeps its own name. It is `printable`, and not too long for a card.
std::string operatorTitle(const Model& model, OpId id);

/// What the first signature that lists the tensor calls it; empty if none does.
std::string_view signatureName(const Model& model, TensorId id);
/// That, or else the tensor's own name.
std::string_view publicName(const Model& model, TensorId id);

} // namespace circlet::scene
