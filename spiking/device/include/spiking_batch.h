// Gathers the events of a pathway into batches, so that costly statements run as vector instructions.
#pragma once
#include "spiking_math.h"
#include "spiking_pathway.h"

namespace spiking {

// A synaptic variable. During a run it may be a field of packed records, so that an event touches one cache line.
struct Field {
    std::vector<double> &array;
    double *packed = nullptr;
    int stride = 1;

    Field(std::vector<double> &array) : array(array) {}
};

__attribute__((noinline, cold)) inline void pack_fields(std::initializer_list<Field *> fields)
{
    const size_t count = (*fields.begin())->array.size();
    int stride = 1;
    while (stride < int(fields.size())) stride *= 2;
    if (count < 1 << 15 || count * stride >= 1u << 31) return;  // few synapses stay in the cache anyway
    double *records = new double[count * stride];
    for (Field *field : fields) {
        field->packed = records++, field->stride = stride;
        for (size_t k = 0; k < count; k++) field->packed[k * stride] = field->array[k];
    }
}

__attribute__((noinline, cold)) inline void unpack_fields(std::initializer_list<Field *> fields)
{
    double *const records = (*fields.begin())->packed;
    for (Field *field : fields) {
        for (size_t k = 0; records && k < field->array.size(); k++) field->array[k] = field->packed[k * field->stride];
        field->packed = nullptr, field->stride = 1;
    }
    delete[] records;
}

// Up to block_size events of different synapses.
struct Batch {
    int size = 0;
    bool is_contiguous;  // whether the synapses are consecutive
    Bundle next;         // the synapses that follow a contiguous batch
    int32_t synapses[block_size], sources[block_size], targets[block_size];

    template <class T> void gather(const T *values, const int32_t *indices, T *__restrict buffer) const
    {
        for (int k = 0; k < size; k++) buffer[k] = values[indices[k]];
    }
};

// The values of some synaptic variables for a batch: in place if possible, or else copies.
template <int field_count> class BatchValues {
    double *arrays[field_count];
    size_t strides[field_count];
    bool is_packed = false;
    alignas(64) double buffers[field_count][block_size];

public:
    double *values[field_count];

    BatchValues(std::initializer_list<Field *> fields)
    {
        for (int f = 0; f < field_count; f++) {
            Field &field = *fields.begin()[f];
            arrays[f] = field.packed ? field.packed : field.array.data(), strides[f] = field.stride;
            is_packed |= field.stride > 1;
        }
    }

    __attribute__((noinline)) void load(const Batch &batch)
    {
        const bool is_in_place = batch.is_contiguous && !is_packed;
        for (int f = 0; f < field_count; f++) {
            values[f] = is_in_place ? arrays[f] + batch.synapses[0] : buffers[f];
            for (int k = batch.next.begin; is_in_place && k < batch.next.end; k += 8) __builtin_prefetch(arrays[f] + k, 0, 2);
        }
        if (is_in_place) return;
        for (int k = 0; k < batch.size; k++) __builtin_prefetch(arrays[0] + batch.synapses[k] * strides[0], 0, 2);
        for (int k = 0; k < batch.size; k++)
            for (int f = 0; f < field_count; f++) buffers[f][k] = arrays[f][batch.synapses[k] * strides[f]];
    }

    // Bit f of `written_fields` selects field f.
    template <uint64_t written_fields> __attribute__((noinline)) void store(const Batch &batch) const
    {
        for (int k = 0; values[0] == buffers[0] && k < batch.size; k++)
            for (int f = 0; f < field_count; f++)
                if (written_fields >> f & 1) arrays[f][batch.synapses[k] * strides[f]] = buffers[f][k];
    }
};

// Divides a pathway's due events into batches, in their order.
template <class Index> class BatchIterator {
    const Pathway<Index> &pathway;
    const std::vector<int32_t> &due;
    size_t next_index = 0, prefetched_count = 0;
    Bundle remainder = {};

public:
    BatchIterator(const Pathway<Index> &pathway) : pathway(pathway), due(pathway.get_due_bundles())
    {
        for (const int32_t index : due) __builtin_prefetch(&pathway.bundles[index], 0, 2);
    }

    // Returns false if no event is left.
    __attribute__((noinline)) bool fill_batch(Batch &batch)
    {
        const int32_t *const order = pathway.order.empty() ? nullptr : pathway.order.data();
        for (batch.size = 0, batch.is_contiguous = false; batch.size < block_size && !batch.is_contiguous;) {
            if (remainder.begin == remainder.end) {
                // A bundle that was in flight may repeat the synapses of another.
                if (next_index == due.size() || (batch.size && due[next_index - 1] >= pathway.regular_bundle_count)) break;
                remainder = pathway.bundles[due[next_index++]];
                batch.next = next_index < due.size() ? pathway.bundles[due[next_index]] : Bundle{};
                batch.next.end = std::min(batch.next.end, batch.next.begin + block_size);
                for (; prefetched_count < std::min(next_index + 6, due.size()); prefetched_count++) {
                    const Bundle &bundle = pathway.bundles[due[prefetched_count]];
                    for (int k = bundle.begin; k < std::min(bundle.end, bundle.begin + block_size); k += 16) {
                        __builtin_prefetch(&pathway.targets[k], 0, 2);
                        if (order) __builtin_prefetch(order + k, 0, 2);
                    }
                }
            }
            const int first = remainder.begin, offset = batch.size, source = remainder.source;
            const int size = std::min(remainder.end - first, block_size - offset);
            const Index *const targets = pathway.targets.data() + first;
            SPIKING_INDEPENDENT
            for (int k = 0; k < size; k++) {
                batch.synapses[offset + k] = order ? order[first + k] : first + k;
                batch.sources[offset + k] = source, batch.targets[offset + k] = targets[k];
            }
            batch.is_contiguous = !offset && !order && size >= 16;
            batch.size += size, remainder.begin += size;
        }
        return batch.size;
    }
};

}
