// Names and folders that careless code trips over.
#pragma once

#include "core/builder/builder.h"

#include <QTest>

namespace circlet::test {

/// If this reaches something that reads markup unescaped, a name was taken for markup.
inline constexpr const char* markupMark = "<b>bold</b>";
inline constexpr const char* awkwardFolder = "a földer 'моделей' 模型 100% & co";

/// A row for each kind of name, in the column "name".
inline void addAwkwardNames() {
    QTest::addColumn<QByteArray>("name");
    QTest::newRow("markup") << markupMark +
                                   QByteArray("<img src=\"x\"><script>alert(1)</script>&amp;]]><!--");
    QTest::newRow("quotes") << QByteArray("=1+1,\"a\" 'b' \\N\\ {c|d} -> e; %1 %s {} &File #x\\");
    QTest::newRow("controls") << QByteArray("a\nb\r\tc\x1b[31m\0d\xe2\x80\xae\x7f\xc2\x9b", 19);
    QTest::newRow("invalid") << QByteArray("\xff\xfe\xc3(\xed\xa0\x80\xf0\x9f");
    QTest::newRow("long") << QByteArray(100'000, 'x');
    QTest::newRow("long with scopes") << QByteArray("ab/").repeated(33'334);
}

/// Has the name wherever a model can have one. It runs, unless it is to have a custom operator and an error.
/// Inline, so that only its callers need the builder.
inline Model modelNamed(const std::string& name, bool withFaults) {
    Builder b;
    b.editor().setCurrentOrigins({Origin{name, name, name, name, name}});
    const TensorId x = b.input(name + "x", TensorType::FLOAT32, {1, 4});
    const TensorId weights = b.weights(name + "w", Array::filled(TensorType::FLOAT32, {1, 4}, 0.25));
    const TensorId sum =
        b.add(Opcode::ADD, {x, weights}, {}, b.tensor(name + "s", TensorType::FLOAT32, {1, 4}));
    const TensorId y = b.add(Opcode::RELU, {sum});
    b.output(y, name + "y");
    Editor editor(b.finish());
    editor.changeSubgraph(0, [&](Subgraph& subgraph) { subgraph.name = name; });
    const BufferId note = editor.addBuffer({.data = Bytes::copyOf(asBytes(name))});
    editor.changeInfo([&](ModelInfo& info) {
        info.description = name;
        info.metadata.push_back({name, note});
        info.signatures.push_back({.key = name, .inputs = {{name, x}}, .outputs = {{name, y}}});
    });
    if (withFaults) {
        const CodeId custom = editor.codeFor(Opcode::CUSTOM, name);
        editor.changeOperator(editor.model().producer(y), [&](Operator& op) { op.code = custom; });
        editor.changeTensor(weights, [](Tensor& tensor) { tensor.type = TensorType::INT32; });
    }
    return editor.model();
}

} // namespace circlet::test
