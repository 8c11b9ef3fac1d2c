// What differs between two models outside their operators.
#include "core/analysis/change_list.h"
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/model/object.h"
#include "core/ops/definition.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_set>

namespace circlet::analysis {
namespace {

using Kind = FieldChange::Kind;

template <class List, class TextOf>
std::string listText(const List& list, TextOf textOf) {
    std::vector<std::string> parts;
    std::ranges::transform(list, std::back_inserter(parts), textOf);
    return parts.empty() ? "none" : joined(parts, ", ");
}

std::string signatureText(const Model& model, const Signature* signature) {
    if (signature == nullptr) {
        return "none";
    }
    const auto entries = [&](const std::vector<SignatureEntry>& list) {
        const auto textOf = [&](const SignatureEntry& entry) {
            return printable(entry.alias) + " = " + referenceText(model, entry.tensor);
        };
        return list.empty() ? "" : listText(list, textOf);
    };
    return fmt::format("sg:{} ({}) to ({})", signature->subgraph, entries(signature->inputs),
                       entries(signature->outputs));
}

/// Pairs the items that have one key. A key that is used again pairs with its next use.
template <class Item>
auto pairedByKey(const std::vector<Item>& ofA, const std::vector<Item>& ofB, std::string Item::*key) {
    std::map<std::pair<std::string, int>, std::array<const Item*, 2>> pairs;
    for (std::size_t side = 0; side < 2; ++side) {
        std::map<std::string, int> uses;
        for (const Item& item : side == 0 ? ofA : ofB) {
            pairs[{item.*key, uses[item.*key]++}][side] = &item;
        }
    }
    return pairs;
}

/// No operator and no input or output of its subgraph names it, so nothing else compares it.
std::vector<TensorId> looseTensors(const Model& model, int subgraph) {
    std::unordered_set<TensorId> intermediates;
    for (const OpId id : model.operators(subgraph)) {
        std::ranges::copy(model.op(id).extras().intermediates,
                          std::inserter(intermediates, intermediates.end()));
    }
    std::vector<TensorId> loose;
    std::ranges::copy_if(model.tensors(subgraph), std::back_inserter(loose), [&](TensorId id) {
        return !model.producer(id).valid() && model.consumers(id).empty() && !model.isInput(id) &&
               !model.isOutput(id) && !intermediates.contains(id);
    });
    return loose;
}

std::string bufferText(const Model& model, BufferId id) {
    if (!model.contains(id)) {
        return fmt::format("missing buffer {}", model.indexOf(id));
    }
    const Buffer& buffer = model.buffer(id);
    const std::string range = strayRangeText(buffer) == "none" ? "" : " at " + strayRangeText(buffer);
    return (buffer.data.empty()
                ? "empty"
                : fmt::format("{} #{:016x}", formatBytes(buffer.data.size()), buffer.data.hash())) +
           range;
}

/// In an order of their own, since that of the file does not count.
std::string sortedText(std::vector<std::string> parts) {
    std::ranges::sort(parts);
    return listText(parts, std::identity());
}

std::string unusedBuffersText(const Model& model) {
    std::vector<std::string> parts;
    for (const BufferId id : model.buffers()) {
        const Buffer& buffer = model.buffer(id);
        if (model.useCount(id) == 0 && (!buffer.data.empty() || strayRangeText(buffer) != "none")) {
            parts.push_back(bufferText(model, id));
        }
    }
    return sortedText(std::move(parts));
}

std::string unusedCodesText(const Model& model) {
    std::vector<std::string> parts;
    for (const CodeId id : model.codes()) {
        if (const OperatorCode& code = model.code(id); model.useCount(id) == 0) {
            const std::string custom = code.customCode.empty() ? "" : " " + inQuotes(code.customCode);
            parts.push_back(
                fmt::format("{}{} v{}", nameOf(code.resolve(model.format())), custom, code.version));
        }
    }
    return sortedText(std::move(parts));
}

std::string externalBuffersText(const Model& model) {
    return listText(model.info().externalBuffers, [](const ExternalBuffer& each) {
        return fmt::format("{}: group {}, offset {}, length {}, packing {}", each.id, each.group, each.offset,
                           each.length, each.packing ? inQuotes(*each.packing) : "none");
    });
}

std::vector<std::string> unknownFieldsOf(const Model& model) {
    const FileFacts* facts = fileFacts(model);
    return facts != nullptr ? facts->unknownFields : std::vector<std::string>();
}

class ModelDiffer {
public:
    ModelDiffer(const Model& a, const Model& b, const ModelMatch& match)
        : a_(a), b_(b), match_(match), list_(a, b, match, changes_) {}

