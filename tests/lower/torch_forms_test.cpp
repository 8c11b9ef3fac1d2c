// What the PyTorch front end emits and reports, on archives that the test writes.
#include "core/base/text.h"
#include "core/formats/model_file.h"
#include "core/lower/torch/torch.h"
#include "core/model/constants.h"
#include "core/run/inputs.h"
#include "tests/lower/recorded.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/generated_docs.h"
#include "tests/support/scratch.h"
#include "tests/support/torch_archive.h"

#include <algorithm>
#include <cmath>
#include <map>

using namespace circlet;
using namespace circlet::test;

namespace {

using Archive = TorchArchive;

std::string operatorsOf(const Model& model) {
    std::vector<std::string> names;
    for (const OpId id : model.operators(0)) {
        names.push_back(model.typeName(id));
    }
    return joined(names, " ");
}

Lowered lowered(const Archive& archive, const LoweringOptions& options = {}) {
    const Scratch scratch;
    return lowerTorch(archive.save(scratch.path("net.pt2")), options);
}

Array ramp(const Shape& shape) {
    std::vector<double> values(elementCount(shape).value());
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = std::sin(static_cast<double>(index));
    }
    return Array::ofReals(TensorType::FLOAT32, shape, values);
}

/// One node whose first argument, `self`, is the input x.
Archive unary(const std::string& target, Archive::Arguments arguments, const Shape& in = {2, 3},
              const Shape& out = {2, 3}) {
    arguments.insert(arguments.begin(), {"self", Archive::tensor("x")});
    return Archive().input("x", in).node(target, arguments, "y", out);
}

std::string refusalOf(const Archive& archive) {
    return errorOf([&] { requireComplete(lowered(archive).report, "net.pt2"); });
}

Archive convolution(const std::string& target, const Array& weights, const std::string& padding,
                    const Shape& in, const Shape& out) {
    return Archive()
        .weight("w", weights.shape(), Bytes(weights.block()))
        .input("x", in)
        .node(target,
              {{"input", Archive::tensor("x")}, {"weight", Archive::tensor("w")}, {"padding", padding}}, "y",
              out);
}

} // namespace

class TorchFormsTest : public QObject {
    Q_OBJECT

private slots:
    void theNearestPixelHangsOnSinglePrecision() {
        // 41 × (2 / 82) is a little under 1 in FLOAT32, so PyTorch repeats the first element 42 times.
        const Model model = lowered(unary("aten.upsample_nearest1d.default",
                                          {{"output_size", Archive::integers({82})}}, {1, 1, 2}, {1, 1, 82}))
                                .model;
        const Array y = runModel(model, {Array::of<float>({1, 1, 2}, {0, 1})}).front();
        QCOMPARE(y.real(41), 0.0);
        QCOMPARE(y.real(42), 1.0);
    }

    void aScaleOnWhichPyTorchsKernelsDifferIsNoted() {
        const auto notesAt = [](double scale) {
            const Archive::Arguments arguments{{"output_size", Archive::integers({18})},
                                               {"scales", Archive::real(scale)}};
            return lowered(unary("aten.upsample_nearest1d.default", arguments, {1, 1, 9}, {1, 1, 18}))
                .report.notes;
        };
        QCOMPARE(notesAt(2.1).size(), std::size_t{1});
        QVERIFY(notesAt(2).empty());
    }

    void anUnreadNodeIsLeftOutUnlessItMayWrite() {
        const auto around = [](const std::string& target) {
            return unary(target, {}).node("aten.relu.default", {{"self", Archive::tensor("x")}}, "z", {2, 3});
        };
        QCOMPARE(refusalOf(around("aten.rand_like.default")), "");
        QCOMPARE(operatorsOf(lowered(around("aten.rand_like.default")).model), "RELU");
        QVERIFY(!refusalOf(around("aten.normal_.default")).empty());
        QVERIFY(!refusalOf(around("mine.update.default")).empty());
    }

