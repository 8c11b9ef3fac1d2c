#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/model/constants.h"
#include "core/scene/marks.h"
#include "core/scene/names.h"
#include "core/scene/overview.h"
#include "core/scene/pick.h"
#include "core/scene/reach.h"
#include "core/scene/render.h"
#include "core/scene/scene_maker.h"
#include "core/scene/svg.h"
#include "tests/layout/drawing_checks.h"
#include "tests/scene/sample_models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <QXmlStreamReader>

#include <filesystem>
#include <random>

using namespace circlet;
using namespace circlet::scene;
using namespace circlet::test;

namespace {

bool hasRow(const Scene& scene, int node, scene::Row::Kind kind, TensorId tensor) {
    // A long list of rows ends in a count of the rest.
    return std::ranges::any_of(scene.card(node).rows, [&](const scene::Row& row) {
        return (row.kind == kind && row.tensor == tensor) || row.label.starts_with("and ");
    });
}

/// Empty if the edge from the producer to this input is drawn, or has a stub at both ends, or is folded.
std::string flawOfInput(const Scene& scene, OpId reader, TensorId tensor, OpId producer) {
    const int to = scene.structure->nodeOf(reader);
    const int from =
        producer.valid() ? scene.structure->nodeOf(producer) : scene.structure->inputNodes.at(tensor);
    if (from == to && (scene.node(to).group >= 0 || hasRow(scene, to, scene::Row::Kind::Missing, tensor))) {
        return {};
    }
    for (const int index : scene.structure->arriving[to]) {
        const Link& link = scene.link(index);
        if (link.from == from && (link.tensor == tensor || scene.node(from).tensors.size() > 1) &&
            (!scene.pathOf(index).empty() || (hasRow(scene, to, scene::Row::Kind::StubIn, link.tensor) &&
                                              hasRow(scene, from, scene::Row::Kind::StubOut, link.tensor)))) {
            return {};
        }
    }
    return "an input of " + objectName(scene.model, Object::of(reader)) + " has neither edge nor stub";
}

std::string flawOf(const Scene& scene) {
    std::string flaw = layoutWarning(scene) + test::flawOf(scene.geometry->drawing, scene.structure->edges);
    const Model& model = scene.model;
    if (!model.hasSubgraph(scene.settings.subgraph)) {
        return flaw;
    }
    for (const OpId id : model.operators(scene.settings.subgraph)) {
        for (const TensorId input : model.op(id).inputs) {
            for (const OpId producer : model.producers(input)) {
                flaw += flawOfInput(scene, id, input, producer);
            }
            flaw += model.isInput(input) ? flawOfInput(scene, id, input, {}) : "";
        }
    }
    for (const TensorId output : model.subgraph(scene.settings.subgraph).outputs) {
        const bool joined = !scene.structure->arriving[scene.structure->outputNodes.at(output)].empty();
        flaw += joined || !model.producer(output).valid() ? "" : "an output has no edge";
    }
    return flaw;
}

bool sameScenes(const Scene& a, const Scene& b) {
    return a.structure->nodes == b.structure->nodes && a.structure->links == b.structure->links &&
           std::ranges::equal(a.cards, b.cards, [](const auto& x, const auto& y) { return *x == *y; }) &&
           a.geometry->drawing.boxes == b.geometry->drawing.boxes &&
           a.geometry->drawing.points == b.geometry->drawing.points &&
           a.geometry->frames == b.geometry->frames &&
           a.structure->landmarks->all == b.structure->landmarks->all &&
           a.precision->floats == b.precision->floats && a.callers == b.callers;
}

Model randomlyEdited(const Model& model, std::mt19937& random) {
    Editor editor(model);
    const auto anyOf = [&](const auto& ids) { return ids[random() % ids.size()]; };
    const OpId op = anyOf(model.operators(0));
    const TensorId tensor = anyOf(model.tensors(0));
    switch (random() % 8) {
    case 0:
        editor.changeTensor(tensor, [&](Tensor& t) { t.name = fmt::format("net/other/{}", random()); });
        break;
    case 1: editor.changeTensor(tensor, [](Tensor& t) { t.shape.push_back(4096); }); break;
    case 2: editor.changeOperator(op, [&](Operator& o) { o.code = editor.codeFor(Opcode::MUL); }); break;
    case 3: editor.setInput(op, random() % 2, tensor); break;
    case 4: editor.removeOperator(op); break;
    case 5:
        editor.setBuffer(anyOf(model.buffers()), {Bytes(Array::filled(TensorType::INT32, {2}, 7).block())});
        break;
    case 6: editor.changeSubgraph(0, [&](Subgraph& s) { s.outputs.push_back(tensor); }); break;
    default:
        editor.changeOperator(op, [](Operator& o) {
            o.options = Options("AddOptions", {{"fused_activation_function", Activation::RELU_N1_TO_1}});
        });
    }
    return editor.model();
}

std::vector<std::string> titlesOf(const Scene& scene) {
    std::vector<std::string> titles;
    for (const auto& card : scene.cards) {
        titles.push_back(card->title);
    }
    return titles;
}

/// The texts of a picture, a line each; "malformed" if it is not XML.
std::string textsOf(const std::string& svg) {
    QXmlStreamReader reader(QByteArray::fromStdString(svg));
    std::string texts;
    while (!reader.atEnd()) {
        if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text") {
            texts += reader.readElementText().toStdString() + "\n";
        }
    }
    return reader.hasError() ? "malformed" : texts;
}

