#include "core/builder/builder.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "core/scene/group_finder.h"
#include "core/scene/groups.h"
#include "core/scene/name_blocks.h"
#include "core/scene/names.h"
#include "core/scene/scopes.h"
#include "tests/scene/sample_models.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"

#include <QRegularExpression>

#include <random>

using namespace circlet;
using namespace circlet::scene;
using namespace circlet::test;

namespace {

/// The titles of what lies directly in a group, with a dot for each operator.
std::string partsIn(const Groups& groups, int group = -1) {
    std::string text;
    for (const Groups::Part& part : groups.partsOf(group)) {
        text += part.group < 0 ? "." : "[" + groups.all[part.group].title + "]";
    }
    return text;
}

int groupNamed(const Groups& groups, const std::string& title) {
    const auto found = std::ranges::find(groups.all, title, &Group::title);
    if (found == groups.all.end()) {
        fail("no group is called {}", title);
    }
    return static_cast<int>(found - groups.all.begin());
}

/// Empty if the groups nest, and each operator has one place, after those of its producers.
std::string flawOf(const Model& model, const Groups& groups) {
    const auto ops = model.operators(0);
    for (int index = 0; index < std::ssize(ops); ++index) {
        if (groups.order.at(groups.places.at(index)) != index) {
            return "the order is no permutation";
        }
        for (const TensorId input : model.op(ops[index]).inputs) {
            const std::int64_t source = model.indexOf(model.producer(input));
            if (source >= 0 && source < index && groups.places[source] > groups.places[index]) {
                return fmt::format("op:{} comes before its source", index);
            }
        }
    }
    for (int group = 0; group < std::ssize(groups.all); ++group) {
        for (const int member : groups.membersOf(group)) {
            int holder = groups.innermost[member];
            while (holder > group) {
                holder = groups.all[holder].parent;
            }
            if (holder != group) {
                return groups.all[group].title + " overlaps another group";
            }
        }
    }
    return {};
}

Model renamed(const Model& model, const std::function<std::string(int index)>& nameAt) {
    Editor editor(model);
    int index = 0;
    for (const OpId id : model.operators(0)) {
        editor.changeTensor(model.op(id).output(), [&](Tensor& tensor) { tensor.name = nameAt(index); });
        ++index;
    }
    return editor.model();
}

/// Each cell has a side branch that reads the cell before the last, and is stored inside the last.
Model interleavedCells(int cells) {
    Builder builder;
    const auto layer = [&](Opcode opcode, const std::vector<TensorId>& inputs, const std::string& name,
                           int cell) {
        builder.setNamePrefix(fmt::format("net/{}_{}/", name, cell));
        return builder.add(opcode, inputs);
    };
    TensorId state = builder.input("x", TensorType::FLOAT32, {1, 8});
    TensorId side = layer(Opcode::ABS, {state}, "cell_adjust", 0);
    for (int cell = 0; cell < cells; ++cell) {
        const TensorId left = layer(Opcode::TANH, {state}, "cell_left", cell);
        const TensorId next =
            cell + 1 < cells ? layer(Opcode::ABS, {state}, "cell_adjust", cell + 1) : TensorId();
        const TensorId unnamed = layer(Opcode::RELU, {left}, "activation", 7 * cell + 3);
        state =
            layer(Opcode::MUL, {layer(Opcode::NEG, {unnamed}, "cell_right", cell), side}, "cell_join", cell);
        side = next;
    }
    builder.output(state);
    return builder.finish();
}

} // namespace

