{% macro cpp_file() %}
// Brian2's Network, with the same schedule. It reads the wall clock rarely, reports progress to Python,
// and lets Ctrl-C end the process, so that a partial run cannot be mistaken for a complete one.
#include "network.h"
#include "objects.h"
#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>

double Network::_last_run_time = 0.0;
double Network::_last_run_completed_fraction = 0.0;
bool Network::_globally_stopped = false;
bool Network::_globally_running = false;

Network::Network() : t(0.0) {}
void Network::clear() { objects.clear(); }
void Network::add(BaseClock *clock, codeobj_func func) { objects.emplace_back(clock, func); }

void Network::run(const double duration, void (*report)(const double, const double, const double, const double),
                  const double report_period)
{
    const double t_start = t, t_end = t + duration, progress_period = 0.1;
    const char *progress_prefix = getenv("SPIKING_PROGRESS");
    std::signal(SIGINT, SIG_DFL);
    spiking::run_version = ++spiking::input_version;
    _begin_run();

    std::vector<BaseClock *> all_clocks;
    std::vector<size_t> clock_indices;
    for (const auto &object : objects) {
        clock_indices.push_back(std::find(all_clocks.begin(), all_clocks.end(), object.first) - all_clocks.begin());
        if (clock_indices.back() == all_clocks.size()) {
            all_clocks.push_back(object.first);
            object.first->set_interval(t_start, t_end);
            if (const auto clock = dynamic_cast<Clock *>(object.first)) clock->t[0] = clock->timestep[0] * clock->dt[0];
        }
    }
    std::vector<char> is_due(all_clocks.size());

    const auto wall_start = std::chrono::steady_clock::now();
    const auto get_elapsed_seconds = [&] {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - wall_start).count();
    };
    const std::clock_t cpu_start = std::clock();
    double next_report_time = report_period, next_progress_time = progress_period;
    bool stopped_early = false;
    if (report) report(0.0, 0.0, t_start, duration);
    _globally_running = true;
    _globally_stopped = false;

    for (unsigned step = 1; !all_clocks.empty(); step++) {
        BaseClock *earliest_clock = all_clocks[0];
        for (const auto clock : all_clocks)
            if (clock->t[0] < earliest_clock->t[0]) earliest_clock = clock;
        t = earliest_clock->t[0];
        if (!earliest_clock->running()) break;

        if (step % 16 == 0) {
            const double now = get_elapsed_seconds(), fraction = (t - t_start) / duration;
            spiking::team.adapt(step, now);
            if (report && now > next_report_time) {
                report(now, fraction, t_start, duration);
                next_report_time += report_period;
            }
            if (progress_prefix && now > next_progress_time) {
                printf("%s%f\n", progress_prefix, fraction);
                fflush(stdout);
                next_progress_time = now + progress_period;
            }
            stopped_early = now > {{ 'INFINITY' if maximum_run_time is none else maximum_run_time }};
        }
        if ((stopped_early |= _globally_stopped)) break;

        if (t >= spiking::step_hook_time) spiking::step_hook(t);

        // The tolerance grows with time, as rounding does; otherwise clocks desynchronise in long runs.
        const double due_time = t + 1e-14 * std::max(t, 1.0);
        for (size_t k = 0; k < all_clocks.size(); k++) is_due[k] = all_clocks[k]->t[0] <= due_time;
        for (size_t k = 0; k < objects.size(); k++)
            if (is_due[clock_indices[k]] && objects[k].second) objects[k].second();
        for (size_t k = 0; k < all_clocks.size(); k++)
            if (is_due[k]) all_clocks[k]->tick();
    }

    _end_run();
    for (void *const memory : spiking::run_allocations) operator delete(memory);
    spiking::run_allocations.clear();
    _globally_running = false;
    if (!stopped_early) t = t_end;
    _last_run_time = get_elapsed_seconds();
    spiking::last_run_cpu_seconds = double(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    _last_run_completed_fraction = stopped_early ? (t - t_start) / duration : 1.0;
    if (report) report(get_elapsed_seconds(), _last_run_completed_fraction, t_start, duration);
}
{% endmacro %}

{% macro h_file() %}
#pragma once
#include "brianlib/clocks.h"
#include <utility>
#include <vector>

typedef void (*codeobj_func)();

struct Network {
    static double _last_run_time, _last_run_completed_fraction;
    static bool _globally_stopped, _globally_running;
    std::vector<std::pair<BaseClock *, codeobj_func>> objects;
    double t;

    Network();
    void clear();
    void add(BaseClock *clock, codeobj_func func);
    void run(double duration, void (*report)(double, double, double, double), double report_period);
};
{% endmacro %}