/// Keeps what can be read, with the size of its letters on the screen, and the colours that were filled in.
class Reader final : public Surface {
public:
    void fill(const Rect& /*rect*/, double /*radius*/, Rgb color) override { fills.push_back(color); }
    void fillTop(const Rect& /*rect*/, double /*radius*/, Rgb /*color*/) override {}
    void outline(const Rect& /*rect*/, double /*radius*/, const Stroke& /*stroke*/) override {}
    void triangle(const std::array<Point, 3>& /*corners*/, Rgb /*color*/) override {}
    void line(Point /*from*/, Point /*to*/, const Stroke& /*stroke*/) override {}
    void path(std::span<const Point> /*points*/, bool /*horizontal*/, const Stroke& /*stroke*/) override {}
    void scaledText(Point /*anchor*/, const std::string& text, TextStyle style, double scale, Align /*align*/,
                    Rgb /*color*/) override {
        texts.emplace(text, scale * fontSize(style));
    }

    std::multimap<std::string, double> texts;
    std::vector<Rgb> fills;
};

Reader seenAt(const Scene& scene, double zoom, const Looks& looks = {}) {
    Reader reader;
    paintScene(scene, {scene.geometry->bounds.grown(200 / zoom), zoom}, paletteFor(false), looks, reader);
    return reader;
}

/// All in INT8, but for the operator with this index.
Model withOneFloat(const Model& model, std::size_t index) {
    Editor editor(model);
    for (const TensorId id : model.tensors(0)) {
        editor.changeTensor(id, [&](Tensor& tensor) {
            const bool staysFloat = id == model.op(model.operators(0)[index]).output();
            tensor.type = staysFloat ? TensorType::FLOAT32 : TensorType::INT8;
            tensor.quantization = Quantization{.scale = {0.25F}, .zeroPoint = {-128}};
        });
    }
    return editor.model();
}

Model withTensorNamed(const std::string& name) {
    Editor editor(residualModel(1));
    editor.changeTensor(editor.model().subgraph(0).inputs[0], [&](Tensor& tensor) { tensor.name = name; });
    return editor.model();
}

} // namespace

class SceneTest : public QObject {
    Q_OBJECT

    SceneMaker maker_;

private slots:
    void drawsEveryCorpusFile() {
        REQUIRE_CORPUS();
        std::vector<std::string> paths = corpusFiles("", ".circle");
        std::ranges::copy(corpusFiles("", ".tflite"), std::back_inserter(paths));
        for (const std::string& packed : corpusFiles("large", ".circle.zst")) {
            paths.push_back(corpusPath("large/" + std::filesystem::path(packed).stem().string()));
        }
        QVERIFY(paths.size() > 2400);
        for (const std::string& path : paths) {
            const Model model = loadModel(path);
            for (int subgraph = 0; subgraph < std::max(1, model.subgraphCount()); ++subgraph) {
                const Scene scene = maker_.make({model, {.subgraph = subgraph}});
                QCOMPARE(path + flawOf(scene), path);
                QVERIFY(svgOf(scene, paletteFor(false)).ends_with("</svg>\n"));
            }
            for (const Grouping grouping : {Grouping::Names, Grouping::Blocks}) {
                const Settings folded{.horizontal = grouping == Grouping::Names, .grouping = grouping};
                QCOMPARE(path + (model.operatorCount() > 10 ? flawOf(maker_.make({model, folded})) : ""),
                         path);
            }
        }
    }

