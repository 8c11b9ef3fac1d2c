// Before a save, brings the metadata that holds indices up to date. An entry counts in the model as it was
// loaded, whose ids lead to the same parts in the edited one. An entry that the person replaced is theirs.
#include "core/formats/metadata/origins.h"
#include "core/formats/source.h"
#include "core/formats/versions/follow.h"
#include "core/model/editor.h"

#include <algorithm>

namespace circlet {
namespace {

using namespace formats;

template <class IdType>
IdType idAtIndex(const IdList<IdType>& ids, std::int64_t index) {
    return index >= 0 && std::cmp_less(index, ids.size()) ? ids[index] : IdType();
}

bool sameFootprint(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.shape == b.shape && a.isVariable == b.isVariable;
}

class MetadataRefresher {
public:
    MetadataRefresher(const Model& model, SaveReport& report)
        : model_(model), loaded_(model.source() ? model.source()->pristine.model : Model()), editor_(model),
          report_(report) {}

    Model refresh() {
        if (model_.source()) {
            changes_ = changesBetween(loaded_, model_);
            if (changes_.empty()) {
                return model_;
            }
        }
        attempt(provenanceName, &MetadataRefresher::refreshProvenance);
        attempt(opTableName, &MetadataRefresher::refreshOperatorTable);
        attempt(executionPlanName, &MetadataRefresher::refreshExecutionPlan);
        attempt(memoryPlanName, &MetadataRefresher::refreshMemoryPlan);
        attempt(trainingName, &MetadataRefresher::refreshTraining);
        attempt(compressionName, &MetadataRefresher::refreshCompression);
        attempt(tfliteMetadataName, &MetadataRefresher::checkTfliteMetadata);
        if (!metadataContent(model_, provenanceName) && !metadataContent(loaded_, provenanceName)) {
            if (const OriginsByPosition origins = loweredOrigins(model_); !origins.empty()) {
                store(provenanceName, writeProvenance(origins));
            }
        }
        return editor_.model();
    }

private:
    void attempt(std::string_view name, void (MetadataRefresher::*refreshEntry)(const Bytes&)) {
        const auto content = metadataContent(model_, name);
        if (!content || !isAsOpened(model_, name)) {
            return;
        }
        try {
            (this->*refreshEntry)(*content);
        } catch (const Error& error) {
            if (changes_.structure) {
                note("{} is kept as it was, and its indices may be out of date: {}.", name, error.what());
            }
        }
    }

    template <class... Arguments>
    void note(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        report_.notes.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    void store(std::string_view name, Bytes content) { storeMetadata(editor_, name, std::move(content)); }

    /// Its buffer stays, empty, so that no other is renumbered.
    void remove(std::string_view name) {
        store(name, {});
        editor_.changeInfo([&](ModelInfo& info) {
            info.metadata.erase(std::ranges::find(info.metadata, name, &Metadata::name));
        });
    }

    void refreshProvenance(const Bytes& content) {
        readProvenance(content); // A newer version must not be overwritten.
        if (const OriginsByPosition origins = loweredOrigins(model_); origins != loweredOrigins(loaded_)) {
            store(provenanceName, writeProvenance(origins));
        }
    }

    void refreshOperatorTable(const Bytes& content) {
        readWordTable(content); // Damaged, it gave no origins to write back.
        const auto sourceContent = metadataContent(model_, sourceTableName);
        const SourceTable known = sourceContent ? readSourceTable(*sourceContent) : SourceTable();
        SourceTable scratch = known;
        SourceTable sources = known;
        const WordTable table = operatorTable(model_, sources);
        if (table != operatorTable(loaded_, scratch)) {
            store(opTableName, writeWordTable(table));
            if (sources != known) {
                store(sourceTableName, writeSourceTable(sources));
            }
        }
    }

    void refreshExecutionPlan(const Bytes& /*content*/) {
        if (!keepsLifetimes(loaded_, model_)) {
            remove(executionPlanName);
            note("{} was left out, since it planned memory for the graph before the edits; plan it again.",
                 executionPlanName);
        }
    }

    void refreshMemoryPlan(const Bytes& content) {
        MemoryPlan plan = readMemoryPlan(content);
        if (plan.offsets.size() != loaded_.tensorCount()) {
            fail("it has {} offsets for {} tensors", plan.offsets.size(), loaded_.tensorCount());
        }
        const bool holds = keepsLifetimes(loaded_, model_);
        std::vector<std::uint32_t> offsets;
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            for (const TensorId id : model_.tensors(subgraph)) {
                // A loaded model's tensor slots are in the plan's order.
                offsets.push_back(holds && loaded_.contains(id) ? plan.offsets[id.slot()]
                                                                : MemoryPlan::unplanned);
            }
        }
        if (offsets == plan.offsets) {
            return;
        }
        plan.offsets = std::move(offsets);
        store(memoryPlanName, writeMemoryPlan(plan));
        if (!holds) {
            note("{} now leaves every tensor to the runtime's planner, since the graph has changed.",
                 memoryPlanName);
        }
    }