    std::vector<FieldChange> run() {
        addText("description", [](const Model& model) { return inQuotes(model.info().description); });
        addText("subgraphs", [](const Model& model) { return std::to_string(model.subgraphCount()); });
        for (int subgraph = 0; subgraph < std::min(a_.subgraphCount(), b_.subgraphCount()); ++subgraph) {
            compareSubgraphs(subgraph);
        }
        compareSignatures();
        compareMetadata();
        // Each format has a number of its own.
        if (a_.format() == b_.format()) {
            addText("version", [](const Model& model) { return std::to_string(model.info().version); });
        }
        addText("metadata_buffer", [](const Model& model) {
            return listText(model.info().metadataBuffers, [&](BufferId id) { return bufferText(model, id); });
        });
        addText("unused buffers", unusedBuffersText);
        addText("unused operator codes", unusedCodesText);
        addText("external_buffers", externalBuffersText);
        addText("external_buffer_groups", [](const Model& model) {
            return listText(model.info().externalBufferGroups,
                            [](const auto& name) { return name ? inQuotes(*name) : "no name"; });
        });
        addText("fields of a newer schema",
                [](const Model& model) { return printable(sortedText(unknownFieldsOf(model))); });
        return std::move(changes_);
    }

private:
    template <class TextOf>
    void addText(const std::string& field, TextOf textOf) {
        constexpr std::size_t longest = 200;
        if (const std::string before = textOf(a_), after = textOf(b_); before != after) {
            list_.addDiffering(Kind::Info, field, elided(before, longest), elided(after, longest));
        }
    }

    void compareSubgraphs(int index) {
        const Subgraph& before = a_.subgraph(index);
        const Subgraph& after = b_.subgraph(index);
        const std::string prefix = index == 0 ? "" : fmt::format("sg:{} ", index);
        list_.add(Kind::Name, prefix + "subgraph name", inQuotes(before.name), inQuotes(after.name));
        list_.addOwned(before.inputs, after.inputs,
                       [&](std::size_t slot) { return fmt::format("{}input {}", prefix, slot); });
        for (std::size_t slot = 0; slot < std::max(before.outputs.size(), after.outputs.size()); ++slot) {
            list_.addReference(fmt::format("{}output {}", prefix, slot), elementOrNone(before.outputs, slot),
                               elementOrNone(after.outputs, slot));
        }
        addText(prefix + "data format", [&](const Model& model) {
            return schema::enumeration("DataFormat")
                .nameOf(static_cast<std::int64_t>(model.subgraph(index).dataFormat));
        });
        addText(prefix + "debug_metadata_index",
                [&](const Model& model) { return std::to_string(model.subgraph(index).debugMetadataIndex); });
        compareLooseTensors(index, prefix);
        compareOrderOfEffects(index, prefix);
    }

    /// Those that have a counterpart are compared with it, and the others in their order.
    void compareLooseTensors(int subgraph, const std::string& prefix) {
        std::vector<TensorId> ofA = looseTensors(a_, subgraph);
        std::vector<TensorId> ofB = looseTensors(b_, subgraph);
        list_.add(Kind::Info, prefix + "unused tensors", std::to_string(ofA.size()),
                  std::to_string(ofB.size()));
        const auto compare = [&](TensorId inA, TensorId inB) {
            list_.addTensor(objectName(b_, Object::of(inB)), inA, inB);
        };
        std::unordered_set<TensorId> left(ofB.begin(), ofB.end());
        std::vector<TensorId> unpaired;
        for (const TensorId id : ofA) {
            if (left.erase(match_.counterpart(id)) > 0) {
                compare(id, match_.counterpart(id));
            } else {
                unpaired.push_back(id);
            }
        }
        std::erase_if(ofB, [&](TensorId id) { return !left.contains(id); });
        for (std::size_t index = 0; unpaired.size() == ofB.size() && index < ofB.size(); ++index) {
            compare(unpaired[index], ofB[index]);
        }
    }