    void theFirstSixHaveTheirForms() {
        REQUIRE_CORPUS();
        const std::map<std::string, std::string> forms = {
            {"cat_negative_dim", "CONCATENATION"},
            {"cat_mixed_dtypes", "CAST CONCATENATION"},
            {"cat_legacy_empty", "RESHAPE"},
            {"clamp_min", "MAXIMUM"},
            {"clamp_max", "MINIMUM"},
            {"clamp_min_above_max", "MAXIMUM MINIMUM"},
            {"clone", "TRANSPOSE"},
            {"clone_channels_last", "TRANSPOSE ADD"},
            {"pad_4d_core", "PAD"},
            {"pad_value", "PADV2"},
            {"conv2d_default", "TRANSPOSE CONV_2D TRANSPOSE"},
            {"conv2d_same_even_kernel", "TRANSPOSE CONV_2D TRANSPOSE"},
            {"conv2d_stride", "TRANSPOSE PAD CONV_2D TRANSPOSE"},
            {"conv2d_depthwise", "TRANSPOSE DEPTHWISE_CONV_2D TRANSPOSE"},
            {"copy_same_shape_core", "RESHAPE"},
            {"copy_cast_core", "CAST RESHAPE MUL"},
            {"copy_broadcast_core", "BROADCAST_TO RESHAPE"},
        };
        for (const auto& [name, form] : forms) {
            const std::string found =
                operatorsOf(lowerTorch(corpusPath(fmt::format("torch/{}.pt2", name))).model);
            QVERIFY2(found == form, fmt::format("{} is {}", name, found).c_str());
        }
    }

    void copyTakesItsShapeFromShapeOnlyWhenDynamic() {
        const auto copy = [](const Shape& dims) {
            return lowered(unary("aten.copy.default", {{"src", Archive::tensor("source")}}, dims, dims)
                               .input("source", {3}))
                .model;
        };
        const Model fixed = copy({2, 3});
        QCOMPARE(operatorsOf(fixed), "BROADCAST_TO RESHAPE");
        const Operator& reshape = fixed.op(fixed.operators(0).back());
        QCOMPARE(constantIntegers(fixed, reshape.input(1)).value(), (Shape{2, 3}));
        QCOMPARE(reshape.options.integers("new_shape"), (Shape{2, 3}));

        const Model dynamic = copy({dynamicDim, 3});
        QCOMPARE(operatorsOf(dynamic), "SHAPE BROADCAST_TO RESHAPE");
        QCOMPARE(luciErrors(dynamic), "");
        QCOMPARE(runModel(dynamic, {ramp({5, 3}), ramp({3})})[0], ramp({3}).strided({5, 3}, {0, 1}));
    }

    void channelsLastConvolutionEqualsAtens() {
        const Array weights = ramp({5, 2, 3, 3});
        const Array image = ramp({1, 2, 6, 7});
        const Model aten = lowered(convolution("aten.conv2d.default", weights, Archive::integers({1, 1}),
                                               image.shape(), {1, 5, 6, 7}))
                               .model;
        const Array expected = runModel(aten, {image})[0].transposed({0, 2, 3, 1});
        const std::map<std::string, std::string> paddings = {{"default", Archive::integers({1, 1})},
                                                             {"padding", Archive::text("same")}};
        for (const auto& [overload, padding] : paddings) {
            const Model custom =
                lowered(convolution("circle_custom.conv2d." + overload, weights.transposed({0, 2, 3, 1}),
                                    padding, {1, 6, 7, 2}, {1, 6, 7, 5}))
                    .model;
            QCOMPARE(operatorsOf(custom), "CONV_2D");
            const Operator& conv = custom.op(custom.operators(0).front());
            QCOMPARE(conv.options.choice<Padding>("padding"), Padding::SAME);
            QCOMPARE(readConstant(custom, conv.input(2)), Array(TensorType::FLOAT32, {5}));
            QCOMPARE(runModel(custom, {image.transposed({0, 2, 3, 1})})[0], expected);
        }
    }