class GroupsTest : public QObject {
    Q_OBJECT

private slots:
    void foldsIntoTheBlocksThatAuthorsNamed_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("top");
        // What a name of each block's own layers looks like, and the block's title made from that.
        QTest::addColumn<QString>("pattern");
        QTest::addColumn<QString>("title");
        QTest::addColumn<int>("blocks");
        QTest::newRow("EfficientNet-B7") << "large/efficientnet_b7.circle"
                                         << "[stem][block1a–1d][block2a–2g][block3a–3g][block4a–4j]["
                                            "block5a–5j][block6a–6m][block7a–7d][top]..."
                                         << R"(/(block\d[a-z])_)"
                                         << "%1" << 55;
        QTest::newRow("NASNet")
            << "large/nasnet_mobile.circle"
            << ".[stem_1][stem_2][normal_0–3][reduce_4][normal_5–8][reduce_8][normal_9–12]..."
            << R"(normal_\w*?_(\d+)_1/)"
            << "normal_%1" << 12;
        QTest::newRow("Inception") << "large/inception_v3.circle"
                                   << ".......[11 × mixed]..."
                                   << R"(/(mixed\d+)_1/)"
                                   << "%1" << 11;
        QTest::newRow("MobileNetV3") << "networks/mobilenet_v3_int8.tflite"
                                     << "..[11 × expanded_conv]......."
                                     << R"(/(expanded_conv(?:_\d+)?)_[a-z])"
                                     << "%1" << 11;
        QTest::newRow("DenseNet") << "large/densenet201.circle"
                                  << "....[conv2][pool2][conv3][pool3][conv4][pool4][conv5]....."
                                  << R"(/(conv\d)_block)"
                                  << "%1" << 4;
        QTest::newRow("unnamed activations") << "faults/browsing/scopes-a.circle"
                                             << "[4 × stage]"
                                             << R"(/(stage_\d)_)"
                                             << "%1" << 4;
        QTest::newRow("float islands") << "faults/browsing/encoder-a.tflite"
                                       << ".[6 × enc]...."
                                       << R"(/(enc\d)_)"
                                       << "%1" << 6;
    }

    void foldsIntoTheBlocksThatAuthorsNamed() {
        REQUIRE_CORPUS();
        QFETCH(QString, file);
        QFETCH(QString, top);
        QFETCH(QString, pattern);
        QFETCH(QString, title);
        QFETCH(int, blocks);
        const Model model = loadModel(corpusPath(file.toStdString()));
        const Groups groups = findGroups(model, 0, Grouping::Names);
        QCOMPARE(partsIn(groups), top.toStdString());
        QCOMPARE(flawOf(model, groups), std::string());
        QCOMPARE(partsIn(*GroupFinder(model).bestGroups(0)), top.toStdString());
        const QRegularExpression expression(pattern);
        std::set<int> met;
        for (const OpId id : model.operators(0)) {
            const std::string name(firstName(model.name(id)));
            if (const auto match = expression.match(QString::fromStdString(name)); match.hasMatch()) {
                const int group = groupNamed(groups, title.arg(match.captured(1)).toStdString());
                QVERIFY2(groups.holds(group, model.indexOf(id)), name.c_str());
                met.insert(group);
            }
        }
        QCOMPARE(std::ssize(met), blocks);
    }

    void aBlockThatIsNamedAtItsEndHasAllItsBranches() {
        REQUIRE_CORPUS();
        const Model model = loadModel(corpusPath("large/inception_v3.circle"));
        const Groups groups = findGroups(model, 0, Grouping::Names);
        for (int block = 0; block < 11; ++block) {
            const Interface interface =
                interfaceOf(model, 0, groups, groupNamed(groups, fmt::format("mixed{}", block)));
            QCOMPARE(interface.inputs.size(), 1U);
            QCOMPARE(interface.outputs.size(), 1U);
        }
    }

    void repeatsHaveTheShortestPeriodAndTheirBlocksNames() {
        REQUIRE_CORPUS();
        const auto partsOfFile = [](const std::string& file) {
            return partsIn(findGroups(loadModel(corpusPath(file)), 0, Grouping::Blocks));
        };
        VERIFY_CONTAINS(partsOfFile("large/efficientnet_b7.circle"),
                        "[block2a][block2b–2g][block3a][block3b–3g]");
        VERIFY_CONTAINS(partsOfFile("large/inception_v3.circle"),
                        "[mixed0–2][mixed3][mixed4–7][mixed8][mixed9–10]");
        VERIFY_CONTAINS(partsOfFile("faults/browsing/encoder-a.tflite"), "[6 × enc]");
    }

    void aLayerNestsItsNormsAttentionAndMlp() {
        const Model bare = renamed(sampleTransformer(400), [](int) { return ""; });
        const Groups groups = findGroups(bare, 0, Grouping::Blocks);
        QCOMPARE(partsIn(groups, groupNamed(groups, "block 1")), "[norm][attention].[norm][MLP].");
        REQUIRE_CORPUS();
        const Groups llama =
            findGroups(loadModel(corpusPath("large/llama32.circle")), 0, Grouping::Automatic);
        QCOMPARE(partsIn(llama), ".[32 × LlamaDecoderLayer][LlamaRMSNorm].");
        QCOMPARE(partsIn(llama, groupNamed(llama, "LlamaDecoderLayer 7")),
                 "[LlamaRMSNorm][LlamaAttention].[LlamaRMSNorm][LlamaMLP].");
        const Groups keras =
            findGroups(loadModel(corpusPath("faults/browsing/encoder-a.tflite")), 0, Grouping::Names);
        QCOMPARE(partsIn(keras, groupNamed(keras, "enc1")), "[ln1][attn].[ln2][MLP].");
    }

    void bringsInterleavedBlocksTogether() {
        const Model model = interleavedCells(5);
        const Groups groups = findGroups(model, 0, Grouping::Names);
        QCOMPARE(partsIn(groups), "[5 × cell]");
        QCOMPARE(partsIn(groups, groupNamed(groups, "cell_2")), ".....");
        QCOMPARE(flawOf(model, groups), std::string());
        QVERIFY(!std::ranges::is_sorted(groups.order));

        std::vector<Object> members;
        for (const int index : groups.membersOf(groupNamed(groups, "cell_2"))) {
            members.push_back(Object::of(model.operators(0)[index]));
        }
        QCOMPARE(groupOf(model, 0, groups, members), groupNamed(groups, "cell_2"));
        members.back() = Object::of(model.operators(0)[0]);
        QCOMPARE(groupOf(model, 0, groups, members), -1);
    }

    void anyNamesGiveSoundGroups() {
        const std::vector<std::string> parts{"a_1_x", "a_2_x", "a_3_y", "b_c_1", "b_d_1", "re_lu_3",
                                             "m",     "7",     "_",     "p.Q",   ""};
        std::size_t found = 0;
        for (unsigned seed = 0; seed < 60; ++seed) {
            std::mt19937 random(seed);
            std::string name;
            const Model model =
                renamed(seed % 2 == 0 ? sampleTransformer(150) : interleavedCells(12), [&](int) {
                    if (random() % 3 == 0) {
                        name.clear();
                        for (auto depth = random() % 4; depth > 0; --depth) {
                            name += parts[random() % parts.size()] +
                                    std::array{"/", "/", "/", ";", "::"}[random() % 5];
                        }
                    }
                    return name + "op";
                });
            for (const Grouping grouping : {Grouping::Names, Grouping::Blocks}) {
                const Groups groups = findGroups(model, 0, grouping);
                QCOMPARE(flawOf(model, groups), std::string());
                found += groups.all.size();
            }
        }
        QVERIFY(found > 500);
    }

    void readsNames() {
        QCOMPARE(numberedStartOf("block2b_expand"), 7U);
        QCOMPARE(numberedStartOf("Conv2d_3_pointwise"), 8U);
        QCOMPARE(numberedStartOf("mixed9_0"), 0U);
        QVERIFY(isAutomaticName("max_pooling2d_1_2") && isAutomaticName("conv2d_transpose") &&
                isAutomaticName("re_lu"));
        QVERIFY(!isAutomaticName("conv_1") && !isAutomaticName("stem_activation"));
    }

    void anOperatorGoesByItsLayersName() {
        const std::vector<std::string> names{"net_1/stem_bn_1/batchnorm/add_1;net_1/stem_conv_1/convolution",
                                             "net_1/re_lu_1/Relu;net_1/block_1_expand_1/BiasAdd",
                                             "net_1/dense_1_1/MatMul",
                                             "net_1/head_1/query_1/MatMul",
                                             "net_1/dense_2/MatMul",
                                             "y"};
        const Model model = renamed(residualModel(1), [&](int index) { return names.at(index); });
        const ScopeTree scopes(model, 0);
        std::string layers;
        for (const OpId id : model.operators(0)) {
            layers += scopes.layerName(model, id) + " ";
        }
        QCOMPARE(layers, "stem_bn block_1_expand dense_1 head/query dense y ");
    }

    void namesAreShortenedWhereTheyDifferLeast() {
        QCOMPARE(shortened("expanded_conv_3_squeeze_excite_mul", 16), "…3…excite_mul");
        const std::vector<std::string> others{"decoder_attention_mask", "decoder_attention_bias"};
        QCOMPARE(shortened("encoder_attention_mask", 14, others), "encoder…mask");
        QVERIFY(shortened("StatefulPartitionedCall_1:0", 14).starts_with("State"));
        QCOMPARE(shortened("short", 14, others), "short");
    }

    void aFinderWorksOutEachGroupingOnce() {
        const GroupFinder finder(sampleTransformer(2000));
        QCOMPARE(finder.groups(0, Grouping::Automatic), finder.bestGroups(0));
        QCOMPARE(finder.groups(0, Grouping::Blocks), finder.groups(0, Grouping::Blocks));
        QVERIFY(finder.groups(0, Grouping::None)->all.empty());
        QVERIFY(finder.bestGroups(7)->order.empty());
    }
};

QTEST_GUILESS_MAIN(GroupsTest)
#include "core/scene/group_finder.h"
#include "groups_test.moc"
