// The compiled side of spiking/simulation/program.py: serves requests until its standard input closes.
// A request and its reply are files. A byte on standard input announces one, and a line on standard output the other.
#pragma once
#include "objects.h"
#include "brianlib/spiking_files.h"
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>
#include <unistd.h>

namespace spiking {

static FILE *request, *reply;
static int request_descriptor, reply_descriptor;
static std::string reply_name;
static double start, duration;  // of this request, in the network's time
static double elapsed;          // in all earlier requests
static double half_step;

static void require(bool condition, const char *problem, const char *name = "")
{
    if (condition) return;
    fprintf(stderr, "%s%s\n", problem, name);
    exit(1);
}

static void read_bytes(void *data, size_t bytes)
{
    require(fread(data, 1, bytes, request) == bytes, "Error reading 'request': it is cut short");
}

static void write_bytes(const void *data, size_t bytes)
{
    if (fwrite(data, 1, bytes, reply) != bytes) exit_on_write_error(reply_name);
}

static int64_t read_integer()
{
    int64_t value;
    read_bytes(&value, sizeof value);
    return value;
}

static double read_double()
{
    double value;
    read_bytes(&value, sizeof value);
    return value;
}

template <class T> static std::vector<T> read_vector()
{
    std::vector<T> values(read_integer());
    read_bytes(values.data(), values.size() * sizeof(T));
    return values;
}

static void write_pair(int64_t first, int64_t second)
{
    const int64_t pair[] = {first, second};
    write_bytes(pair, sizeof pair);
}

struct Array {
    const char *name;
    virtual void load(int64_t new_size, int64_t count) { require(false, "A recording is no input: ", name); }
    virtual void save() = 0;
    virtual void clear() = 0;
    virtual double *get_doubles(int64_t required_size) { return nullptr; }
    virtual int64_t first_non_finite() { return -1; }
    virtual bool is_dynamic() { return false; }
};

template <class T> struct Flat : Array {
    T *fixed = nullptr;
    std::vector<T> *dynamic = nullptr;
    int64_t fixed_size = 0;
    bool is_state;

    T *data() { return dynamic ? dynamic->data() : fixed; }
    int64_t size() { return dynamic ? dynamic->size() : fixed_size; }
    bool is_dynamic() { return dynamic; }

    SPIKING_ONCE void load(int64_t new_size, int64_t count)
    {
        if (new_size >= 0) dynamic->resize(new_size);
        wiring_version += !strcmp(strrchr(name, '.'), ".i");
        require(count == size() || count == 1, "Error reading 'request': wrong number of values for ", name);
        if (count == size()) return read_bytes(data(), count * sizeof(T));
        T value;
        read_bytes(&value, sizeof value);
        std::fill_n(data(), size(), value);
    }
    SPIKING_ONCE void save()
    {
        write_pair(size(), 1);
        write_bytes(data(), size() * sizeof(T));
    }
    SPIKING_ONCE void clear()
    {
        if (dynamic) dynamic->clear();
        else std::fill_n(fixed, fixed_size, T(0));
    }
    SPIKING_ONCE double *get_doubles(int64_t required_size)
    {
        return std::is_same<T, double>::value && required_size <= size() ? (double *)data() : nullptr;
    }
    SPIKING_ONCE int64_t first_non_finite()
    {
        const T *values = data();
        for (int64_t k = 0, n = is_state && std::is_floating_point<T>::value ? size() : 0; k < n; k++)
            if (!std::isfinite(double(values[k]))) return k;
        return -1;
    }
};

template <class T> struct Recording : Array {
    DynamicArray2D<T> *samples;
    SPIKING_ONCE void clear() { samples->resize(size_t(0), samples->m); }
    SPIKING_ONCE void save()
    {
        write_pair(samples->n, samples->m);
        for (int row = 0; row < int(samples->n) && samples->m; row++)
            write_bytes(&(*samples)(row, 0), samples->m * sizeof(T));
    }
};

static std::vector<Array *> arrays, monitor_arrays;

template <class A> A *add(const char *name)
{
    A *array = new A;
    array->name = name;
    arrays.push_back(array);
    return array;
}

template <class T> SPIKING_ONCE void declare(const char *name, T *values, int64_t size, bool is_state)
{
    auto array = add<Flat<T>>(name);
    array->fixed = values, array->fixed_size = size, array->is_state = is_state;
}

template <class T> SPIKING_ONCE void declare(const char *name, std::vector<T> &values, bool is_state)
{
    auto array = add<Flat<T>>(name);
    array->dynamic = &values, array->is_state = is_state;
}

template <class T> SPIKING_ONCE void declare(const char *name, DynamicArray2D<T> &samples, bool)
{
    add<Recording<T>>(name)->samples = &samples;
}

// Some elements of an array of doubles.
struct Elements {
    double *values;
    std::vector<int32_t> indices;
    bool is_synaptic;

    SPIKING_ONCE Elements()
    {
        Array *array = arrays[read_integer()];
        indices = read_vector<int32_t>();
        is_synaptic = array->is_dynamic();
        values = array->get_doubles(*std::max_element(indices.begin(), indices.end()) + 1);
        require(values, "Error reading 'request': the indices or the type do not fit ", array->name);
    }
};

// Sets its elements at each of its times, which count from the start of the first request.
struct Assignment {
    Elements target;
    std::vector<double> times = read_vector<double>(), values = read_vector<double>();
    size_t next = 0;