    void everyUnsupportedNodeIsListedAndBecomesAPlaceholder() {
        const Shape dims{2, 3};
        const Archive archive =
            unary("aten.lgamma.default", {})
                .node("aten.relu.default", {{"self", Archive::tensor("y")}}, "a", dims)
                .node("aten.gelu.default",
                      {{"self", Archive::tensor("a")}, {"approximate", Archive::text("cubic")}}, "b", dims)
                .node("aten.lgamma.default", {{"self", Archive::tensor("b")}}, "c", dims);
        QCOMPARE(operatorsOf(lowered(archive).model),
                 "Unsupported:aten.lgamma.default RELU Unsupported:aten.gelu.default "
                 "Unsupported:aten.lgamma.default");
        QCOMPARE(refusalOf(archive),
                 "net.pt2 cannot be lowered to Circle. Unsupported:\n"
                 "  aten.lgamma.default (2 nodes): it has no lowering\n"
                 "    at net.py:1  y = step\n"
                 "    at net.py:4  c = step\n"
                 "  aten.gelu.default (1 node): the argument approximate=\"cubic\" is not supported\n"
                 "    at net.py:3  b = step");
    }

    void whatWouldComputeSomethingElseIsRefused() {
        VERIFY_CONTAINS(refusalOf(unary("aten.clamp.default", {})), "neither min nor max");
        VERIFY_CONTAINS(refusalOf(unary("aten.relu.default", {{"slope", Archive::real(0.5)}})),
                        "slope=0.5 is not supported");
        VERIFY_CONTAINS(refusalOf(unary("aten.dropout.default",
                                        {{"p", Archive::real(0.5)}, {"train", Archive::integer(1)}})),
                        "makes it random");
        VERIFY_CONTAINS(refusalOf(unary("aten.relu.default", {}, {2, 3}, {3, 2})),
                        "but the archive states 3×2");
        VERIFY_CONTAINS(refusalOf(unary("aten.softmax.int", {{"dim", Archive::integer(2)}})), "out of range");
        VERIFY_CONTAINS(refusalOf(unary("aten.view.dtype", {})), "only with the argument size");
        VERIFY_CONTAINS(refusalOf(Archive().input("x", {2}).node("aten._to_copy.default",
                                                                 {{"self", Archive::tensor("x")}}, "y", {2},
                                                                 Archive::Complex64)),
                        "no lowering for complex tensors");
    }

    void departuresFromTheSourceAreNoted() {
        QVERIFY(lowered(unary("aten.gelu.default", {})).report.notes.empty());
        VERIFY_CONTAINS(lowered(unary("aten.relu_.default", {})).report.notes.at(0),
                        "changes \"x\" in place");
        const Lowered half = lowered(
            Archive()
                .input("x", {2}, Archive::Float16)
                .node("aten.relu.default", {{"self", Archive::tensor("x")}}, "y", {2}, Archive::Float16));
        VERIFY_CONTAINS(half.report.notes.at(0), "FLOAT16 tensors became FLOAT32");
        QCOMPARE(half.model.tensor(half.model.subgraph(0).inputs[0]).type, TensorType::FLOAT32);
    }

    void erfIsWithinItsStatedBound() {
        std::vector<double> points;
        for (int step = -6000; step <= 6000; ++step) {
            points.push_back(step / 1000.0);
        }
        const Array x = Array::ofReals(TensorType::FLOAT32, {std::ssize(points)}, points);
        const Lowered erf = lowered(unary("aten.erf.default", {}, x.shape(), x.shape()));
        VERIFY_CONTAINS(erf.report.notes.at(0), "1e-6");
        const Array y = runModel(erf.model, {x})[0];
        for (std::int64_t index = 0; index < x.size(); ++index) {
            QVERIFY(std::abs(y.real(index) - std::erf(x.real(index))) <= 1e-6);
        }
    }

