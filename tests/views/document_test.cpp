// What all views share: the document, jobs, the theme and text.
#include "core/builder/samples.h"
#include "core/ops/definition.h"
#include "core/verify/verify.h"
#include "tests/support/checks.h"
#include "views/document.h"
#include "views/text.h"
#include "views/theme.h"

#include <QSemaphore>
#include <QSignalSpy>
#include <QTextDocument>
#include <QUndoStack>

#include <cmath>

using namespace circlet;

namespace {

/// As WCAG defines it.
double luminance(const QColor& color) {
    const auto linear = [](double value) {
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    return 0.2126 * linear(color.redF()) + 0.7152 * linear(color.greenF()) + 0.0722 * linear(color.blueF());
}

double contrast(const QColor& a, const QColor& b) {
    const double ratio = (luminance(a) + 0.05) / (luminance(b) + 0.05);
    return std::max(ratio, 1 / ratio);
}

std::vector<std::pair<QColor, QColor>> textAndBackgrounds() {
    using enum Color;
    std::vector<std::pair<QColor, QColor>> pairs;
    const auto add = [&pairs](Color text, std::initializer_list<Color> backgrounds) {
        for (const Color background : backgrounds) {
            pairs.emplace_back(theme::color(text), theme::color(background));
        }
    };
    for (const Color text : {Text, MutedText, Accent}) {
        add(text,
            {Window, Surface, Raised, Selection, Canvas, Node, Group, ErrorFill, WarningFill, InfoFill});
    }
    for (const Color text : {Color::Error, Warning, Success, Info, Added, Removed, Changed}) {
        add(text, {Window, Surface, Selection, static_cast<Color>(static_cast<int>(text) + 1)});
    }
    add(OnAccent, {Accent});
    add(EdgeText, {Canvas, Group});
    for (int family = 0; family < familyCount; ++family) {
        pairs.emplace_back(theme::color(NodeHeaderText),
                           theme::familyColor(nameOf(static_cast<Family>(family))));
    }
    return pairs;
}

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT

private slots:
    void undoGivesBackTheSameValue() {
        Document document(sampleBrokenModel());
        const QSignalSpy changes(&document, &Document::changed);
        document.apply({"set op:0.stride_w 1"});
        VERIFY_FAILS(document.apply({"set op:0.stride_w 2", "set op:0.stride_w wide"}), "wide");
        QCOMPARE(changes.size(), 0);

        document.apply({"set op:0.stride_w 2"});
        document.markSaved(document.model());
        QVERIFY(!document.isModified());
        document.undoStack()->undo();
        QVERIFY(document.model().isSameValue(document.openedModel()) && document.isModified());
        document.undoStack()->redo();
        QVERIFY(!document.isModified());
        QCOMPARE(changes.size(), 3);
    }

    void theSelectionHoldsOnlyWhatExists() {
        Document document(sampleBrokenModel());
        const Object added = document.apply({"insert TANH op:0.outputs[0]"}).created.at(0);
        QVERIFY(document.current() == added);
        document.undoStack()->undo();
        QVERIFY(document.selection().empty());
        document.select(added);
        QVERIFY(document.selection().empty());
    }

    void verificationEndsOnTheLatestModelAndTarget() {
        Document document(sampleBrokenModel());
        QVERIFY(Jobs::instance().waitUntilIdle());
        document.apply({"set op:0.stride_w 0"});
        document.setTarget(Target::Onert);
        document.apply({"set op:2.stride_h 0"});
        QVERIFY(!document.isVerified());
        QVERIFY(Jobs::instance().waitUntilIdle() && document.isVerified());
        QVERIFY(document.verification()->diagnostics() ==
                verify(document.model(), Target::Onert).diagnostics());
    }

    void aBackgroundEditKeepsOneMadeMeanwhile() {
        Document document(sampleBrokenModel());
        const OpId op = document.model().operators(0).front();
        document.applyInBackground({"set op:0.stride_w 2"});
        document.apply({"set op:0.stride_h 3"});
        QVERIFY(Jobs::instance().waitUntilIdle());
        QCOMPARE(document.model().op(op).options.integer("stride_w"), 2);
        QCOMPARE(document.model().op(op).options.integer("stride_h"), 3);
    }

    void aReadOnlyDocumentRefusesEdits() {
        Document document(sampleBrokenModel(), {}, Document::Access::ReadOnly);
        VERIFY_FAILS(document.apply({"set op:0.stride_w 2"}), "read-only");
    }

    void staleAndOrphanedResultsAreDropped() {
        const auto gate = std::make_shared<QSemaphore>();
        const auto waiting = [gate](const Progress& /*progress*/) {
            return gate->tryAcquire(1, 10'000) ? 1 : 0;
        };
        QList<int> results;
        const auto keep = [&results](int result) { results.push_back(result); };
        Job job;
        job.start("first", waiting, keep);
        job.start(
            "second", [](const Progress& /*progress*/) { return 2; }, keep);
        std::make_unique<Job>()->start("orphan", waiting, keep);
        gate->release(2);
        QVERIFY(Jobs::instance().waitUntilIdle());
        QTest::qWait(30);
        QCOMPARE(results, QList{2});
    }

    void aFailureIsReported() {
        const QSignalSpy failures(&Jobs::instance(), &Jobs::failed);
        Job job;
        job.start(
            "Reading", [](const Progress& /*progress*/) { fail("no such file"); },
            [] { QFAIL("it failed"); });
        QVERIFY(Jobs::instance().waitUntilIdle());
        QCOMPARE(failures.value(0), QVariantList({"Reading", "no such file"}));
    }

    void textReadsInBothThemes() {
        for (const Theme::Mode mode : {Theme::Mode::Light, Theme::Mode::Dark}) {
            Theme::instance().apply(mode);
            for (const auto& [text, background] : textAndBackgrounds()) {
                QVERIFY2(contrast(text, background) >= 4.5,
                         qPrintable(text.name() + " on " + background.name()));
            }
        }
        QCOMPARE(contrast(Qt::black, Qt::white), 21.0);
    }

    void aToolTipShowsMarkupAsText() {
        const QString name = "<img src=x> &amp; <b>bold";
        QTextDocument shown;
        shown.setHtml(plainToolTip(name));
        QCOMPARE(shown.toPlainText(), name);
    }
};

QTEST_MAIN(DocumentTest)
#include "document_test.moc"
