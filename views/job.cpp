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

#include <deque>
#include <mutex>

namespace circlet {
namespace {

constexpr int slowMilliseconds = 500;

struct JobReport {
    std::mutex mutex;
    std::string stage;
    double fraction = -1;
};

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

/// Carries a run to a thread of the pool and back. Both ways pass a lock of our own, since the thread
/// sanitizer cannot see those inside Qt.
class Job::Errand : public QRunnable {
public:
    using Work = std::function<void(const Progress&)>;

    Errand(std::shared_ptr<Run> run, Work work) : run_(std::move(run)), work_(std::move(work)) {}

    void send() {
        const std::scoped_lock lock(passage);
        jobPool().start(this);
    }

    static std::shared_ptr<Run> takeReturned() {
        const std::scoped_lock lock(passage);
        if (returned.empty()) {
            return nullptr;
        }
        std::shared_ptr<Run> first = std::move(returned.front());
        returned.pop_front();
        return first;
    }

private:
    /// More threads than cores, so that a long run cannot keep a quick verification waiting.
    static QThreadPool& jobPool() {
        static QPointer<QThreadPool> pool;
        if (!pool) {
            pool = new QThreadPool(QCoreApplication::instance());
            pool->setMaxThreadCount(std::max(8, QThread::idealThreadCount()));
            // Work posts its result to the application, which must therefore outlive it.
            qAddPostRoutine([] {
                pool->waitForDone();
                const std::scoped_lock lock(passage);
                returned.clear();
            });
        }
        return *pool;
    }

    void run() override {
        std::unique_lock lock(passage);
        lock.unlock();
        run_->failure = failureOf(work_, run_->progress);
        lock.lock();
        returned.push_back(run_);
        QMetaObject::invokeMethod(&Jobs::instance(), "deliver", Qt::QueuedConnection);
    }

    static inline std::mutex passage;
    static inline std::deque<std::shared_ptr<Run>> returned;

    std::shared_ptr<Run> run_;
    Work work_;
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
    (new Errand(run_, std::move(work)))->send();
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

void Jobs::deliver() {
    if (const auto run = Job::Errand::takeReturned(); run && run->job != nullptr) {
        run->job->finish();
    }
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
