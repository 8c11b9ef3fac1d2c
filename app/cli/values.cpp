#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/analysis/statistics.h"
#include "core/base/json_writer.h"
#include "core/base/text.h"
#include "core/formats/npy.h"

namespace circlet::cli {
namespace {

void printStatisticsJson(const TensorValues& values, const Statistics& statistics) {
    const auto ifFinite = [&](double value) {
        return statistics.range.empty() ? std::nullopt : std::optional(value);
    };
    JsonWriter json;
    json.beginObject().field("type", nameOf(values.type())).field("shape", values.shape());
    json.field("count", statistics.count).field("zeros", statistics.zeros).field("nans", statistics.nans);
    json.field("infinities", statistics.infinities);
    json.field("minimum", ifFinite(statistics.range.minimum))
        .field("maximum", ifFinite(statistics.range.maximum));
    json.field("mean", ifFinite(statistics.mean)).field("deviation", ifFinite(statistics.deviation));
    json.field("histogram_start", statistics.histogramStart).field("bin_width", statistics.binWidth);
    print(json.field("histogram", statistics.histogram).endObject().take());
}

class Values : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required("TENSOR", tensor_, "A constant: its name, tensor:7 or op:3.filter");
        arguments.flag("--dequantize", dequantize_, "Real values, not the stored ones");
        arguments.flag("--json", json_, "Print JSON");
        arguments.optional("-o,--output", output_, "Also write the values to this .npy file");
    }

    Status run() override {
        const Model model = input_.open();
        const auto all = model.hasSubgraph(0) ? std::vector(model.tensors(0).begin(), model.tensors(0).end())
                                              : std::vector<TensorId>();
        const TensorId id = tensorArgument(model, tensor_, all);
        if (!model.isConstant(id)) {
            fail("{} is not a constant, so it has values only in a run", inQuotes(tensor_));
        }
        const TensorValues values(model, id);
        if (dequantize_ && model.tensor(id).isQuantized() && !values.canDequantize()) {
            fail("the quantisation of {} does not fit its type and shape", inQuotes(tensor_));
        }
        const Statistics statistics = computeStatistics(values, dequantize_);
        if (!output_.empty()) {
            writeNpy(output_, values.whole(dequantize_));
        }
        if (json_) {
            printStatisticsJson(values, statistics);
        } else {
            printLine(fmt::format("{} {} {}", inQuotes(model.tensor(id).name), nameOf(values.type()),
                                  formatShape(values.shape())));
            printLine(joined(statisticsText(statistics), ", "));
        }
        return Status::Success;
    }

private:
    ModelInput input_;
    std::string tensor_;
    std::string output_;
    bool dequantize_ = false;
    bool json_ = false;
};

const Registration<Values> valuesRegistration("values", "Show a constant's statistics, or export it as .npy");

} // namespace
} // namespace circlet::cli
