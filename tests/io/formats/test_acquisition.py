"""Each file is written to its vendor's specification, and must read back with its gains, clock and events."""

import json
import struct
import subprocess
import sys

import numpy as np
import pytest

from spiking.errors import InputError
from spiking.io.recording import read_recording

RAW = np.random.default_rng(0).integers(-2000, 2000, (4096, 4)).astype("<i2")
"""Samples as (time, channels)."""
SPIKEGLX_GAIN = 1e6 * 0.6 / 512 / 250


def read_dataset(path, **options):
    (dataset,) = read_recording(path, **options)
    return dataset


def assert_field(field, raw, gain, start, rate, unit):
    assert (field.start, 1 / field.step, field.unit) == (
        pytest.approx(start, abs=1e-6),
        pytest.approx(rate),
        unit,
    )
    np.testing.assert_allclose(field.values, gain * raw.T, rtol=1e-6, atol=1e-9)


def assert_trains(spikes, expected):
    assert spikes.labels == tuple(expected)
    for cell, train in enumerate(expected.values()):
        np.testing.assert_allclose(spikes.times[spikes.cells == cell], train, rtol=0, atol=1e-6)


def assert_events(dataset, *expected):
    actual = [
        (label, round(start, 6), round(stop, 6)) for label, start, stop in dataset.events.iterate_events()
    ]
    assert actual == list(expected)


def insert_gap(raw, index, sample_count):
    return np.insert(raw.astype(float), [index] * sample_count, np.nan, axis=0)


def write_spikeglx(directory, band="lf", trigger=0, first_sample=1000, raw=RAW):
    path = directory / f"rat_g0_t{trigger}.imec0.{band}.bin"
    np.column_stack([raw, np.zeros(len(raw), "<i2")]).tofile(path)
    count = raw.shape[1]
    settings = {
        "fileName": f"D:/{path.name}",
        "typeThis": "imec",
        "nSavedChans": count + 1,
        "snsApLfSy": f"0,{count},1" if band == "lf" else f"{count},0,1",
        "imSampRate": 2500 if band == "lf" else 30000,
        "firstSample": first_sample,
        "imAiRangeMax": 0.6,
        "imDatPrb_pn": "PRB_1_4_0480_1",
        "~imroTbl": f"(0,{count})" + "".join(f"({k} 0 0 500 250 1)" for k in range(count)),
        "~snsChanMap": "(0)" + "".join(f"({band.upper()}{k};{k}:{k})" for k in range(count)) + "(SY0;0:0)",
    }
    path.with_suffix(".meta").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    return path


def test_spikeglx_stream_is_selected_by_file_or_variable(tmp_path):
    file = write_spikeglx(tmp_path)
    assert_field(read_dataset(tmp_path).field, RAW, SPIKEGLX_GAIN, 0, 2500, "uV")
    write_spikeglx(tmp_path, "ap")
    with pytest.raises(InputError, match=r"2 streams: 'imec0.ap' .* 30000 Hz.* 'imec0.lf' .*--variable"):
        read_recording(tmp_path)
    assert_field(read_dataset(tmp_path, variables=["imec0.ap"]).field, RAW, SPIKEGLX_GAIN / 2, 0, 30000, "uV")
    assert_field(read_dataset(tmp_path, variables=["LF2"]).field, RAW[:, [2]], SPIKEGLX_GAIN, 0, 2500, "uV")
    dataset = read_dataset(file, window=(0.2, 1), channels=[3, 1])
    assert_field(dataset.field, RAW[500:2500, [3, 1]], SPIKEGLX_GAIN, 0.2, 2500, "uV")
    assert "Not read: imec0.ap" in "".join(dataset.notes)


def test_spikeglx_triggers_keep_their_pause(tmp_path):
    write_spikeglx(tmp_path, raw=RAW[:1000])
    second_file = write_spikeglx(tmp_path, trigger=1, first_sample=3500, raw=RAW[1000:])
    expected = insert_gap(RAW, 1000, 1500)
    assert_field(read_dataset(tmp_path).field, expected, SPIKEGLX_GAIN, 0, 2500, "uV")
    assert_field(
        read_dataset(tmp_path, window=(0.6, 2)).field, expected[1500:5000], SPIKEGLX_GAIN, 0.6, 2500, "uV"
    )
    assert_field(read_dataset(second_file).field, RAW[1000:], SPIKEGLX_GAIN, 0, 2500, "uV")
    with pytest.raises(InputError, match="no observed time"):
        read_recording(tmp_path, window=(0.5, 0.9))


