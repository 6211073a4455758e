// Seeds, durations and constants, read when the program starts so that changing them needs no recompilation.
#pragma once
#include <cstdio>
#include <cstdlib>

namespace spiking {

struct Number {
    double real;
    long long integer;
};

inline const Number *read_numbers()
{
    FILE *file = fopen("static_arrays/_spiking_numbers", "r");
    int count = 0;
    bool is_valid = file && fscanf(file, "%d", &count) == 1;
    Number *numbers = new Number[count];
    for (int k = 0; is_valid && k < count; k++) {
        char text[64];
        is_valid = fscanf(file, "%63s", text) == 1 && fgetc(file) == '\n';
        numbers[k] = {strtod(text, nullptr), strtoll(text, nullptr, 10)};
    }
    if (!is_valid) {
        fputs("Error reading 'static_arrays/_spiking_numbers'\n", stderr);
        exit(1);
    }
    fclose(file);
    return numbers;
}

inline const Number *const numbers = read_numbers();

}