    double apply(double now)
    {
        const size_t width = values.size() / times.size();
        for (; next < times.size() && times[next] <= now; next++, input_version += target.is_synaptic)
            for (size_t k = 0; k < target.indices.size(); k++)
                target.values[target.indices[k]] = values[next * width + (width > 1 ? k : 0)];
        return next < times.size() ? times[next] : INFINITY;
    }
};

// Adds element k to row rows[k] of a sample. It samples at multiples of the interval, or averages between them.
struct Probe {
    Elements source;
    std::vector<int32_t> rows = read_vector<int32_t>();
    double interval = read_double();
    bool is_average = read_integer();
    std::vector<double> sum = std::vector<double>(*std::max_element(rows.begin(), rows.end()) + 1), samples;
    int64_t sample_count = 0, term_count = 0;

    double get_due_time() const { return (sample_count + is_average) * interval; }

    void accumulate()
    {
        for (size_t k = 0; k < rows.size(); k++) sum[rows[k]] += source.values[source.indices[k]];
        term_count++;
    }

    void sample(double now)
    {
        for (; get_due_time() <= now; sample_count++, term_count = 0) {
            if (!term_count) accumulate();
            for (double &value : sum) samples.push_back(value / term_count), value = 0;
        }
    }
};

static std::vector<Assignment> assignments;
static std::vector<Probe> probes;

// Each time belongs to the nearest step.
static void assign_and_sample(double t)
{
    const double offset = elapsed - start + half_step, now = t + offset;
    double due_time = INFINITY;
    for (Assignment &assignment : assignments) due_time = std::min(due_time, assignment.apply(now));
    for (Probe &probe : probes) {
        probe.sample(now);
        if (probe.is_average) probe.accumulate();
        due_time = std::min(due_time, probe.is_average ? now : probe.get_due_time());
    }
    step_hook_time = due_time - offset;
}

// Returns whether the request runs the network. Otherwise it only reads arrays.
SPIKING_ONCE static bool read_header()
{
    request = fdopen(dup(request_descriptor), "rb");
    if (!read_integer()) return false;
    start = read_double(), duration = read_double(), elapsed = read_double(), half_step = read_double() / 2;
    const int64_t seed = read_integer();
    if (seed >= 0) brian::_random_generators[0].seed(seed);
    return true;
}

SPIKING_ONCE static void begin(const std::vector<std::string> &arguments)
{
    require(arguments.size() == 3, "This program is run by spiking.simulation.program.");
    request_descriptor = atoi(arguments[0].c_str());
    reply_descriptor = atoi(arguments[1].c_str());
    reply_name = arguments[2];
    step_hook = assign_and_sample;
    ignore_file_size_signal();
    if (getchar() == EOF) exit(0);
    read_header();
}

SPIKING_ONCE static void load_request(Network &network)
{
    network.t = start;
    for (int64_t count = read_integer(); count; count--) {
        Array *array = arrays[read_integer()];
        const int64_t new_size = read_integer();
        array->load(new_size, read_integer());
    }
    assignments.clear();
    for (int64_t count = read_integer(); count; count--) assignments.emplace_back();
    for (int64_t count = read_integer(); count; count--) probes.emplace_back();
    step_hook_time = -INFINITY;
}

SPIKING_ONCE static void write_outputs()
{
    for (int64_t count = read_integer(); count; count--) arrays[read_integer()]->save();
    fclose(request);
    if (fclose(reply)) exit_on_write_error(reply_name);
    printf("%sreply\n", getenv("SPIKING_PROGRESS"));
    fflush(stdout);
}

// Replies to a run, and to any reads after it. Returns whether another run follows.
SPIKING_ONCE static bool reply_and_wait()
{
    require(Network::_last_run_completed_fraction == 1.0, "The run stopped early.");
    reply = fdopen(dup(reply_descriptor), "wb");
    write_bytes(&last_run_cpu_seconds, sizeof(double));
    int64_t bad_array = -1, bad_element = -1;
    for (size_t k = 0; k < arrays.size() && bad_array < 0; k++)
        if ((bad_element = arrays[k]->first_non_finite()) >= 0) bad_array = k;
    write_pair(bad_array, bad_element);
    for (Assignment &assignment : assignments) assignment.apply(INFINITY);
    for (Probe &probe : probes) {
        // An average that ends now is complete. A sample that is due now belongs to the next request.
        probe.sample(elapsed + duration + (probe.is_average ? 1e-9 : -1e-9));
        write_pair(probe.samples.size() / probe.sum.size(), probe.sum.size());
        write_bytes(probe.samples.data(), probe.samples.size() * sizeof(double));
        probe.samples.clear();
    }
    for (write_outputs(); getchar() != EOF; write_outputs()) {
        if (read_header()) {
            for (Array *array : monitor_arrays) array->clear();
            return true;
        }
        reply = fdopen(dup(reply_descriptor), "wb");
    }
    return false;
}

}
