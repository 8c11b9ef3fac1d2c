#include "core/importer/container.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/formats/codec/dialect.h"
#include "core/importer/node.h"
#include "core/model/constants.h"

namespace circlet::verifier::importer {
namespace {

class TensorReader {
public:
    TensorReader(const Model& model, TensorId id, std::vector<Stop>& into)
        : model_(model), id_(id), tensor_(model.tensor(id)), stops_(into) {}

    void read() {
        if (model_.format() == Format::Tflite && !converts()) {
            stop(Failure::Exception, "", Code::TARGET_TYPE, "type",
                 fmt::format("is {}, which ONE's converter does not know", nameOf(tensor_.type)));
            stops_.back().phase = Phase::Convert;
            return;
        }
        if (!readBuffer()) {
            return;
        }
        const bool isWritten = !model_.producers(id_).empty() || model_.isInput(id_);
        const bool isConstant = hasImportedData(model_, id_);
        // Any other tensor never becomes a node.
        if (isWritten || isConstant || tensor_.isVariable || model_.isOutput(id_)) {
            readAttributes();
        }
        if (isConstant && std::ranges::count(tensor_.shape, 0) == 0) {
            readData();
        }
    }

private:
    void stop(Failure failure, std::string_view message, Code code, std::string_view field,
              std::string_view what) {
        const Phase phase = model_.producers(id_).empty() ? Phase::Tensors : Phase::Outputs;
        // A type that the importer lacks is dealt with at the operator that uses it.
        const bool isAtReader = phase == Phase::Tensors && field == "type";
        stops_.push_back(stopAt(phase, failure, message, code,
                                isAtReader ? placeOfFirstUse(model_, id_) : placeOf(model_, id_, field),
                                fmt::format("{} {}", labelOf(model_, id_), what)));
    }

    bool converts() const {
        using enum TensorType;
        return TypeSet{FLOAT32, FLOAT16, FLOAT64, INT4,   INT8, UINT8,  INT16,    UINT16,
                       INT32,   UINT32,  INT64,   UINT64, BOOL, STRING, COMPLEX64}
            .contains(tensor_.type);
    }

    bool readBuffer() {
        if (!model_.contains(tensor_.buffer)) {
            stop(Failure::Exception, outOfRangeMessage, Code::TARGET_DATA, "buffer",
                 "points at a buffer that the file lacks; ONE's importer needs one, even if it is empty");
            stops_.back().phase = Phase::Tensors;
            return false;
        }
        const Buffer& buffer = model_.buffer(tensor_.buffer);
        const bool isOutside = buffer.placement == Placement::AfterFlatBuffer;
        if (tensor_.isVariable) {
            if (!isOutside && (buffer.placement == Placement::Inline || !buffer.data.empty())) {
                stop(Failure::Assertion,
                     assertionMessage("reader->buffers()[variable_tensor->buffer()]->data() == nullptr"),
                     Code::TARGET_DATA, "buffer",
                     buffer.data.empty()
                         ? "is a variable whose buffer has an empty data vector; ONE's importer needs it "
                           "absent"
                         : "is a variable and has data; ONE's importer needs its buffer to be empty");
            }
        } else if (buffer.strayOffset == 1 || buffer.straySize == 1 ||
                   (isOutside && buffer.data.size() == 1)) {
            stop(Failure::Exception, "", Code::TARGET_DATA, "buffer",
                 "has a buffer whose offset or size is 1, which ONE's importer takes for an unfinished file");
        } else if (buffer.data.size() >= std::numeric_limits<std::uint32_t>::max()) {
            stop(Failure::Exception, "", Code::TARGET_DATA, "buffer",
                 fmt::format("holds {}; ONE's importer needs less than 4 GiB",
                             formatBytes(buffer.data.size())));
        } else if (buffer.strayOffset > 1 && buffer.data.empty()) {
            stop(Failure::Assertion, "", Code::TARGET_DATA, "buffer", "has data outside the file");
        }
        return true;
    }

