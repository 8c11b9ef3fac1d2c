// Operators that search their input and give what they find.

#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

void topKRule(RuleCall& call) {
    call.chooseType({TensorType::INT32, TensorType::INT16, TensorType::INT64}, TensorType::INT32, 1);
    const std::int64_t count = call.size(1);
    Shape output = call.shape(0);
    if (known(output.back()) && count > output.back()) {
        call.rejectValue(1, "it must be at most {}, the last dimension of input", output.back());
    }
    output.back() = count;
    call.out(1).shape = output;
    call.setShape(std::move(output));
}

void uniqueRule(RuleCall& call) {
    call.setTypeFrom("idx_out_type", indexTypes, 1);
    call.setShape({dynamicDim});
    call.out(1).shape = Shape{call.dim(0, 0)};
}

void whereRule(RuleCall& call) {
    call.out() = TensorFacts::of(TensorType::INT64,
                                 {dynamicDim, call.ranked(0) ? std::ssize(call.shape(0)) : dynamicDim});
}

void suppressionRule(RuleCall& call) {
    call.requireDim(0, 1, 4, "two corners for each box");
    call.requireDim(1, 0, call.dim(0, 0), "the number of boxes");
    for (Slot slot = 3; slot < call.inputCount(); ++slot) {
        call.requireSingle(slot);
    }
    const std::int64_t most = call.size(2);
    for (TensorFacts& output : call.outputs()) {
        output.shape = Shape{most};
    }
    call.out().type = TensorType::INT32;
    call.outputs().back() = TensorFacts::of(TensorType::INT32, {});
}

Define suppression(Define define) {
    return define
        .inputs({data("boxes", floatTypes).rank(2), data("scores", floatTypes).rank(1),
                 structure("max_output_size"), data("iou_threshold", floatTypes),
                 data("score_threshold", floatTypes)})
        .traits({Trait::DataDependentShape})
        .rule(suppressionRule);
}

void lshProjectionRule(RuleCall& call) {
    call.requireCount(2, call.dim(1, 0), "one for each row of input");
    const auto type = call.options().choice<LSHProjectionType>("type");
    if (type == LSHProjectionType::UNKNOWN) {
        call.rejectOption("type", "it must be SPARSE or DENSE");
    }
    call.out() = TensorFacts::of(TensorType::INT32,
                                 {type == LSHProjectionType::SPARSE ? call.dim(0, 0) : call.count(0)});
}

void skipGramRule(RuleCall& call) {
    call.setShape({dynamicDim});
}

void concatEmbeddingsRule(RuleCall& call) {
    for (const std::string_view field : {"num_columns_per_channel", "embedding_dim_per_channel"}) {
        if (std::ssize(call.options().integers(field)) != call.option("num_channels")) {
            call.rejectOption(field, "it must have {} values, as num_channels says",
                              call.option("num_channels"));
        }
    }
}

} // namespace

void defineSelecting(Registry& registry) {
    registry.begin(Family::Other);
    registry
        .add(Opcode::TOPK_V2,
             "The k largest values along the last dimension, in falling order, and their indices.")
        .inputs({data("input", numberTypes).minRank(1), structure("k").holds(content::topCount)})
        .outputs({"values", "indices"})
        .rule(topKRule)
        .cost(costPerInput)
        .sharesScale()
        .resizes(resize::linkLeadingAxes, resize::adaptTopK);
    registry
        .add(Opcode::UNIQUE,
             "The distinct values of a vector, in the order in which they first appear, and for each "
             "element its index among them.")
        .input(data("input").rank(1))
        .outputs({"values", "indices"})
        .traits({Trait::DataDependentShape})
        .rule(uniqueRule)
        .cost(costPerInput)
        .sharesScale();
    registry
        .add(Opcode::WHERE,
             "The coordinates of the elements that are true or not zero, one row for each. To choose "
             "between two tensors by a condition, use SELECT_V2.")
        .input(operand("condition", numberTypes | boolType))
        .traits({Trait::DataDependentShape})
        .rule(whereRule)
        .cost(costPerInput);
    suppression(
        registry.add(Opcode::NON_MAX_SUPPRESSION_V4,
                     "Picks boxes in order of score, skipping those that overlap a picked one by more than "
                     "iou_threshold. The indices are padded to max_output_size, and valid_count says how "
                     "many are real."))
        .outputs({"selected_indices", "valid_count"});
    suppression(
        registry.add(Opcode::NON_MAX_SUPPRESSION_V5,
                     "Like NON_MAX_SUPPRESSION_V4, and gives the scores too. With soft_nms_sigma above 0, an "
                     "overlap lowers the score of a box instead of removing it."))
        .input(data("soft_nms_sigma", floatTypes))
        .outputs({"selected_indices", "selected_scores", "valid_count"});
    registry
        .add(Opcode::LSH_PROJECTION,
             "Locality-sensitive hashing: each seed in hash turns the input into one bit. DENSE "
             "gives every bit, and SPARSE packs the bits of each row of seeds into one number.")
        .inputs({weights("hash", floatTypes).rank(2), operand("input").minRank(1),
                 weights("weights", floatTypes).optional()})
        .initially("type", 1)
        .rule(lshProjectionRule);
    registry
        .add(Opcode::SKIP_GRAM,
             "Splits a sentence into words and lists its groups of ngram_size words, with up to "
             "max_skip_size words left out between neighbours.")
        .input(data("input", {TensorType::STRING}))
        .positive({"ngram_size"})
        .range("max_skip_size", 0)
        .traits({Trait::DataDependentShape})
        .rule(skipGramRule);
    registry
        .add(Opcode::CONCAT_EMBEDDINGS,
             "Joins the embeddings of several channels into one vector. It remains from TFLite's "
             "first release and no runtime has a kernel for it, so only its options are checked.")
        .input(operand("inputs").variadic())
        .rule(concatEmbeddingsRule);
}

} // namespace circlet::ops
