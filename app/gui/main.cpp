#include "app/gui/banners.h"
#include "app/gui/settings.h"
#include "app/gui/workbench.h"
#include "core/base/version.h"
#include "views/document.h"
#include "views/text.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <QMainWindow>
#include <QRegularExpression>
#include <QTemporaryDir>

#include <cstdio>

namespace circlet {
namespace {

enum ExitStatus : std::uint8_t { Done = 0, NotDone = 1, WrongUsage = 2 };

struct Launch {
    QStringList files;
    QString selection;
    QString screenshot;
    QString theme;
    QSize size;
};

void complain(const QString& message) {
    std::fprintf(stderr, "circlet: %s\n", qPrintable(message));
}

QSize parseSize(const QString& text) {
    const auto match = QRegularExpression("^([0-9]{3,4})[xX]([0-9]{3,4})$").match(text);
    if (!match.hasMatch()) {
        fail("--size takes a width and a height of 100 to 9999 pixels, such as 1366x768");
    }
    return {match.captured(1).toInt(), match.captured(2).toInt()};
}

/// Nothing if it has printed the help or the version.
std::optional<Launch> parseLaunch(const QStringList& arguments) {
    QCommandLineParser parser;
    parser.setApplicationDescription("A workbench for Circle models.");
    parser.addPositionalArgument("FILE", "Models to open, each in a tab.", "[FILE...]");
    parser.addOptions(
        {{{"h", "help"}, "Show this help."},
         {"version", "Show the version."},
         {"select", "Select in the last file: op:12, tensor:\"name\", ops(QUERY).", "OBJECT"},
         {"screenshot", "Wait for layout and verification, save the window and exit.", "OUT.png"},
         {"size", "The size of the window.", "WxH"},
         {"theme", "For this run only.", "light|dark"}});
    if (!parser.parse(arguments)) {
        fail("{}", parser.errorText().toStdString());
    }
    if (parser.isSet("help") || parser.isSet("version")) {
        const QString text =
            parser.isSet("help") ? parser.helpText() : QString("circlet %1\n").arg(version());
        std::fputs(qPrintable(text), stdout);
        return std::nullopt;
    }
    Launch launch{parser.positionalArguments(), parser.value("select"), parser.value("screenshot"),
                  parser.value("theme"), parser.isSet("size") ? parseSize(parser.value("size")) : QSize()};
    if (parser.isSet("theme") && launch.theme != "light" && launch.theme != "dark") {
        fail("--theme takes light or dark");
    }
    if (parser.isSet("select") && launch.files.isEmpty()) {
        fail("--select needs a file");
    }
    return launch;
}

void revealSelection(Document& document, const QString& selection) {
    document.reveal(resolveObjects(document.model(), selection.toStdString()));
}

int takeScreenshot(Workbench& window, const Launch& launch) {
    constexpr int patience = 600'000;
    bool idle = Jobs::instance().waitUntilIdle(patience);
    if (const QStringList failures = window.banners().texts(Tone::Error); !failures.isEmpty()) {
        complain(failures.join('\n'));
        return WrongUsage;
    }
    if (!launch.selection.isEmpty() && window.document() != nullptr) {
        try {
            revealSelection(*window.document(), launch.selection);
        } catch (const Error& error) {
            complain("--select: " + displayLines(error.what()));
            return NotDone;
        }
    }
    idle = idle && Jobs::instance().waitUntilIdle(patience);
    if (!idle || !window.window()->grab().save(launch.screenshot)) {
        complain(idle ? "cannot write " + launch.screenshot
                      : QString("the model was not ready in ten minutes"));
        return NotDone;
    }
    return Done;
}

void selectWhenOpen(Workbench& window, const Launch& launch) {
    auto* once = new QObject(&window);
    const auto reveal = [&window, launch, once](Document* document) {
        if (document == nullptr || QFileInfo(document->path()) != QFileInfo(launch.files.last())) {
            return;
        }
        try {
            revealSelection(*document, launch.selection);
        } catch (const Error& error) {
            window.showError("--select: " + displayLines(error.what()));
        }
        once->deleteLater();
    };
    QObject::connect(&window, &Workbench::currentDocumentChanged, once, reveal);
}

/// The offscreen platform warns of all that a real screen would do.
void printUnlessAboutPlatform(QtMsgType /*type*/, const QMessageLogContext& /*context*/,
                              const QString& message) {
    if (!message.startsWith("This plugin does not support") && !message.startsWith("QStandardPaths")) {
        complain(message);
    }
}

int runWindow(int argc, char** argv, const Launch& launch) {
    const bool forScreenshot = !launch.screenshot.isEmpty();
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        if (!forScreenshot) {
            fail("there is no display to open a window on; circlet-cli and --screenshot need none");
        }
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    if (forScreenshot) {
        qInstallMessageHandler(printUnlessAboutPlatform);
    }
    const QApplication application(argc, argv);
    QGuiApplication::setDesktopFileName("circlet");
    // A screenshot neither depends on the user's settings nor changes them.
    const auto ownSettings = forScreenshot ? std::make_unique<QTemporaryDir>() : nullptr;
    settings::initialize(forScreenshot ? ownSettings->path() : QString());
    Theme::instance().apply(
        settings::themeMode(launch.theme.isEmpty() ? settings::themeName() : launch.theme));

    Workbench window;
    if (launch.size.isValid() || forScreenshot) {
        window.window()->setWindowState(Qt::WindowNoState);
        window.window()->resize(launch.size.isValid() ? launch.size : QSize(1440, 900));
    }
    for (const QString& file : launch.files) {
        window.openFile(file);
    }
    window.window()->show();
    if (forScreenshot) {
        return takeScreenshot(window, launch);
    }
    if (!launch.selection.isEmpty()) {
        selectWhenOpen(window, launch);
    }
    emit window.started();
    return QApplication::exec();
}

} // namespace
} // namespace circlet

int main(int argc, char** argv) {
    try {
        std::optional<circlet::Launch> launch;
        {
            // Not a QApplication yet: help and wrong usage need no display.
            const QCoreApplication application(argc, argv);
            launch = circlet::parseLaunch(QCoreApplication::arguments());
        }
        return launch ? circlet::runWindow(argc, argv, *launch) : circlet::Done;
    } catch (const std::exception& error) {
        circlet::complain(circlet::displayLines(error.what()));
        return circlet::WrongUsage;
    }
}