    void aLlamaStartsAsOneScreen() {
        REQUIRE_CORPUS();
        for (const std::string name : {"llama32", "llama32_kv"}) {
            const Model model = loadModel(corpusPath("large/" + name + ".circle"));
            const Scene scene = maker_.make({model, {.grouping = Grouping::Automatic}});
            QCOMPARE(std::ranges::count(titlesOf(scene), "32 × LlamaDecoderLayer"), 1);
            QVERIFY(scene.geometry->bounds.height < 700 && scene.geometry->bounds.width < 700);
        }
    }

    void aScopeAroundNearlyAllIsNoGroup() {
        Editor editor(residualModel(100));
        for (const OpId id : editor.model().operators(0)) {
            const bool isLast = editor.model().isOutput(editor.model().op(id).output());
            editor.changeTensor(editor.model().op(id).output(),
                                [&](Tensor& t) { t.name = isLast ? "y" : "net/x"; });
        }
        QVERIFY(findGroups(editor.model(), 0, Grouping::Names).all.empty());
    }

    void cardsSayWhatAnOperatorIs() {
        const Model model = sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10});
        const OpId conv = model.operators(0).front();
        const auto cardWith = [&](Switches show) {
            const Scene scene = maker_.sketch({model, {.show = show}});
            return scene.card(scene.structure->nodeOf(conv));
        };
        const Card card = cardWith({});
        QCOMPARE(card.title + " " + card.detail, "CONV_2D RELU6");
        QCOMPARE(card.rows.at(0).label + " " + card.rows.at(0).value, "filter ⟨16×3×3×3⟩");
        QCOMPARE(card.labels.at(0).text, "1×48×48×16");
        const Card bare = cardWith({.shapes = false, .constants = false});
        QVERIFY(bare.rows.empty() && bare.labels.empty());
        const Card full = cardWith({.names = true, .options = true});
        QCOMPARE(full.rows.at(0).label, tellingName(model.name(conv)));
        QCOMPARE(std::ranges::find(full.rows, "stride_w", &scene::Row::label)->value, "2");
    }

    void cardsShowRealValuesAndEdgesScales() {
        Builder builder;
        const TensorId sixth = builder.scalar(TensorType::FLOAT32, 1);
        builder.output(builder.add(Opcode::MUL, {builder.input("x", TensorType::FLOAT32, {48}), sixth}), "y");
        Editor editor(builder.finish());
        writeConstant(editor, sixth, Array::filled(TensorType::INT8, {}, 127));
        editor.changeTensor(sixth, [](Tensor& t) {
            t.quantization = Quantization{.scale = {1.0F / 6 / 255}, .zeroPoint = {-128}};
        });
        VERIFY_CONTAINS(textsOf(renderSvg(editor.model()).svg), "\n0.1667\n");
        VERIFY_CONTAINS(textsOf(renderSvg(editor.model()).svg), "\n[48]\n");
        const Model quantized = withOneFloat(residualModel(1), 0);
        VERIFY_CONTAINS(textsOf(renderSvg(quantized, {.show = {.scales = true}}).svg),
                        "INT8 1×8\n0.25 × (q + 128)\n");
    }

    void operandsArriveInTheirOrder() {
        for (const std::vector<int>& order : {std::vector{0, 1, 2}, {2, 0, 1}, {2, 1, 0}, {1, 0}, {0, 1}}) {
            Builder builder;
            const TensorId x = builder.input("x", TensorType::FLOAT32, {1, 8});
            std::vector<TensorId> inputs(order.size());
            for (const int slot : order) {
                inputs[slot] = builder.add(Opcode::TANH, {x});
            }
            builder.output(builder.add(order.size() == 2 ? Opcode::SUB : Opcode::CONCATENATION, inputs), "y");
            const Scene scene = maker_.make({builder.finish()});
            const int join = countOf(order);
            const std::vector<Handle> handles = scene.handlesOf(join);
            QVERIFY(std::ranges::is_sorted(handles, {}, [](const Handle& handle) { return handle.at.x; }));
            QVERIFY(std::ranges::is_sorted(
                inputs, {}, [&](TensorId id) { return scene.rectOf(scene.nodeOf(Object::of(id))).x; }));
            QCOMPARE(scene.card(join).markOf(1), order.size() == 2 ? "y" : "1");
        }
        QVERIFY(maker_.sketch({residualModel(1)}).card(4).operands.empty());
    }

    void inputsAndOutputsGoByTheirSignatureNames() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("networks/mobilenet_v3_int8.tflite"));
        const std::vector<std::string> titles = titlesOf(maker_.sketch({model}));
        QCOMPARE(titles.back(), model.info().signatures.at(0).outputs.at(0).alias);
    }

    void readsFromAfar() {
        const Scene scene = maker_.make({residualModel(9, true)});
        for (const double zoom : {0.38, 0.25, 0.15}) {
            const Reader seen = seenAt(scene, zoom);
            QVERIFY(seen.texts.count("LOGISTIC") >= 5 && seen.texts.contains("layers/4"));
            QVERIFY(
                std::ranges::all_of(seen.texts, [&](const auto& text) { return text.second * zoom > 7.99; }));
        }
        QVERIFY(seenAt(scene, 0.08).texts.contains("layers/4"));
        QVERIFY(seenAt(scene, 0.01).texts.contains("9 × layers"));
    }

    void marksShowAtEveryZoomAndOnGroups() {
        const Model model = withOneFloat(residualModel(500), 1002);
        const Palette& palette = paletteFor(false);
        for (const Grouping grouping : {Grouping::None, Grouping::Blocks}) {
            const auto scene = std::make_shared<const Scene>(maker_.make({model, {.grouping = grouping}}));
            Marks marks(scene);
            marks.setColoring(nullptr);
            marks.setProblems(std::vector<Problem>{{Object::of(model.operators(0)[77])}});
            QCOMPARE(marks.badgeOf(scene->nodeOf(Object::of(model.operators(0)[1002]))),
                     grouping == Grouping::None ? "float" : "2 in float");
            std::vector<Reader> views(1);
            Overview(*scene, {0, 0, 80, 220}).paint(palette, marks, views.back());
            QVERIFY(views.back().fills.size() < 1000);
            for (const double zoom : {1.0, 0.3, 0.05, 0.001}) {
                views.push_back(seenAt(*scene, zoom, marks));
            }
            for (const Reader& view : views) {
                QVERIFY(std::ranges::count(view.fills, palette.floatParts) > 0);
                QVERIFY(std::ranges::count(view.fills, palette.error) > 0);
            }
        }
    }

    void aLoopCarriesTheMarksOfItsBody() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("published/litert_nested_while.tflite"));
        const auto scene = std::make_shared<const Scene>(maker_.make({model}));
        for (int subgraph = 1; subgraph < model.subgraphCount(); ++subgraph) {
            const OpId inner = model.operators(subgraph).front();
            Marks marks(scene);
            marks.setProblems(std::vector<Problem>{{Object::of(inner), Severity::Warning}});
            QCOMPARE(marks.problems.size(), 1U);
            const int loop = marks.problems.begin()->first;
            QCOMPARE(scene->card(loop).title, "WHILE");
            marks.setColoring(std::make_shared<const Coloring>(
                Coloring{.classes = {{"odd", {1, 2}, true}}, .marks = {{inner, {.kind = 0}}}}));
            QCOMPARE(marks.ofNode(loop, paletteFor(true)).beacon, std::optional<Rgb>(2));
            QCOMPARE(marks.badgeOf(loop), "1 inside");
        }
        QVERIFY(model.subgraphCount() > 3);
    }

    void drawsWhatIsBroken() {
        Editor editor(residualModel(2));
        const auto ops = editor.model().operators(0);
        editor.setInput(ops[1], 0, editor.model().op(ops[3]).output());
        editor.setInput(ops[5], 0, editor.model().op(ops[5]).output());
        editor.setInput(ops[6], 0, TensorId::dangling(999));
        const Scene scene = maker_.make({editor.model()});
        QCOMPARE(flawOf(scene), std::string());
        QVERIFY(scene.runsBackward(scene.structure->arriving[1].front()));
        QCOMPARE(scene.card(5).rows.at(0).value, "its own output");
        QCOMPARE(scene.card(6).rows.at(0).value, "no tensor 999");
        QCOMPARE(maker_.make({Model()}).nodeCount(), 0);
        VERIFY_FAILS(renderSvg(editor.model(), {.subgraph = 3}), "no subgraph 3; the model has 1 subgraph");
    }

    void labelsShowTheTellingPart() {
        QCOMPARE(tellingName("mobilenet_v2_0.35/block_1_expand_relu/Relu6;a/b;c"),
                 "block_1_expand_relu/Relu6");
        QCOMPARE(tellingName("transformers.models.llama.LlamaMLP::mul_3"), "LlamaMLP::mul_3");
        QCOMPARE(tellingName(";;x"), "x");
        QCOMPARE(QString::fromStdString(tellingName(std::string(900, 'a'), 20)).size(), 20);
    }

    void awkwardNamesStayText() {
        for (const auto& [name, shown] : std::initializer_list<std::pair<std::string, std::string>>{
                 {"<b>&amp\"x\"</text>", "<b>&amp\"x\"</text>"},
                 {"a\nb\xff", "a\\nb\\xff"},
                 {"입력 🙂", "입력 🙂"}}) {
            VERIFY_CONTAINS(textsOf(renderSvg(withTensorNamed(name)).svg), "\n" + shown + "\n");
        }
        VERIFY_CONTAINS(renderDot(withTensorNamed("a\"]\\N&lt")), "label=\"a\\\"]\\\\N&amp;lt FLOAT32\"");
    }

    void findsGroupsByNameAndByStructure() {
        for (const bool named : {true, false}) {
            const Groups groups =
                findGroups(residualModel(12, named), 0, named ? Grouping::Names : Grouping::Blocks);
            QCOMPARE(groups.all.size(), 13U);
            QCOMPARE(groups.all[0].repeats, 12);
            QCOMPARE(groups.all[0].title, named ? "12 × layers" : "12 × block");
            QCOMPARE(std::pair(groups.all[3].begin, groups.all[3].end), std::pair(9, 13));
            QCOMPARE(groups.innermost[10], 3);
        }
        QVERIFY(findGroups(residualModel(12), 0, Grouping::Names).all.empty());
        QVERIFY(findGroups(residualModel(12), 0, Grouping::Automatic).all.empty());
        QCOMPARE(findGroups(residualModel(100), 0, Grouping::Automatic).all.at(0).repeats, 100);
    }

    void findsGroupsByModulePath() {
        Editor editor(residualModel(3));
        const auto ops = editor.model().operators(0);
        for (int index = 1; index <= 12; ++index) {
            const Origin origin{.modulePath = fmt::format("model.layers.{}.mlp", (index - 1) / 4)};
            editor.changeOperator(ops[index], [&](Operator& op) { op.origins = {origin}; });
        }
        const Groups groups = findGroups(editor.model(), 0, Grouping::Names);
        QCOMPARE(groups.all.at(groups.innermost[5]).title, "layers.1");
        QCOMPARE(groups.all.at(groups.all[groups.innermost[5]].parent).title, "3 × layers");
    }

    void likeOperatorsWiredOtherwiseAreNoRepeat() {
        Editor editor(residualModel(8));
        const auto ops = editor.model().operators(0);
        editor.setInput(ops[16], 0, editor.model().op(ops[13]).output());
        const Groups groups = findGroups(editor.model(), 0, Grouping::Blocks);
        QCOMPARE(groups.all.at(0).repeats, 3);
        QCOMPARE(groups.innermost[16], -1);
    }

    void opensAGroupInPlace() {
        const Model model = residualModel(6);
        const Object inner = Object::of(model.operators(0)[10]);
        const Scene closed = maker_.make({model, {.grouping = Grouping::Blocks}});
        QVERIFY(closed.hides(inner));
        QCOMPARE(closed.nodeCount(), 5);
        const Scene open = maker_.update(closed, {model, closed.settings, inner});
        QCOMPARE(flawOf(open), std::string());
        QCOMPARE(open.nodeCount(), 4 + 5 + 4);
        const std::vector<Frame>& frames = open.geometry->frames;
        QCOMPARE(frames.size(), 2U);
        QVERIFY(frames[0].bounds.contains(frames[1].bounds));
        QCOMPARE(open.geometry->nodes.query(frames[1].bounds.united(frames[1].tab)).size(), 4U);
        QCOMPARE(pickAt(open, frames[1].tab.center(), 1).toggledGroup, frames[1].group);

        // An edit that breaks the run of blocks hides nothing that could be seen, and opens no other block.
        Editor editor(model);
        editor.changeOperator(inner.op, [&](Operator& op) { op.code = editor.codeFor(Opcode::SIN); });
        const Scene edited = maker_.update(open, {editor.model(), open.settings});
        QVERIFY(!edited.hides(inner));
        QVERIFY(edited.hides(Object::of(model.operators(0)[22])));
    }

    void updatingEqualsStartingAfresh() {
        for (unsigned seed = 0; seed < 12; ++seed) {
            std::mt19937 random(seed);
            const Settings settings{.show = {.names = seed % 2 == 0},
                                    .grouping = static_cast<Grouping>(seed % 4)};
            Scene scene = maker_.make({seed < 8 ? residualModel(6, true) : sampleTransformer(100), settings});
            for (int step = 0; step < 10; ++step) {
                scene = maker_.update(scene, {randomlyEdited(scene.model, random), scene.settings});
                QVERIFY2(sameScenes(scene, maker_.make({scene.model, scene.settings})),
                         fmt::format("seed {}, step {}", seed, step).c_str());
                QCOMPARE(flawOf(scene), std::string());
            }
        }
    }

    void anOptionEditKeepsTheGeometry() {
        const auto withActivation = [](const Model& model, Activation activation) {
            Editor editor(model);
            editor.changeOperator(model.operators(0).front(), [&](Operator& op) {
                op.options.set("fused_activation_function", activation);
            });
            return editor.model();
        };
        const Model model = sampleMobileNet({.width = 0.35, .resolution = 96, .classes = 10});
        const Scene before = maker_.make({withActivation(model, Activation::TANH)});
        const Scene after = maker_.update(before, {withActivation(before.model, Activation::RELU)});
        QCOMPARE(after.card(0).detail, "RELU");
        QVERIFY(after.geometry == before.geometry && after.cards[1] == before.cards[1]);
    }

    void aDraftOfAHugeGraphShowsAnEditBeforeItMoves() {
        const Scene before = maker_.make({residualModel(5100)});
        Editor editor(before.model);
        editor.changeOperator(before.node(4).op, [](Operator& op) {
            op.options.set("fused_activation_function", Activation::RELU_N1_TO_1);
        });
        const Scene draft = maker_.update(before, {.model = editor.model(), .draft = true});
        QVERIFY(draft.isDraft() && draft.geometry == before.geometry);
        QCOMPARE(draft.card(4).detail, "RELU_N1_TO_1");
        const Scene finished = maker_.update(draft, {editor.model()});
        QVERIFY(!finished.isDraft() && finished.rectOf(4).width > before.rectOf(4).width);
    }

    void walksUpAndDown() {
        const Model model = residualModel(3);
        const auto ops = model.operators(0);
        const std::vector<Object> neg{Object::of(ops[6])};
        QCOMPARE(reachable(model, neg, Direction::Upstream).size(), 7U);
        QCOMPARE(reachable(model, neg, Direction::Downstream).size(), 8U);
        QCOMPARE(neighbourhood(model, neg, 1), (std::vector{ops[5], ops[6], ops[7]}));
        QCOMPARE(neighbourhood(model, {Object::of(model.op(ops[6]).output())}, 1),
                 (std::vector{ops[6], ops[7]}));

        const Scene near = maker_.make({model, {.only = neighbourhood(model, neg, 1)}});
        QCOMPARE(titlesOf(near), (std::vector<std::string>{"TANH", "NEG", "LOGISTIC"}));
        QVERIFY(hasRow(near, 0, scene::Row::Kind::StubIn, model.op(ops[5]).input(0)));
        QVERIFY(hasRow(near, 2, scene::Row::Kind::StubOut, model.op(ops[7]).output()));
    }

    void theIndexFindsWhatASearchFinds() {
        const Scene scene = maker_.make({sampleTransformer(400)});
        const Rect& all = scene.geometry->bounds;
        for (int slice = 0; slice < 20; ++slice) {
            const Rect area{all.x + all.width / 4, all.y + all.height * slice / 20, all.width / 2, 300};
            QCOMPARE(std::ssize(scene.geometry->nodes.query(area)),
                     std::ranges::count_if(scene.geometry->drawing.boxes,
                                           [&](const Rect& box) { return box.touches(area); }));
        }
        QVERIFY(scene.geometry->nodes.query(all, all.width * all.height / 10).size() < 40);
    }
};

QTEST_GUILESS_MAIN(SceneTest)
#include "scene_test.moc"