    void boundInputsAreEvaluated() {
        const Archive archive =
            unary("aten.neg.default", {})
                .input("z", {2, 3})
                .node("aten.add.Tensor", {{"self", Archive::tensor("y")}, {"other", Archive::tensor("z")}},
                      "sum", {2, 3});
        const Model model = lowered(archive, {.boundInputs = {{"x", ramp({2, 3})}}}).model;
        QCOMPARE(operatorsOf(model), "ADD");
        QCOMPARE(runModel(model, {ramp({2, 3})})[0], Array(TensorType::FLOAT32, {2, 3}));
        VERIFY_FAILS(lowered(archive, {.boundInputs = {{"x", ramp({6})}}}),
                     "is FLOAT32 2×3, but the value bound to it is FLOAT32 [6]");
        VERIFY_FAILS(lowered(archive, {.boundInputs = {{"q", ramp({6})}}}),
                     "no input \"q\" to bind; the inputs are: x, z");
    }

    void transposedWeightsStayInTheArchive() {
        const Array weights = ramp({64, 32});
        const Model model =
            lowered(Archive()
                        .weight("w", weights.shape(), Bytes(weights.block()))
                        .input("x", {1, 32})
                        .node("aten.permute.default",
                              {{"self", Archive::tensor("w")}, {"dims", Archive::integers({1, 0})}}, "t",
                              {32, 64})
                        .node("aten.mm.default",
                              {{"self", Archive::tensor("x")}, {"mat2", Archive::tensor("t")}}, "y", {1, 64}))
                .model;
        QCOMPARE(operatorsOf(model), "FULLY_CONNECTED");
        const TensorId stored = model.op(model.operators(0).front()).input(1);
        QVERIFY(model.data(stored).file() != nullptr);
        QCOMPARE(readConstant(model, stored), weights);
    }

    void originsLinkTheTwoGraphsAlsoAfterSaving() {
        REQUIRE_CORPUS();
        for (const char* name : {"net_resnet10_strict", "net_llama_grad_enabled", "cond"}) {
            const Lowered result =
                lowerTorch(corpusPath(fmt::format("torch/{}.pt2", name)), {.keepSourceGraph = true});
            const Model saved = loadModel(saveToBytes(result.model), name);
            const Model& source = result.report.sourceGraph;
            for (int subgraph = 0; subgraph < saved.subgraphCount(); ++subgraph) {
                for (const OpId id : saved.operators(subgraph)) {
                    const std::vector<OpId> nodes = counterparts(saved, {id}, source);
                    QCOMPARE(nodes.size(), 1U);
                    QCOMPARE(saved.op(id).origins, source.op(nodes[0]).origins);
                    QVERIFY(std::ranges::count(counterparts(source, nodes, saved), id) == 1);
                }
            }
        }
        const Model resnet = lowerTorch(corpusPath("torch/net_resnet10_strict.pt2")).model;
        const Origin& first = *resnet.op(resnet.operators(0).front()).origins.at(0);
        QCOMPARE(first.kind, "aten.conv2d.default");
        QCOMPARE(first.modulePath, "conv1");
        QVERIFY(first.location.starts_with("nets.py:"));
        VERIFY_CONTAINS(first.sourceLine, "self.conv1(image)");
    }

    void cancellingStopsIt() {
        const Progress progress = Progress::cancellable();
        progress.cancel();
        QVERIFY_THROWS_EXCEPTION(Cancelled, lowered(unary("aten.relu.default", {}), {.progress = progress}));
    }

    void theManualListsTheRegistry() {
        QVERIFY(isCurrentPage("torch-operators.md",
                              "# PyTorch operators\n\nThis page is generated from the registry. Names "
                              "without a namespace are ATen's. A name stands for\n"
                              "all its overloads, for its in-place form (`add_`) and, for a view, its "
                              "copying form (`view_copy`).\n"
                              "[Lowering](lowering.md) lists the arguments that are refused.\n\n" +
                                  torchOperatorTable()));
    }
};

QTEST_GUILESS_MAIN(TorchFormsTest)
#include "torch_forms_test.moc"