    void readAttributes() {
        const std::size_t entries = tensor_.shapeSignature.size();
        if (entries != 0 && entries != tensor_.shape.size()) {
            const std::string_view what = "has a shape_signature of another length than its shape";
            stop(Failure::Assertion,
                 assertionMessage("tensor_shape_signature.size() == 0 || tensor_shape_signature.size() == "
                                  "tensor_shape.size()"),
                 Code::TARGET_SHAPE, "shape_signature", what);
            if (entries < tensor_.shape.size()) {
                stop(Failure::Exception, outOfRangeMessage, Code::TARGET_SHAPE, "shape_signature", what);
            }
        }
        if (typeFrom(tensor_.type) == lostType) {
            stop(Failure::Assertion, assertionMessage("false"), Code::TARGET_TYPE, "type", lacksType());
        }
        if (tensor_.sparsity && !std::ranges::all_of(tensor_.sparsity->levels, isKnownLevel)) {
            stop(Failure::Exception, "", Code::TARGET_DATA, "sparsity",
                 "has a kind of sparsity that ONE's importer lacks");
        }
    }

    static bool isKnownLevel(const SparseLevel& level) {
        return (level.format == DimensionType::DENSE || level.format == DimensionType::SPARSE_CSR) &&
               level.segments.width <= SparseIndices::Width::Uint8 &&
               level.indices.width <= SparseIndices::Width::Uint8;
    }

    std::string lacksType() const {
        return fmt::format("is {}, a type that ONE's importer lacks", nameOf(tensor_.type));
    }

    void readData() {
        using enum TensorType;
        const TensorType type = tensor_.type;
        if (typeFrom(type) == lostType || type == MXFP4 || type == MXINT8) {
            stop(Failure::Exception, "Unsupported tensor type", Code::TARGET_TYPE, "type", lacksType());
        } else if (tensor_.sparsity) {
            if (elementSize(type) == 0) {
                stop(Failure::Assertion, assertionMessage("const_node->sparsityparam() == nullptr"),
                     Code::TARGET_DATA, "sparsity",
                     fmt::format("is sparse; ONE's importer needs {} data to be dense", nameOf(type)));
            }
        } else if (type == STRING) {
            readStrings();
        } else if (storageSize(type, elementCount(tensor_.shape).value_or(0)) !=
                   std::int64_t(model_.data(id_).size())) {
            stop(Failure::Assertion,
                 elementSize(type) == 0 ? ""
                                        : assertionMessage("raw_data.size() == num_elements * sizeof(T)"),
                 Code::TARGET_DATA, "buffer",
                 "has not as many bytes as its type and shape say, which ONE's importer needs");
        }
    }

    void readStrings() {
        // The tensor's own rules say if the file has changed.
        if (unlessDataIsLost([&] { return whyUnreadable(model_, id_); })) {
            stop(Failure::Exception, "", Code::TARGET_DATA, "buffer",
                 "holds strings that ONE's importer cannot read");
        }
    }

