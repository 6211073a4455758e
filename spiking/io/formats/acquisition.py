"""The acquisition formats that are read through Neo, with their signatures.

No reader here executes, unpickles or downloads anything. Neo's readers of Plexon PL2 and Maxwell files
download binary libraries, and its cache uses pickle, so none of those is used.
"""

from collections.abc import Callable
from pathlib import Path

from spiking.io.formats import neo_corrections as corrections
from spiking.io.formats.assembly import create_format
from spiking.io.formats.axona import AxonaAdapter, is_axona
from spiking.io.formats.neo_adapter import NeoAdapter
from spiking.io.formats.source import Format, Source

_INTAN_MAGIC = (b"\x02\x27\x91\xc6", b"\xac\x27\x91\xd6")
_BLACKROCK_MAGIC = (b"NEURALEV", b"BREVENTS", b"NEURALSG", b"NEURALCD", b"BRSMPGRP")

type Signature = Callable[[Source], object]


def _create_format(name: str, is_match: Signature, create_adapter: Callable[[Source], NeoAdapter]) -> Format:
    return create_format(name, is_match, lambda source: create_adapter(source).describe())


def _create_file_format(
    name: str,
    reader_name: str,
    is_match: Signature,
    adapter: type[NeoAdapter] = NeoAdapter,
    **options: object,
) -> Format:
    return _create_format(
        name, is_match, lambda source: adapter(source, reader_name, filename=str(source.path), **options)
    )


def _match_magic(*prefixes: bytes, members: tuple[str, ...] = ()) -> Signature:
    """Match a file by its first bytes, and a directory by those of the members that match ``members``."""

    def is_match(source: Source) -> bool:
        files = source.find_files(*members) if source.path.is_dir() else [source.path]
        return any(Source(file, source.clock, source.selection).head.startswith(prefixes) for file in files)

    return is_match


def _match_suffix(*suffixes: str) -> Signature:
    return lambda source: source.path.is_file() and source.suffix in suffixes


def _is_spikeglx(source: Source) -> bool:
    files = source.find_files("*.bin", "*.meta", "*/*.meta", "*/*/*.meta")
    return any(file.with_suffix(".meta").is_file() and file.with_suffix(".bin").is_file() for file in files)


def _is_open_ephys_binary(source: Source) -> bool:
    if source.path.name == "continuous.dat":
        return any((directory / "structure.oebin").is_file() for directory in source.path.parents[2:3])
    return source.matches(*("*/" * depth + "structure.oebin" for depth in range(4)))


def _is_open_ephys_legacy(source: Source) -> bool:
    is_match = _match_magic(b"header.format = 'Open Ephys", members=("*.continuous", "*/*.continuous"))
    return bool(is_match(source)) or source.suffix == ".openephys"


def _find_intan_header(source: Source) -> Path | None:
    """Return the header of a recording that has one file for each signal type or channel."""
    if source.path.is_dir() or source.suffix == ".dat":
        return next(source.directory.glob("info.rh[ds]"), None)
    return None


def _create_intan_adapter(source: Source) -> NeoAdapter:
    return corrections.IntanAdapter(source, "IntanRawIO", filename=_find_intan_header(source) or source.path)


def _create_tdt_adapter(source: Source) -> NeoAdapter:
    return NeoAdapter(
        source, "TdtRawIO", dirname=next(iter(source.find_files("*.tsq", "*.tev")), source.path)
    )


ACQUISITION_FORMATS = (
    _create_format("SpikeGLX", _is_spikeglx, corrections.SpikeGlxAdapter),
    _create_format("Open Ephys binary", _is_open_ephys_binary, corrections.OpenEphysBinaryAdapter),
    _create_format("Open Ephys legacy", _is_open_ephys_legacy, corrections.OpenEphysLegacyAdapter),
    _create_format(
        "Neuralynx",
        _match_magic(b"######## Neuralynx", members=("*.ncs", "*.nse", "*.ntt")),
        corrections.NeuralynxAdapter,
    ),
    _create_format(
        "Blackrock",
        _match_magic(*_BLACKROCK_MAGIC, members=("*.nev", "*.ns[1-6]")),
        corrections.BlackrockAdapter,
    ),
    _create_format(
        "Intan",
        lambda source: (
            source.head.startswith(_INTAN_MAGIC)
            or (_find_intan_header(source) and (source.path.is_dir() or b"\0" in source.head))
        ),
        _create_intan_adapter,
    ),
    _create_format("Axona", is_axona, AxonaAdapter),
    _create_format("TDT", lambda source: source.matches("*.tsq", "*.tev", "*/*.tsq"), _create_tdt_adapter),
    _create_format(
        "Alpha Omega",
        lambda source: source.matches("*.mpx", "*.lsx"),
        lambda source: NeoAdapter(source, "AlphaOmegaRawIO", dirname=source.directory),
    ),
    _create_file_format(
        "Plexon PLX", "PlexonRawIO", _match_magic(b"PLEX"), corrections.PlexonAdapter, progress_bar=False
    ),
    _create_file_format(
        "NeuroExplorer", "NeuroExplorerRawIO", _match_magic(b"NEX1"), corrections.NeuroExplorerAdapter
    ),
    _create_file_format(
        "BrainVision", "BrainVisionRawIO", _match_suffix(".vhdr"), corrections.BrainVisionAdapter
    ),
    _create_file_format("Axon ABF", "AxonRawIO", _match_suffix(".abf"), corrections.SweepAdapter),
    _create_file_format(
        "AxoGraph", "AxographRawIO", _match_magic(b"AxGr", b"axgx"), corrections.SweepAdapter
    ),
    _create_file_format("WinWCP", "WinWcpRawIO", _match_suffix(".wcp"), corrections.SweepAdapter),
    _create_file_format("WinEDR", "WinEdrRawIO", _match_suffix(".edr")),
    _create_file_format("Spike2", "Spike2RawIO", _match_suffix(".smr")),
    _create_file_format("SpikeGadgets", "SpikeGadgetsRawIO", _match_suffix(".rec")),
    _create_file_format("Micromed", "MicromedRawIO", _match_magic(b"* MICROMED")),
    _create_file_format("BCI2000", "BCI2000RawIO", _match_magic(b"BCI2000V=", b"HeaderLen=")),
    _create_file_format("Multi Channel Systems raw", "RawMCSRawIO", _match_magic(b"MC_DataTool")),
    _create_file_format("3Brain", "BiocamRawIO", _match_suffix(".brw")),
    _create_file_format("NeuroNexus", "NeuroNexusRawIO", lambda source: source.path.match("*.xdat.json")),
    _create_file_format(
        "Elan", "ElanRawIO", lambda source: source.suffix == ".eeg" and Path(f"{source.path}.ent").is_file()
    ),
)