    /// No edge orders a read and an assignment of one variable, so there the file's order counts.
    void compareOrderOfEffects(int subgraph, const std::string& prefix) {
        OpId last;
        for (const OpId id : a_.operators(subgraph)) {
            const OpId other = match_.counterpart(id);
            const auto isHandle = [&](TensorId input) {
                return a_.contains(input) && a_.tensor(input).type == TensorType::RESOURCE;
            };
            if (!other.valid() ||
                (std::ranges::none_of(a_.op(id).inputs, isHandle) && a_.opcode(id) != Opcode::CALL_ONCE)) {
                continue;
            }
            if (last.valid() && b_.precedes(other, match_.counterpart(last))) {
                const auto named = [&](OpId each) {
                    return printable(a_.typeName(each)) + " " + objectName(a_, Object::of(each));
                };
                list_.add(Kind::Info, prefix + "order of operators on variables",
                          named(last) + " before " + named(id), "after it");
                return;
            }
            last = id;
        }
    }

    /// The first entry that names another tensor or has lost its tensor's name, unless something else differs
    /// too.
    std::pair<TensorId, TensorId> movedEntry(const Signature& before, const Signature& after) const {
        std::pair<TensorId, TensorId> moved;
        for (const auto list : {&Signature::inputs, &Signature::outputs}) {
            if (!std::ranges::equal(before.*list, after.*list, {}, &SignatureEntry::alias,
                                    &SignatureEntry::alias)) {
                return {};
            }
            for (std::size_t index = 0; index < (before.*list).size() && !moved.second.valid(); ++index) {
                const TensorId inA = (before.*list)[index].tensor;
                const TensorId inB = (after.*list)[index].tensor;
                const OpId producer = a_.producer(inA);
                const bool isAnother = producer.valid() ? match_.counterpart(producer) != b_.producer(inB)
                                                        : a_.isInput(inA) && match_.counterpart(inA) != inB;
                if (isAnother || referenceText(a_, inA) != referenceText(b_, inB)) {
                    moved = {inA, inB};
                }
            }
        }
        return moved;
    }

    void compareSignatures() {
        for (const auto& [key, pair] :
             pairedByKey(a_.info().signatures, b_.info().signatures, &Signature::key)) {
            const std::string field = "signature " + inQuotes(key.first);
            const bool inBoth = pair[0] != nullptr && pair[1] != nullptr;
            const auto [inA, inB] = inBoth ? movedEntry(*pair[0], *pair[1]) : std::pair<TensorId, TensorId>();
            const std::string before = signatureText(a_, pair[0]);
            const std::string after = signatureText(b_, pair[1]);
            // A name that is used once says which tensor is meant.
            if (before != after || (b_.contains(inB) && match_.counterpart(inA) != inB)) {
                list_.addDiffering(Kind::Info, field, before, after);
                list_.lastIsAbout(inA, inB);
            }
            if (inBoth) {
                list_.add(Kind::Info, field + " tag", inQuotes(pair[0]->deprecatedTag),
                          inQuotes(pair[1]->deprecatedTag));
            }
        }
    }

    void compareMetadata() {
        for (const auto& [key, pair] : pairedByKey(a_.info().metadata, b_.info().metadata, &Metadata::name)) {
            const auto content = [](const Model& model, const Metadata* entry) {
                return entry != nullptr && model.contains(entry->buffer) ? model.buffer(entry->buffer).data
                                                                         : Bytes();
            };
            const std::string field = "metadata " + inQuotes(key.first);
            const Bytes before = content(a_, pair[0]);
            const Bytes after = content(b_, pair[1]);
            list_.addBytes(Kind::Info, field, before, after);
            if (before == after) {
                list_.add(Kind::Info, field, pair[0] != nullptr ? bufferText(a_, pair[0]->buffer) : "none",
                          pair[1] != nullptr ? bufferText(b_, pair[1]->buffer) : "none");
            }
        }
    }

    const Model& a_;
    const Model& b_;
    const ModelMatch& match_;
    std::vector<FieldChange> changes_;
    ChangeList list_;
};

} // namespace

std::vector<FieldChange> modelChanges(const Model& a, const Model& b, const ModelMatch& match) {
    return ModelDiffer(a, b, match).run();
}

} // namespace circlet::analysis
