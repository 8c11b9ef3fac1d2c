#include "views/job.h"

#include "core/base/error.h"
#include "views/text.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QElapsedTimer>
#include <QEventLoop>
#include <QThread>
#include <QTimer>

#include <mutex>

namespace circlet {
namespace {

constexpr int slowMilliseconds = 500;

/// The message, if the work fails.
std::optional<QString> failureOf(const std::function<void(const Progress&)>& work, const Progress& progress) {
    try {
        progress.checkCancelled();
        work(progress);
        return std::nullopt;
    } catch (const std::bad_alloc&) {
        return QObject::tr("There is not enough memory.");
    } catch (const std::exception& error) {
        return displayLines(error.what());
    }
}

} // namespace

/// What the job and its thread share.
struct Job::Run {
    Progress progress;
    QElapsedTimer age;
    std::mutex mutex;
    Report report;
    std::optional<QString> failure;
};

Job::Job(QObject* parent) : QObject(parent) {}

Job::~Job() {
    abandon();
}

void Job::launch(const QString& title, std::function<void(const Progress&)> work, std::function<void()> done,
                 Failed failed) {
    const bool wasRunning = abandon();
    title_ = title;
    done_ = std::move(done);
    failed_ = std::move(failed);
    run_ = std::make_shared<Run>();
    run_->age.start();
    run_->progress =
        Progress::cancellable([weak = std::weak_ptr(run_)](std::string_view stage, double fraction) {
            if (const std::shared_ptr<Run> run = weak.lock()) {
                const std::scoped_lock lock(run->mutex);
                run->report = {std::string(stage), fraction};
            }
        });
    QThread* thread = QThread::create([run = run_, work = std::move(work)]() mutable {
        // What the work holds is freed here, off the window's thread.
        const std::optional<QString> failure = failureOf(std::exchange(work, {}), run->progress);
        const std::scoped_lock lock(run->mutex);
        run->failure = failure;
    });
    // The application waits for its threads when it ends.
    thread->setParent(QCoreApplication::instance());
    connect(thread, &QThread::finished, thread, &QObject::deleteLater);
    connect(thread, &QThread::finished, this, [this, run = run_] {
        if (run == run_) {
            finish();
        }
    });
    Jobs::instance().running_.push_back(this);
    emit Jobs::instance().changed();
    thread->start();
    if (!wasRunning) {
        emit runningChanged(true);
    }
}

void Job::finish() {
    // Taken out first, since a handler may start this job again or destroy it.
    const std::optional<QString> failure = [this] {
        const std::scoped_lock lock(run_->mutex);
        return run_->failure;
    }();
    const QString title = title_;
    const std::function<void()> done = std::move(done_);
    const Failed failed = std::move(failed_);
    drop();
    emit runningChanged(false);
    if (!failure) {
        if (const auto late = failureOf([&done](const Progress& /*progress*/) { done(); }, {})) {
            emit Jobs::instance().failed(title, *late);
        }
    } else if (failed) {
        failed(*failure);
    } else {
        emit Jobs::instance().failed(title, *failure);
    }
}

void Job::drop() {
    run_.reset();
    done_ = {};
    failed_ = {};
    std::erase(Jobs::instance().running_, this);
    emit Jobs::instance().changed();
}

bool Job::abandon() {
    if (!running()) {
        return false;
    }
    run_->progress.cancel();
    drop();
    return true;
}

void Job::cancel() {
    if (abandon()) {
        emit runningChanged(false);
        emit cancelled();
    }
}

std::optional<Job::Report> Job::reportIfSlow() const {
    if (!running() || !run_->age.hasExpired(slowMilliseconds)) {
        return std::nullopt;
    }
    const std::scoped_lock lock(run_->mutex);
    return run_->report;
}

Jobs& Jobs::instance() {
    static Jobs jobs;
    return jobs;
}

bool Jobs::waitUntilIdle(int milliseconds) {
    const QDeadlineTimer deadline(milliseconds);
    QTimer wakeUp;
    wakeUp.start(20);
    // One job's end often starts the next through a queued call, so idle must last for a few rounds.
    for (int idleRounds = 0; idleRounds < 3; idleRounds = running_.empty() ? idleRounds + 1 : 0) {
        if (deadline.hasExpired()) {
            return false;
        }
        QCoreApplication::processEvents(running_.empty() ? QEventLoop::AllEvents
                                                         : QEventLoop::WaitForMoreEvents);
    }
    return true;
}

} // namespace circlet
