#pragma once

#include "core/base/progress.h"

#include <QObject>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

namespace circlet {

/// Background work of one kind. Starting it again cancels the run before and drops that run's result,
/// and so does destroying it. After half a second the status bar shows the title, progress and Cancel.
///
///     job_.start(tr("Running"), [model](const Progress& progress) { return run(model, progress); },
///                [this](Result result) { show(result); });
class Job : public QObject {
    Q_OBJECT

public:
    using Failed = std::function<void(const QString& message)>;

    explicit Job(QObject* parent = nullptr);
    ~Job() override;

    /// `work` runs on another thread and may outlive the job: it must capture values, never `this`.
    /// `done` gets its result on this thread. If it throws, `failed` gets the message instead; without
    /// `failed`, the window shows it in a banner.
    template <class Work, class Done>
    void start(const QString& title, Work work, Done done, const Failed& failed = {}) {
        using Result = std::invoke_result_t<Work&, const Progress&>;
        if constexpr (std::is_void_v<Result>) {
            launch(title, std::move(work), std::move(done), failed);
        } else {
            auto result = std::make_shared<std::optional<Result>>();
            launch(
                title,
                [work = std::move(work), result](const Progress& progress) mutable {
                    result->emplace(work(progress));
                },
                [done = std::move(done), result]() mutable { done(std::move(**result)); }, failed);
        }
    }

    /// Neither `done` nor `failed` will be called.
    void cancel();
    bool running() const { return run_ != nullptr; }
    const QString& title() const { return title_; }

    struct Report {
        std::string stage;
        /// Negative until the work has reported.
        double fraction = -1;
    };
    /// What the work last reported, once it has been running for half a second.
    std::optional<Report> reportIfSlow() const;

signals:
    /// With false, it comes before `done` or `failed` is called.
    void runningChanged(bool running);
    void cancelled();

private:
    struct Run;
    void launch(const QString& title, std::function<void(const Progress&)> work, std::function<void()> done,
                Failed failed);
    void finish();
    void drop();
    /// Cancels and drops the run, and says whether there was one.
    bool abandon();

    QString title_;
    std::shared_ptr<Run> run_;
    std::function<void()> done_;
    Failed failed_;
};

/// All the jobs that are running.
class Jobs : public QObject {
    Q_OBJECT

public:
    static Jobs& instance();

    const std::vector<Job*>& running() const { return running_; }
    /// Handles events until no job runs, and returns false if that takes too long. For tests and
    /// screenshots.
    bool waitUntilIdle(int milliseconds = 60'000);

signals:
    void changed();
    /// A job that had no handler of its own has failed.
    void failed(const QString& title, const QString& message);

private:
    friend class Job;
    std::vector<Job*> running_;
};

} // namespace circlet
