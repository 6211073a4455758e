// One team of threads for the whole program. A task covers a range of parts, and thread k runs part k.
// Results do not depend on the number of parts, so the team is used only while it is measurably faster.
#pragma once
#include <cstdint>
#include <ctime>
#include <pthread.h>

namespace spiking {

constexpr int block_size = 256;

class Team {
public:
    typedef void (*Task)(int first_part, int end_part);
    const int size;

    Team(int thread_count) : size(thread_count) {}

    // The first cell of a part. Whole blocks keep each cell in the same vector lane for any `size`.
    int get_bound(int part, int cell_count) const
    {
        if (!part || part == size) return part ? cell_count : 0;
        const int64_t bound = (int64_t(cell_count) * part / size + block_size / 2) / block_size * block_size;
        return bound < cell_count ? bound : cell_count;
    }

    void run(Task task)
    {
        if (size > 1 && __atomic_load_n(&is_enabled, __ATOMIC_RELAXED)) distribute(task);
        else task(0, size);
    }

    // Times the steps of a run, and now and then tries the other mode. `now` is wall time in seconds.
    void adapt(unsigned step, double now)
    {
        if (step < window_step) window_step = step, window_start = now, window_index = 0;  // a new run
        if (size == 1 || is_forced || now - window_start < window_seconds) return;
        const double step_seconds = (now - window_start) / (step - window_step);
        window_step = step, window_start = now;
        if (++window_index == trial_period) {
            reference_seconds = step_seconds;
            __atomic_store_n(&is_enabled, !is_enabled, __ATOMIC_RELAXED);
        } else if (window_index == trial_period + 2) {  // the first window after a switch is a warm-up
            // The team must win by a margin, so that noise does not select it when the modes are equally fast.
            const bool is_faster = step_seconds * (is_enabled ? 1.15 : 0.95) < reference_seconds;
            if (!is_faster) __atomic_store_n(&is_enabled, !is_enabled, __ATOMIC_RELAXED);
            trial_period = is_faster ? min_trial_period : trial_period < max_trial_period ? 2 * trial_period : trial_period;
            window_index = 0;
        }
    }

private:
    enum State { idle, posted, busy };
    struct alignas(64) Worker {
        int state, part;
        Task task;
    };
    static constexpr double window_seconds = 0.002;
    static constexpr int min_trial_period = 16, max_trial_period = 256;
#ifdef SPIKING_FORCE_THREADS
    static constexpr bool is_forced = true;
#else
    static constexpr bool is_forced = false;
#endif

    Worker *workers = nullptr;
    bool is_enabled = is_forced;
    unsigned window_step = 0;
    int window_index = 0, trial_period = 4;
    double window_start = 0, reference_seconds = 0;

    static int get_state(Worker &worker) { return __atomic_load_n(&worker.state, __ATOMIC_ACQUIRE); }
    static void set_state(Worker &worker, int state) { __atomic_store_n(&worker.state, state, __ATOMIC_RELEASE); }
    static bool claim_task(Worker &worker)
    {
        return get_state(worker) == posted && __sync_bool_compare_and_swap(&worker.state, posted, busy);
    }

    // Spins at first, without slowing a thread that shares the core, and then sleeps.
    static void wait_briefly(int64_t poll_count)
    {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
        if (poll_count < 1 << 14) return;
        const timespec duration = {0, 200000};
        nanosleep(&duration, nullptr);
    }

    static void *serve_tasks(void *argument)
    {
        Worker &worker = *(Worker *)argument;
        for (int64_t poll_count = 0;; poll_count++) {
            if (claim_task(worker)) {
                worker.task(worker.part, worker.part + 1);
                set_state(worker, idle), poll_count = 0;
            } else {
                wait_briefly(poll_count);
            }
        }
    }

    __attribute__((noinline)) void distribute(Task task)
    {
        if (!workers) {
            workers = new Worker[size];
            for (int part = 1; part < size; part++) {
                pthread_t thread;
                workers[part] = {idle, part, nullptr};
                pthread_create(&thread, nullptr, serve_tasks, &workers[part]);  // if it fails, this thread runs the part
            }
        }
        for (int part = 1; part < size; part++) workers[part].task = task, set_state(workers[part], posted);
        task(0, 1);
        for (int part = 1; part < size; part++) {
            // A worker that is asleep or has no core does not delay the step.
            if (!is_forced && claim_task(workers[part])) task(part, part + 1), set_state(workers[part], idle);
            for (int64_t poll_count = 0; get_state(workers[part]) != idle; poll_count++) wait_briefly(poll_count);
        }
    }
};

extern Team team;

}
