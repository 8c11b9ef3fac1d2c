// Both compare everything with everything, so they suit short inputs.

#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

Value countOf(const Value& flags, std::int64_t axis) {
    return reduce(Opcode::SUM, cast(flags, TensorType::INT32), {axis}, false);
}

Results lowerUnique(OnnxCall& call) {
    const Value x = call.has("axis") ? call.operand() : flatten(call.operand());
    const std::int64_t axis = call.integer("axis", 0);
    const Value rows = flattenAt(moveAxis(x, axis, 0), 1);
    tableSize(rows.staticDim(0) * std::min<std::int64_t>(rows.staticCount(), INT32_MAX));
    const Value a = unsqueeze(rows, 1);
    const Value b = unsqueeze(rows, 0);
    const Value differs = binary(Opcode::NOT_EQUAL, a, b);
    const Value same = logicalNot(anyOf(differs, {2}, false));
    const Value firstOfEach = cast(locate(Opcode::ARG_MAX, same, 1), TensorType::INT32);
    Value firsts = flatten(emit(Opcode::WHERE, {equal(firstOfEach, iota(x, rows.dim(0)))}));
    if (call.flag("sorted", true)) {
        // A row's place in the order is the number of rows that are lower where they first differ from it.
        const Value where = unsqueeze(locate(Opcode::ARG_MAX, differs, 2), 2);
        const Value lower = countOf(squeeze(gatherElements(less(b, a), 2, where), {2}), 1);
        const Value places = gather(lower, 0, firsts);
        firsts = gather(firsts, 0, ranked(places, 0, sizeOf(places, 0), false)[1]);
    }
    const Value members = gather(same, 0, firsts);
    return Values{call.narrowed(gather(x, axis, firsts)), firsts, locate(Opcode::ARG_MAX, members, 0),
                  cast(countOf(members, 1), TensorType::INT64)};
}

/// How often each of `grams`, which are [count, length], stands in each row with this many words skipped.
Value occurrences(const Value& words, const Value& grams, std::int64_t skipped) {
    const Value windows = unsqueeze(windowsOf(words, 1, grams.dim(1), 1, skipped + 1), 2);
    return countOf(logicalNot(anyOf(binary(Opcode::NOT_EQUAL, windows, grams), {3}, false)), 1);
}

Results lowerTfIdf(OnnxCall& call) {
    const Value words =
        cast(call.input().rank() == 1 ? unsqueeze(call.input(), 0) : call.input(), TensorType::INT32);
    const Value pool = words.indices(call.integers("pool_int64s"));
    Shape starts = call.integers("ngram_counts");
    starts.push_back(pool.dim(0));
    const std::int64_t mostSkipped = call.integer("max_skip_count");
    Values counts;
    for (std::int64_t length = 1; length < std::ssize(starts); ++length) {
        const Value grams = reshape(slice(pool, 0, starts[length - 1], starts[length]),
                                    {(starts[length] - starts[length - 1]) / length, length});
        Value sum = broadcastTo(words.scalar(0), {sizeOf(words, 0), grams.dim(0)});
        const bool counted = length >= call.integer("min_gram_length") &&
                             length <= call.integer("max_gram_length") && grams.dim(0) > 0;
        for (std::int64_t skipped = 0; counted && skipped <= (length == 1 ? 0 : mostSkipped) &&
                                       (length - 1) * (skipped + 1) < words.staticDim(1);
             ++skipped) {
            sum = sum + occurrences(words, grams, skipped);
        }
        counts.push_back(sum);
    }
    const Shape columns = call.integers("ngram_indexes");
    if (columns.empty()) {
        call.refuse("ngram_indexes", "is empty");
    }
    const Value zeros = broadcastTo(words.scalar(0), {sizeOf(words, 0), std::ranges::max(columns) + 1});
    Value result =
        cast(scatterAlong(zeros, 1, words.indices(columns), concat(counts, 1), false), TensorType::FLOAT32);
    const std::size_t mode = call.choice("mode", {"TF", "IDF", "TFIDF"});
    result = mode == 1 ? minimum(result, 1) : result;
    if (call.has("weights") && mode != 0) {
        const std::vector<double>& weights = call.require("weights").reals;
        result = result * call.constant(Array::ofReals(result.type(), {std::ssize(weights)}, weights));
    }
    return call.input().rank() == 1 ? squeeze(result, {0}) : result;
}

} // namespace

void addCounting(Registry& registry) {
    registry.add("Unique", lowerUnique);
    registry.add("TfIdfVectorizer", lowerTfIdf);
}

} // namespace circlet::lower::onnx
