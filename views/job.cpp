#include "views/job.h"

#include "core/base/error.h"
#include "views/text.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QElapsedTimer>
#include <QEventLoop>
#include <QPointer>
#include <QThreadPool>
#include <QTimer>

#include <mutex>

namespace circlet {
namespace {

constexpr int slowMilliseconds = 500;

struct JobReport {
    std::mutex mutex;
    std::string stage;
    double fraction = -1;
};

/// More threads than cores, so that a long run cannot keep a quick verification waiting.
QThreadPool& jobPool() {
    static QPointer<QThreadPool> pool;
    if (!pool) {
        pool = new QThreadPool(QCoreApplication::instance());
        pool->setMaxThreadCount(std::max(8, QThread::idealThreadCount()));
        // Work posts its result to the application, which must therefore outlive it.
        qAddPostRoutine([] { pool->waitForDone(); });
    }
    return *pool;
}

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

struct Job::Run {
    /// Null once the result is no longer wanted. Only the job's own thread touches it.
    Job* job = nullptr;
    Progress progress;
    std::shared_ptr<JobReport> report = std::make_shared<JobReport>();
    QElapsedTimer age;
    std::optional<QString> failure;
};

Job::Job(QObject* parent) : QObject(parent) {}

Job::~Job() {
    if (running()) {
        run_->progress.cancel();
        drop();
    }
}

void Job::launch(const QString& title, std::function<void(const Progress&)> work, std::function<void()> done,
                 Failed failed) {
    const bool wasRunning = running();
    if (wasRunning) {
        run_->progress.cancel();
        drop();
    }
    title_ = title;
    done_ = std::move(done);
    failed_ = std::move(failed);
    run_ = std::make_shared<Run>();
    run_->job = this;
    run_->age.start();
    run_->progress = Progress::cancellable([report = run_->report](std::string_view stage, double fraction) {
        const std::scoped_lock lock(report->mutex);
        report->stage = stage;
        report->fraction = fraction;
    });
    Jobs::instance().running_.push_back(this);
    emit Jobs::instance().changed();
    jobPool().start([run = run_, work = std::move(work)] {
        run->failure = failureOf(work, run->progress);
        const auto deliver = [run] {
            if (run->job != nullptr) {
                run->job->finish();
            }
        };
        QMetaObject::invokeMethod(&Jobs::instance(), deliver, Qt::QueuedConnection);
    });
    if (!wasRunning) {
        emit runningChanged(true);
    }
}

void Job::finish() {
    // Taken out first, since a handler may start this job again or destroy it.
    const std::optional<QString> failure = run_->failure;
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
    run_->job = nullptr;
    run_.reset();
    done_ = {};
    failed_ = {};
    std::erase(Jobs::instance().running_, this);
    emit Jobs::instance().changed();
}

void Job::cancel() {
    if (running()) {
        run_->progress.cancel();
        drop();
        emit runningChanged(false);
        emit cancelled();
    }
}

QString Job::stage() const {
    if (!running()) {
        return {};
    }
    const std::scoped_lock lock(run_->report->mutex);
    return displayText(run_->report->stage);
}

double Job::fraction() const {
    if (!running()) {
        return -1;
    }
    const std::scoped_lock lock(run_->report->mutex);
    return run_->report->fraction;
}

bool Job::slow() const {
    return running() && run_->age.hasExpired(slowMilliseconds);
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
