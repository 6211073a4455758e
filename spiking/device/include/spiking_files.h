// Checked array I/O.
#pragma once
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <unistd.h>

#define SPIKING_ONCE __attribute__((noinline, cold))

namespace brian {
extern std::string results_dir;
}

namespace spiking {

// A write past the file size limit then fails with EFBIG, and does not kill the process.
static void ignore_file_size_signal() { std::signal(SIGXFSZ, SIG_IGN); }

SPIKING_ONCE static void exit_on_write_error(const std::string &path)
{
    fprintf(stderr, "Error writing '%s': %s\n", path.c_str(), strerror(errno));
    exit(1);
}

SPIKING_ONCE static void save_array(const char *name, const void *data, size_t bytes)
{
    const std::string path = brian::results_dir + name;
    ignore_file_size_signal();
    unlink(path.c_str());  // some file systems wait for the disk when a file is overwritten
    FILE *file = fopen(path.c_str(), "wb");
    if (!file || (bytes && fwrite(data, 1, bytes, file) != bytes) || fclose(file)) exit_on_write_error(path);
}

SPIKING_ONCE static void save_text(const char *name, const std::string &text) { save_array(name, text.data(), text.size()); }

SPIKING_ONCE static void load_array(const char *path, void *data, size_t bytes)
{
    FILE *file = fopen(path, "rb");
    if (file && fread(data, 1, bytes, file) == bytes && fgetc(file) == EOF && !fclose(file)) return;
    fprintf(stderr, "Error reading '%s': it is missing, or its size is not %zu bytes\n", path, bytes);
    exit(1);
}

// `text` is either one value for all elements, or the path of a file of values.
template <class T> SPIKING_ONCE void set_array(const char *text, T *values, size_t size)
{
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false")) text = strcasecmp(text, "true") ? "0" : "1";
    if (text[0] != '-' && (text[0] < '0' || text[0] > '9')) return load_array(text, values, size * sizeof(T));
    const T value = T(0.5) ? T(atof(text)) : T(atoll(text));
    for (size_t k = 0; k < size; k++) values[k] = value;
}

}