def test_spikeglx_digital_lines_become_events(tmp_path):
    write_spikeglx(tmp_path)
    words = np.zeros((1600, 2), "<i2")
    words[:50, 1], words[200:300, 1], words[250:260, 1] = 1, 1, 5
    words.tofile(tmp_path / "rat_g0_t0.nidq.bin")
    (tmp_path / "rat_g0_t0.nidq.meta").write_text(
        "fileName=D:/rat_g0_t0.nidq.bin\ntypeThis=nidq\nnSavedChans=2\nniSampRate=1000\nfirstSample=400\n"
        "snsMnMaXaDw=0,0,1,1\nniMNGain=200\nniMAGain=1\nniAiRangeMax=5\nniXDChans1=0:2\n"
        "~snsChanMap=(0,0,32,1,1)(XA0;0:0)(XD0;1:1)\n"
    )
    assert_events(read_dataset(tmp_path), ("XD0.0", 0.2, 0.3), ("XD0.2", 0.25, 0.26))
    assert_events(read_dataset(tmp_path, window=(0.25, 1)), ("XD0.2", 0.25, 0.26))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variables": ["imec0.fl"]}, "Did you mean 'imec0.lf'"),
        ({"variables": ["imec0.lf", "SY0"]}, "not in one stream"),
        ({"channels": [4]}, "no channel 4. Give --channels from 0 to 3"),
        ({"window": (1, 5)}, "outside the recording, 0 to 1.6384 s"),
        ({"sampling_rate": 1000}, "sampling rate of 2500 Hz"),
        ({"time_unit": "ms"}, "--time-unit ms does not apply to SpikeGLX"),
        ({"axes": ["channel", "time"]}, "--axes does not apply to SpikeGLX"),
        ({"columns": {"time": "t"}}, "--column does not apply to SpikeGLX"),
    ],
)
def test_inapplicable_option_is_rejected(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_recording(write_spikeglx(tmp_path), **options)


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and /proc")
def test_hour_of_neuropixels_is_read_lazily(tmp_path):
    file = write_spikeglx(tmp_path, "ap", raw=np.ones((1, 384), "<i2"))
    with file.open("r+b") as binary:
        binary.truncate(3600 * 30_000 * 385 * 2)
        binary.seek(1800 * 30_000 * 385 * 2)
        binary.write(np.arange(385, dtype="<i2").tobytes())
    with pytest.raises(InputError, match=r"41,472,000,000 values.* --window and --channels"):
        read_recording(file)
    script = f"""
import re, time
import neo.rawio
from spiking.io.recording import read_recording
import_seconds = time.process_time()
values = read_recording({str(file)!r}, window=(1800, 1802), channels=range(8))[0].field.values
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(*values.shape, values[7, 0], peak_kb, time.process_time() - import_seconds)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    *actual, peak_kb, cpu_seconds = map(float, output.split())
    assert actual == pytest.approx([8, 60_000, 7 * SPIKEGLX_GAIN / 2])
    assert peak_kb < 500_000 and cpu_seconds < 0.5  # imports take another second


def write_open_ephys_binary(directory, first_sample, raw, version):
    signals, events = directory / "continuous" / "Board-100.0", directory / "events" / "Board-100.0" / "TTL"
    signals.mkdir(parents=True), events.mkdir(parents=True)
    raw.tofile(signals / "continuous.dat")
    for target, samples in ((signals, np.arange(len(raw))), (events, np.array([100, 150]))):
        np.save(target / ("sample_numbers" if version > 0.5 else "timestamps"), first_sample + samples)
        if version > 0.5:
            np.save(target / "timestamps", (first_sample + samples) / 1000)
    np.save(events / ("states" if version > 0.5 else "channel_states"), np.array([2, -2], "<i2"))
    if version <= 0.5:
        np.save(events / "channels", np.array([2, 2], "<u2"))
    channels = [
        {"channel_name": name, "bit_volts": 0.195, "units": ""} for name in ("CH1", "CH2", "CH3", "ADC1")
    ]
    structure = {
        "continuous": [{"folder_name": "Board-100.0/", "sample_rate": 1000, "channels": channels}],
        "events": [{"folder_name": "Board-100.0/TTL/", "sample_rate": 1000, "channel_name": "TTL Input"}],
    }
    (directory / "structure.oebin").write_text(json.dumps(structure))
    return signals / "continuous.dat"


@pytest.mark.parametrize("version", [0.5, 0.6])
def test_open_ephys_binary_recordings_share_a_clock(tmp_path, version):
    node = tmp_path / "Record Node 101"
    file = write_open_ephys_binary(node / "experiment1" / "recording1", 2000, RAW[:1000], version)
    write_open_ephys_binary(node / "experiment1" / "recording2", 3500, RAW[1000:], version)
    dataset = read_dataset(tmp_path)
    assert_field(dataset.field, insert_gap(RAW[:, :3], 1000, 500), 0.195, 2, 1000, "uV")
    assert_events(dataset, ("TTL 2", 2.1, 2.15), ("TTL 2", 3.6, 3.65))
    assert_field(read_dataset(file).field, RAW[:1000, :3], 0.195, 2, 1000, "uV")
    write_open_ephys_binary(node / "experiment2" / "recording1", 0, RAW, version)
    with pytest.raises(InputError, match="2 experiments with separate clocks"):
        read_recording(tmp_path)


def test_open_ephys_legacy_pause_is_unobserved(tmp_path):
    header = (
        b"header.format = 'Open Ephys Data Format';\nheader.version = 0.4;\n"
        b"header.date_created = '1-Jan-2020';\n"
        b"header.sampleRate = 1024;\nheader.bitVolts = 0.195;\n"
    ).ljust(1024)
    for channel in range(2):
        records = [
            struct.pack("<qHH", 1024 * second, 1024, 0) + samples.astype(">i2").tobytes() + bytes(10)
            for second, samples in zip((1, 2, 3, 6), RAW[:, channel].reshape(4, -1), strict=True)
        ]
        (tmp_path / f"100_CH{channel + 1}.continuous").write_bytes(header + b"".join(records))
    edges = [struct.pack("<qhBBBBH", time, 0, 3, 100, state, 0, 0) for time, state in ((1536, 1), (2048, 0))]
    (tmp_path / "all_channels.events").write_bytes(header + b"".join(edges))
    spikes = [
        struct.pack(
            "<BqqHHHHHH3x2fH40HfHH", 4, time, 0, 100, 1, 40, unit, 0, 0, 0, 0, 1024, *[0] * 40, 1, 0, 0
        )
        for time, unit in ((1536, 1), (2048, 0), (6656, 1))
    ]
    (tmp_path / "SE0.spikes").write_bytes(header + b"".join(spikes))
    dataset, expected = read_dataset(tmp_path), insert_gap(RAW[:, :2], 3072, 2048)
    assert_field(dataset.field, expected, 0.195, 1, 1024, "uV")
    assert_trains(dataset.spikes, {"SE0#1": [1.5, 6.5]})
    assert dataset.spikes.intervals.tolist() == [[1, 4], [6, 7]]
    assert_events(dataset, ("TTL 1", 1.5, 1.5))
    field = read_dataset(tmp_path / "100_CH2.continuous", window=(1.5, 6.5)).field
    assert_field(field, expected[512:-512, [1]], 0.195, 1.5, 1024, "uV")


def write_neuralynx(path, file_type, channel, rate, records):
    header = (
        f"######## Neuralynx Data File Header\r\n-FileType {file_type}\r\n-FileVersion 3.4\r\n"
        '-ApplicationName Cheetah "6.3.2"\r\n-TimeCreated 2020/01/01 10:00:00\r\n'
        f"-AcquisitionSystem AcqSystem1 DigitalLynxSX\r\n-AcqEntName {path.stem}\r\n-ADChannel {channel}\r\n"
        f"-SamplingFrequency {rate}\r\n-ADBitVolts 0.0000005\r\n-InputRange 1000\r\n-InputInverted True\r\n"
    )
    if file_type == "Event":
        header = header.partition("-ADChannel")[0]
    path.write_bytes(header.encode().ljust(2**14, b"\0") + b"".join(records))


def test_neuralynx_keeps_its_clock_and_gaps(tmp_path):
    origin = 1_700_000_000
    starts_us = [10**6 * origin + 256_000 * k + 10**6 * (k > 3) for k in range(8)]
    for channel in range(2):
        records = [
            struct.pack("<QIII", start, channel, 2000, 512) + samples.tobytes()
            for start, samples in zip(starts_us, RAW[:, channel].reshape(8, -1), strict=True)
        ]
        write_neuralynx(tmp_path / f"CSC{channel + 1}.ncs", "NCS", channel, 2000, records)
    spikes = [
        struct.pack("<QII96x", round(1e6 * (origin + time)), 0, unit)
        for time, unit in ((0.5, 1), (0.75, 0), (2.5, 1))
    ]
    write_neuralynx(tmp_path / "SE1.nse", "Spike", 5, 32000, spikes)
    event = struct.pack("<3hQ5h32x128s", 0, 0, 2, 10**6 * origin + 250_000, 11, 1, 0, 0, 0, b"tone")
    write_neuralynx(tmp_path / "Events.nev", "Event", 0, 32000, [event])
    dataset = read_dataset(tmp_path)
    assert_field(dataset.field, insert_gap(RAW[:, :2], 2048, 2000), -0.5, origin, 2000, "uV")
    assert_trains(dataset.spikes, {"chSE1#5#1": [origin + 0.5, origin + 2.5]})
    np.testing.assert_allclose(dataset.spikes.intervals - origin, [[0, 1.024], [2.024, 3.048]], atol=1e-5)
    assert_events(dataset, ("tone", origin + 0.25, origin + 0.25))
    assert_trains(read_dataset(tmp_path, variables=["unsorted"]).spikes, {"chSE1#5#0": [origin + 0.75]})
    field = read_dataset(tmp_path / "CSC2.ncs", window=(origin + 0.1, origin + 0.3)).field
    assert_field(field, RAW[200:600, [1]], -0.5, origin + 0.1, 2000, "uV")


def test_plexon_blocks_follow_their_timestamps(tmp_path):
    def pack_block(kind, time, channel, unit=0, samples=RAW[:0, 0]):
        fields = kind, 0, round(40_000 * time), channel, unit, min(len(samples), 1), len(samples)
        return struct.pack("<HHIHHHH", *fields) + samples.tobytes()

    settings = 40_000, 1, 1, 1, 32, 8, 2020, 1, 1, 0, 0, 0, 0, 40_000, 0, 1, 1, 12, 12, 3000, 5000, 1000
    parts = [
        struct.pack("<4si128x14id4B3H", b"PLEX", 106, *settings).ljust(7504, b"\0"),
        struct.pack("<32s32x5i", b"sig001", 1, 0, 1, 0, 2).ljust(1020, b"\0"),
        struct.pack("<32si", b"Event003", 3).ljust(296, b"\0"),
        struct.pack("<32s5i", b"FP01", 0, 1000, 2, 1, 1000).ljust(296, b"\0"),
        pack_block(5, 0.25, 0, samples=RAW[:300, 0]),
        pack_block(1, 0.3, 1, 1),
        pack_block(1, 0.4, 1, 0),
        pack_block(4, 0.5, 3),
        pack_block(5, 0.55, 0, samples=RAW[300:1000, 0]),
        pack_block(5, 2.25, 0, samples=RAW[1000:1500, 0]),
        pack_block(1, 2.5, 1, 1),
    ]
    (file := tmp_path / "a.plx").write_bytes(b"".join(parts))
    dataset, gain = read_dataset(file), 5000 / (2048 * 2 * 1000)
    assert_field(dataset.field, insert_gap(RAW[:1500, :1], 1000, 1000), gain, 0.25, 1000, "mV")
    assert_trains(dataset.spikes, {"ch1#1": [0.3, 2.5]})
    assert dataset.spikes.intervals.tolist() == [[0, 1.25], [2.25, 2.75]]
    assert_events(dataset, ("Event003", 0.5, 0.5))
    assert_field(read_dataset(file, window=(0.5, 0.6)).field, RAW[250:350, :1], gain, 0.5, 1000, "mV")


def test_neuroexplorer_waveforms_do_not_repeat_spikes(tmp_path):
    ticks = np.array([500, 1500], "<i4").tobytes()
    variables = [
        (0, b"unit_a", 0, ticks),
        (3, b"unit_a_wf", 1, ticks + bytes(4)),
        (5, b"lfp", 200, np.array([100, 1000, 0, 50], "<i4").tobytes() + RAW[:200, 0].tobytes()),
    ]
    header, data = struct.pack("<4si256xd3i", b"NEX1", 104, 1000, 0, 2000, 3).ljust(544, b"\0"), b""
    for kind, name, point_count, content in variables:
        fields = kind, 100, name, 544 + 3 * 208 + len(data), 2, 1000, 0.5, point_count
        header += struct.pack("<2i64s2i32x2di", *fields).ljust(208, b"\0")
        data += content
    (file := tmp_path / "a.nex").write_bytes(header + data)
    dataset = read_dataset(file)
    assert_field(dataset.field, insert_gap(RAW[:200, :1], 50, 850), 0.5, 0.1, 1000, "mV")
    assert_trains(dataset.spikes, {"unit_a": [0.5, 1.5]})
    assert dataset.spikes.intervals.tolist() == [[0, 2]]  # a spike in the stream's pause shows observation


def write_blackrock_signals(path, blocks):
    header = struct.pack(
        "<8s2BI272x2I8HI", b"NEURALCD", 2, 3, 314 + 66 * 4, 30, 30_000, 2020, 1, 3, 1, 0, 0, 0, 0, 4
    )
    for k in range(4):
        header += struct.pack(
            "<2sH16s2x4h16s20x", b"CC", k + 1, b"chan%d" % k, -32764, 32764, -8191, 8191, b"uV"
        )
    data = [struct.pack("<BII", 1, 30_000 * start, len(raw)) + raw.tobytes() for start, raw in blocks]
    path.write_bytes(header + b"".join(data))


def test_blackrock_spikes_and_field_are_read_together(tmp_path):
    write_blackrock_signals(tmp_path / "a.ns2", [(0, RAW)])
    header = struct.pack(
        "<8s2BH4I8H288xI", b"NEURALEV", 2, 3, 1, 336 + 32, 104, 30_000, 30_000, 2020, 1, 3, 1, 0, 0, 0, 0, 1
    )
    header += struct.pack("<8sH2xH6xBBH8x", b"NEUEVWAV", 1, 250, 1, 2, 48)
    packets = [(0.5, 1, 1, 0), (0.75, 0, 1, 7), (1, 1, 255, 0), (1.25, 1, 0, 0), (2, 1, 1, 0)]
    data = [struct.pack("<IHBxH94x", int(30_000 * time), *fields) for time, *fields in packets]
    (tmp_path / "a.nev").write_bytes(header + b"".join(data))
    for path in (tmp_path, tmp_path / "a.ns2"):
        dataset = read_dataset(path)
        assert_field(dataset.field, RAW, 0.25, 0, 1000, "uV")
        assert_trains(dataset.spikes, {"ch1#1": [0.5, 2]})
        assert_events(dataset, ("digital_input_port 7", 0.75, 0.75))
    assert "Excluded 1 unsorted, 1 noise" in "".join(dataset.notes)
    assert read_dataset(tmp_path / "a.nev").field is None
    (tmp_path / "a.ns2").unlink()  # Neo then ends the segment at the last spike
    assert_trains(read_dataset(tmp_path / "a.nev").spikes, {"ch1#1": [0.5, 2]})
    assert read_dataset(tmp_path / "a.nev", window=(0, 4)).spikes.rates().values.tolist() == [0.5]


def test_clock_reset_gives_trials_and_window_crops_each(tmp_path):
    write_blackrock_signals(file := tmp_path / "a.ns2", [(0, RAW[:1000]), (0, RAW[1000:1500])])
    dataset = read_dataset(file)
    assert_field(dataset.field, RAW[:1500], 0.25, 0, 1000, "uV")
    assert dataset.trials == 2 and dataset.field.trials == ((0, 1, 0), (1, 1.5, 1))
    field = read_dataset(file, window=(0.25, 0.75)).field
    assert_field(field, RAW[np.r_[250:750, 1250:1500]], 0.25, 0.25, 1000, "uV")
    np.testing.assert_allclose(field.trials, [(0.25, 0.75, 0), (0.75, 1, 0.5)])
    assert "Excluded 1 trial(s)" in "".join(read_dataset(file, window=(0.6, 0.9)).notes)


@pytest.mark.parametrize("is_single_file", [True, False])
def test_intan_amplifiers_are_the_field(tmp_path, is_single_file):
    def pack_text(*texts):
        return b"".join(struct.pack("<I", 2 * len(text)) + text.encode("utf-16-le") for text in texts)

    header = (
        struct.pack("<I2hf36x", 0xC6912702, 3, 0, 1000) + pack_text("", "", "") + bytes(4) + pack_text("n/a")
    )
    header += struct.pack("<h", 1) + pack_text("Port A", "A") + struct.pack("<3h", 1, 3, 2)
    for name, order, kind in (("A-000", 0, 0), ("A-001", 1, 0), ("DIN-02", 2, 4)):
        header += pack_text(name, name) + struct.pack("<4h20x", order, order, kind, 1)
    timestamps, digital = np.arange(256, dtype="<i4"), np.zeros(256, "<u2")
    digital[100:140] = 4
    if is_single_file:
        rows = [timestamps, *(RAW[:256, :2].T.astype(int) + 32768).astype("<u2"), digital]
        blocks = [row[first : first + 128].tobytes() for first in (0, 128) for row in rows]
        (path := tmp_path / "a.rhd").write_bytes(header + b"".join(blocks))
    else:
        (tmp_path / "info.rhd").write_bytes(header)
        for name, values in (("time", timestamps), ("amplifier", RAW[:256, :2]), ("digitalin", digital)):
            values.tofile(tmp_path / f"{name}.dat")
        path = tmp_path
    dataset = read_dataset(path)
    assert_field(dataset.field, RAW[:256, :2], 0.195, 0, 1000, "uV")
    assert_events(dataset, ("DIN-02.0", 0.1, 0.14))


def test_axona_cut_eeg_and_raw_files_are_read(tmp_path):
    header = "trial_date Monday, 6 Jan 2020\r\ntrial_time 10:00:00\r\nduration 4\r\n"
    gains = "".join(f"gain_ch_{k} {1000 if k < 4 else 2000}\r\n" for k in range(8))
    settings = (
        "rawRate 48000\r\npretrigSamps 10\r\nADC_fullscale_mv 1500\r\ncollectMask_1 0\r\ncollectMask_2 1\r\n"
    )
    (tmp_path / "a.set").write_text(header + settings + gains + "end 0\r\n")
    spikes = b"".join(struct.pack(">i50x", int(96_000 * time)) * 4 for time in (0.5, 1, 3))
    tetrode = (
        header + "num_chans 4\r\ntimebase 96000 hz\r\nsample_rate 48000 hz\r\nnum_spikes 3\r\ndata_start"
    )
    (tmp_path / "a.1").write_bytes(tetrode.encode() + spikes + b"\r\ndata_end")
    eeg = header + "sample_rate 250.0 hz\r\nbytes_per_sample 1\r\nnum_EEG_samples 1000\r\ndata_start"
    samples = (RAW[:1000, :1] // 20).astype("i1")
    (tmp_path / "a.eeg").write_bytes(eeg.encode() + samples.tobytes() + b"\r\ndata_end")
    dataset = read_dataset(tmp_path / "a.set")
    assert_field(dataset.field, samples, 1, 0, 250, "")
    assert_trains(dataset.spikes, {"t1c0": [0.5, 1, 3]})
    (tmp_path / "a_1.cut").write_text("n_clusters: 3\nExact_cut_for: a spikes: 3\n2 0\n2\n")
    dataset = read_dataset(tmp_path / "a.1")
    assert_trains(dataset.spikes, {"t1c2": [0.5, 3]})
    assert dataset.field is None and dataset.spikes.window == (0, 4)
    slots = np.zeros((30, 64), "<i2")
    slots[:, 36:40] = RAW[:30]  # the packet's slots of channels 5 to 8
    packets = [b"ADU1".ljust(32, b"\0") + rows.tobytes() + bytes(16) for rows in slots.reshape(10, 3, 64)]
    (tmp_path / "a.bin").write_bytes(b"".join(packets))
    assert_field(read_dataset(tmp_path / "a.bin").field, RAW[:30], 1500e3 / 2000 / 32768, 0, 48_000, "uV")


def test_neuroscope_lfp_has_its_own_rate(tmp_path):
    (tmp_path / "rat.xml").write_text(
        "<parameters><acquisitionSystem><nBits>16</nBits><nChannels>4</nChannels><samplingRate>20000"
        "</samplingRate><voltageRange>20</voltageRange><amplification>1000</amplification></acquisitionSystem>"
        "<fieldPotentials><lfpSamplingRate>1000</lfpSamplingRate></fieldPotentials>"
        "<anatomicalDescription><channelGroups/></anatomicalDescription></parameters>"
    )
    RAW.tofile(tmp_path / "rat.lfp")
    for name, text in {"res.1": "200 400 600", "clu.1": "2 2 0 2", "2.res": "1000", "2.clu": "1 2"}.items():
        (tmp_path / f"rat.{name}").write_text(text.replace(" ", "\n"))
    (tmp_path / "rat.stm.evt").write_text("1500.0\tlight on\n")
    dataset = read_dataset(tmp_path)
    assert_field(dataset.field, RAW, 20 / 2**16, 0, 1000, "mV")
    assert_trains(dataset.spikes, {"1.2": [0.01, 0.03], "2.2": [0.05]})
    assert dataset.spikes.window == (0, 4.096)
    assert_events(dataset, ("light on", 1.5, 1.5))
    dataset = read_dataset(tmp_path / "rat.2.res")
    assert dataset.field is None and dataset.spikes.labels == ("2.2",)
    RAW.tofile(tmp_path / "rat.dat")
    assert read_dataset(tmp_path / "rat.dat").field.step == 1 / 20_000
    with pytest.raises(InputError, match="2 streams"):
        read_recording(tmp_path / "rat.xml")


def test_brainvision_resolution_applies_to_floats(tmp_path):
    RAW[:, :2].astype("<f4").tofile(tmp_path / "a.eeg")
    (tmp_path / "a.vmrk").write_text("[Marker Infos]\nMk1=Stimulus,S  1,251,1,0\n")
    (tmp_path / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n"
        "[Common Infos]\nDataFile=a.eeg\nMarkerFile=a.vmrk\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\nSamplingInterval=2000\n"
        "[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\nCh1=Cz,,0.1,µV\nCh2=Pz,,0.1\n",
        encoding="utf-8",
    )
    dataset = read_dataset(tmp_path / "a.vhdr")
    assert_field(dataset.field, RAW[:, :2], 0.1, 0, 500, "uV")
    assert_events(dataset, ("S  1", 0.5, 0.5))


def test_axon_sweeps_are_trials(tmp_path):
    header = bytearray(6144)
    for offset, layout, *values in (
        (0, "4sfhi", b"ABF ", 1.83, 5, 2000),
        (16, "2i", 2, 20200101),
        (40, "i", 13),
        (92, "2i", 12, 2),
        (120, "hf", 1, 1000),
        (138, "i", 1000),
        (244, "f4xi", 10, 32768),
        (410, "16h", 0, *[-1] * 15),
        (602, "8s", b"mV"),
        (730, "f", 1),
        (922, "f", 0.01),
        (1050, "f", 1),
    ):
        struct.pack_into(f"<{layout}", header, offset, *values)
    sweeps = struct.pack("<4i", 0, 1000, 5000, 1000).ljust(512, b"\0")
    (file := tmp_path / "a.abf").write_bytes(header + sweeps + RAW[:2000, 0].tobytes())
    dataset = read_dataset(file)
    assert_field(dataset.field, RAW[:2000, :1], 10 / 32768 / 0.01, 0, 1000, "mV")
    assert dataset.trials == 2 and dataset.field.trials == ((0, 1, 0), (1, 2, 1))


def write_edf(path, record_starts, units):
    """Write EDF+ with records of 1 s, a channel at 100 Hz for each unit, and an annotation."""
    count, is_contiguous = len(units), record_starts == list(range(len(record_starts)))
    fields = [(0, 8), ("X X X X", 80), ("Startdate X X X X", 80), ("01.01.20", 8), ("10.00.00", 8)]
    fields += [(256 * (count + 2), 8), ("EDF+C" if is_contiguous else "EDF+D", 44), (len(record_starts), 8)]
    fields += [(1, 8), (count + 1, 4)]
    signals = [
        (f"E{k}", "", unit, -3276.8, 3276.7, -32768, 32767, "", 100, "") for k, unit in enumerate(units)
    ]
    signals.append(("EDF Annotations", "", "", -1, 1, -32768, 32767, "", 20, ""))
    for column, width in zip(zip(*signals, strict=True), (16, 80, 8, 8, 8, 8, 8, 80, 8, 32), strict=True):
        fields += [(value, width) for value in column]
    data = "".join(str(value).ljust(width) for value, width in fields).encode("latin-1")
    for k, start in enumerate(record_starts):
        annotations = f"+{start}\x14\x14\0" + "+0.5\x150.25\x14flash\x14\0" * (k == 0)
        data += RAW[100 * k : 100 * k + 100, :count].T.tobytes() + annotations.encode().ljust(40, b"\0")
    path.write_bytes(data)


@pytest.mark.parametrize("pause", [0, 3])
def test_edf_records_follow_their_start_times(tmp_path, pause):
    write_edf(file := tmp_path / "a.edf", [0, 1, 2 + pause], ["µV", "uV"])
    dataset, expected = read_dataset(file), insert_gap(RAW[:300, :2], 200, 100 * pause)
    assert_field(dataset.field, expected, 0.1, 0, 100, "uV")
    assert_events(dataset, ("flash", 0.5, 0.75))
    field = read_dataset(file, window=(1.5, 2.5 + pause), variables=["E1"]).field
    assert_field(field, expected[150:-50, [1]], 0.1, 1.5, 100, "uV")


def test_bdf_status_codes_become_events(tmp_path):
    from edfio import Bdf, BdfSignal

    status = np.full(200, 2**20, "<i4")
    status[50:60] += 7
    samples = 1000 * RAW[:200, :1].astype("<i4")
    signals = [
        BdfSignal.from_digital(samples[:, 0], 100, label="Cz", physical_dimension="uV"),
        BdfSignal.from_digital(status, 100, label="Status"),
    ]
    Bdf(signals).write(tmp_path / "a.bdf")
    dataset = read_dataset(tmp_path / "a.bdf")
    assert_field(dataset.field, samples, 1, 0, 100, "uV")
    assert_events(dataset, ("Status 7", 0.5, 0.6))


def test_edf_channels_with_different_units_are_not_pooled(tmp_path):
    write_edf(file := tmp_path / "a.edf", [0, 1], ["uV", "degC", "uV"])
    with pytest.raises(InputError, match=r"'100Hz.uV' \(E0, E2 at 100 Hz\), '100Hz.degC'"):
        read_recording(file)
    file.write_bytes(file.read_bytes()[:-10])
    dataset = read_dataset(file, variables=["100Hz.uV"])
    assert_field(dataset.field, RAW[:100, [0, 2]], 0.1, 0, 100, "uV")
    assert "Incomplete data record" in "".join(dataset.notes)


@pytest.mark.parametrize(
    ("name", "head", "format_name"),
    [
        ("a.plx", b"PLEX", "Plexon PLX"),
        ("a.ns5", b"NEURALCD", "Blackrock"),
        ("a.ncs", b"######## Neuralynx", "Neuralynx"),
        ("a.rhs", b"\xac\x27\x91\xd6", "Intan"),
        ("a.smr", b"", "Spike2"),
        ("a.tsq", b"", "TDT"),
        ("a.mpx", b"", "Alpha Omega"),
        ("a.rec", b"", "SpikeGadgets"),
        ("a.trc", b"* MICROMED", "Micromed"),
        ("a.axgx", b"axgx", "AxoGraph"),
        ("a.dat", b"BCI2000V=", "BCI2000"),
        ("a.raw", b"MC_DataTool", "Multi Channel Systems raw"),
        ("a.wcp", b"", "WinWCP"),
        ("a.edr", b"", "WinEDR"),
        ("a.brw", b"", "3Brain"),
        ("a.xdat.json", b"", "NeuroNexus"),
    ],
)
def test_truncated_file_is_rejected_by_its_format_name(tmp_path, name, head, format_name):
    (tmp_path / name).write_bytes(head + bytes(16))
    with pytest.raises(InputError, match=f"cannot be read as {format_name} "):
        read_recording(tmp_path / name)