    const Model& model_;
    TensorId id_;
    const Tensor& tensor_;
    std::vector<Stop>& stops_;
};

void readMetadata(const Model& model, const MetadataHealth& health, std::vector<Stop>& into) {
    constexpr int nameSlot = 0;
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const Metadata& entry = entries[index];
        const auto stop = [&](Failure failure, std::string_view message, std::string_view what) {
            into.push_back(stopAt(Phase::Tensors, failure, message, Code::TARGET_METADATA,
                                  {.field = fmt::format("metadata[{}]", index)},
                                  fmt::format("metadata {} {}, so ONE's importer refuses the file",
                                              inQuotes(entry.name), what)));
        };
        if (!model.contains(entry.buffer)) {
            stop(Failure::Assertion, assertionMessage("meta->buffer() < reader.buffers().size()"),
                 "has no buffer");
            stop(Failure::Exception, outOfRangeMessage, "has no buffer");
        } else if (entry.name.empty() && !entry.emptySlots.has(nameSlot)) {
            stop(Failure::Assertion, assertionMessage("meta->name() != nullptr"), "has no name");
            stop(Failure::Crash, "SIGSEGV", "has no name");
        } else if (const auto& refusal = health[index].refusalByOne; refusal && refusal->isAssertion) {
            stop(Failure::Assertion, assertionMessage(refusal->message), refusal->reason);
        } else if (refusal) {
            stop(Failure::Exception, refusal->message, refusal->reason);
        }
    }
}

void requireTensorsVector(const Model& model, int subgraph, std::vector<Stop>& into) {
    if (!model.subgraph(subgraph).emptySlots.has(formats::slots::subgraph::tensors) &&
        model.tensors(subgraph).empty()) {
        into.push_back(
            stopAt(Phase::Tensors, Failure::Assertion, assertionMessage("!tensors.null()"), Code::TARGET_DATA,
                   {.subgraph = subgraph, .field = "tensors"},
                   fmt::format("sg:{} has no tensors vector; ONE's importer needs one, even if it is empty",
                               subgraph)));
    }
}

void readEnds(const Model& model, int subgraph, bool inputs, std::vector<Stop>& into) {
    const std::vector<TensorId>& ends =
        inputs ? model.subgraph(subgraph).inputs : model.subgraph(subgraph).outputs;
    if (!std::ranges::all_of(ends, [&](TensorId id) { return model.contains(id); })) {
        into.push_back(stopAt(inputs ? Phase::Tensors : Phase::Outputs, Failure::Exception, outOfRangeMessage,
                              Code::TARGET_INPUTS,
                              {.subgraph = subgraph, .field = inputs ? "inputs" : "outputs"},
                              "the subgraph lists a tensor that it does not have"));
    }
}

void compareOutput(const Model& model, TensorId id, const Divergence& divergence, std::vector<Stop>& into) {
    const Tensor& tensor = model.tensor(id);
    const bool typeDiffers = divergence.type != typeFrom(tensor.type);
    const std::string found = typeDiffers ? nameOf(divergence.type) : formatShape(divergence.shape);
    const std::string stored = typeDiffers ? nameOf(tensor.type) : formatShape(tensor.dims());
    Stop stop =
        stopAt(Phase::Validate, Failure::Exception, "Optimized graph is invalid", Code::IMPORTER_SHAPE,
               placeOf(model, id),
               fmt::format("ONE's importer infers {} for {}, an output of the subgraph that is stored as {}",
                           found, labelOf(model, id), stored));
    setValues(stop.diagnostic, found, stored);
    stop.cause = divergence.cause;
    into.push_back(stop);
    if (typeDiffers) {
        stop.phase = Phase::Type;
        stop.failure = Failure::Assertion;
        stop.message = assertionMessage("output_dtype == luci::dtype_get(node->from())");
        into.push_back(std::move(stop));
    }
}

} // namespace

void readModel(const Model& model, const MetadataHealth& metadata, const Divergences& divergences,
               std::vector<Stop>& into) {
    if (model.subgraphCount() == 0) {
        into.push_back(stopAt(Phase::Links, Failure::Exception, "vector::_M_range_check", Code::TARGET_INPUTS,
                              {}, "ONE's importer needs a subgraph"));
    }
    // The converter leaves metadata behind.
    if (model.format() == Format::Circle) {
        readMetadata(model, metadata, into);
    }
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        requireTensorsVector(model, subgraph, into);
        readEnds(model, subgraph, true, into);
        readEnds(model, subgraph, false, into);
        for (const TensorId id : model.subgraph(subgraph).outputs) {
            if (const auto divergence = divergences.find(id);
                divergence != divergences.end() && divergence->second.contradicts) {
                compareOutput(model, id, divergence->second, into);
            }
        }
    }
}

void readTensor(const Model& model, TensorId id, std::vector<Stop>& into) {
    TensorReader(model, id, into).read();
}

} // namespace circlet::verifier::importer