    void refreshTraining(const Bytes& content) {
        const std::vector<std::int32_t> before = readTraining(content).trainable;
        std::vector<std::int32_t> now;
        for (const std::int32_t index : before) {
            const OpId id = loaded_.hasSubgraph(0) ? idAtIndex(loaded_.operators(0), index) : OpId();
            if (id.isNone()) {
                now.push_back(index);
            } else if (model_.contains(id)) {
                now.push_back(static_cast<std::int32_t>(model_.indexOf(id)));
            } else {
                note("{} no longer lists op:{} of the opened file as trainable: that operator is gone.",
                     trainingName, index);
            }
        }
        if (now != before) {
            store(trainingName, withTrainable(content, now));
        }
    }

    void refreshCompression(const Bytes& content) {
        const Compression before = readCompression(content);
        Compression now{.version = before.version};
        now.subgraphs.resize(std::min<std::size_t>(before.subgraphs.size(), model_.subgraphCount()));
        for (int subgraph = 0;
             std::cmp_less(subgraph, before.subgraphs.size()) && loaded_.hasSubgraph(subgraph); ++subgraph) {
            for (const Compression::Entry& entry : before.subgraphs[subgraph]) {
                const TensorId tensor = idAtIndex(loaded_.tensors(subgraph), entry.tensor);
                const BufferId values = idAtIndex(loaded_.buffers(), entry.valueBuffer);
                if (!hasLookupTable(model_, tensor)) {
                    continue;
                }
                if (!model_.contains(values)) {
                    fail("the lookup table of tensor:{} is gone", model_.indexOf(tensor));
                }
                now.subgraphs.at(model_.subgraphOf(tensor))
                    .push_back({static_cast<std::int32_t>(model_.indexOf(tensor)),
                                static_cast<std::uint32_t>(model_.indexOf(values)), entry.indexBits});
            }
        }
        if (now.subgraphs == before.subgraphs) {
            return;
        }
        // TFLite Micro refuses an empty list.
        while (!now.subgraphs.empty() && now.subgraphs.back().empty()) {
            now.subgraphs.pop_back();
        }
        if (now.subgraphs.empty()) {
            remove(compressionName);
            note("{} was left out, since no compressed tensor is left.", compressionName);
            return;
        }
        store(compressionName, writeCompression(now));
        if (std::ranges::count(now.subgraphs, std::vector<Compression::Entry>()) > 0) {
            note("{} now lists no tensor for one of the subgraphs, which TFLite Micro refuses.",
                 compressionName);
        }
    }

    void checkTfliteMetadata(const Bytes& /*content*/) {
        const auto same = [&](TensorId now, TensorId before) {
            return now == before &&
                   (!model_.contains(now) || sameFootprint(model_.tensor(now), loaded_.tensor(before)));
        };
        if (model_.hasSubgraph(0) && loaded_.hasSubgraph(0) &&
            (!std::ranges::equal(model_.subgraph(0).inputs, loaded_.subgraph(0).inputs, same) ||
             !std::ranges::equal(model_.subgraph(0).outputs, loaded_.subgraph(0).outputs, same))) {
            note("{} still describes the inputs and outputs as they were before the edits.",
                 tfliteMetadataName);
        }
    }

    const Model& model_;
    Model loaded_;
    ChangeSet changes_;
    Editor editor_;
    SaveReport& report_;
};

} // namespace

bool formats::keepsLifetimes(const Model& before, const Model& after) {
    if (after.subgraphCount() != before.subgraphCount()) {
        return false;
    }
    for (int index = 0; index < after.subgraphCount(); ++index) {
        const Subgraph& now = after.subgraph(index);
        const Subgraph& was = before.subgraph(index);
        if (now.inputs != was.inputs || now.outputs != was.outputs ||
            !std::ranges::equal(after.operators(index), before.operators(index))) {
            return false;
        }
    }
    const ChangeSet changes = changesBetween(before, after);
    const auto sameEdges = [&](OpId id) {
        return after.op(id).inputs == before.op(id).inputs && after.op(id).outputs == before.op(id).outputs;
    };
    const auto sameSize = [&](TensorId id) {
        return sameFootprint(after.tensor(id), before.tensor(id)) &&
               after.isConstant(id) == before.isConstant(id);
    };
    return std::ranges::all_of(changes.operators.changed, sameEdges) &&
           std::ranges::all_of(changes.tensors.changed, sameSize);
}

bool formats::isAsOpened(const Model& model, std::string_view name) {
    const std::optional<Bytes> content = metadataContent(model, name);
    const std::optional<Bytes> opened =
        model.source() ? metadataContent(model.source()->pristine.model, name) : std::nullopt;
    return content && opened && content->sharesStorageWith(*opened);
}

Model asSaved(const Model& model, SaveReport* report) {
    SaveReport unread;
    SaveReport& notes = report != nullptr ? *report : unread;
    return versions::withVersionsFollowed(MetadataRefresher(model, notes).refresh(), notes);
}

} // namespace circlet
