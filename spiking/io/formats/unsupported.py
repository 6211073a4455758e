"""Formats that are recognised only to be named in a refusal."""

import json
import re
from typing import NamedTuple

from spiking.io.formats.source import Source
from spiking.io.readers.variables import ARRAY_SUFFIXES
from spiking.io.storage.files import RUN_FILE
from spiking.io.tables.spreadsheet import SPREADSHEET_SUFFIXES

_EXPORT = "Export its spikes or signals as NWB, NPZ or CSV."
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


class _Unsupported(NamedTuple):
    description: str
    suffixes: str = ""
    magic: bytes = b"(?!)"
    """A pattern of the first bytes."""
    advice: str = _EXPORT


_FORMATS = (
    _Unsupported(
        "a Python pickle",
        "pkl pickle joblib pt pth",
        rb"\x80[\x02-\x05]",
        "Unpickling could run code, so save plain arrays, as in np.savez(file, cells=cells, time_s=times).",
    ),
    _Unsupported("a Zarr store", "zarr", advice="Save it as HDF5, or as NWB with the HDF5 backend."),
    _Unsupported(
        "an archive or a compressed file",
        "zip gz tgz bz2 xz zst 7z rar tar",
        rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]",
        "Extract it, or restore its suffix if it is NPZ or a spreadsheet.",
    ),
    _Unsupported(
        "a video",
        "mp4 avi mov mkv webm mpg mpeg wmv",
        rb"\0...ftyp|RIFF....AVI |\x1a\x45\xdf\xa3",
        "Give the spikes or signals that were extracted from it.",
    ),
    _Unsupported("an audio file", "wav flac mp3 ogg", rb"RIFF....WAVE|fLaC\0|OggS\0"),
    _Unsupported(
        "an image",
        "png jpg jpeg gif tif tiff bmp svg",
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
        "Give the data that it shows.",
    ),
    _Unsupported("a PDF document", "pdf", rb"%PDF-", "Give the data that it shows."),
    _Unsupported(
        "a Parquet or Arrow table", "parquet feather arrow", rb"PAR1\x15|ARROW1\0", "Save it as CSV."
    ),
    _Unsupported("an SQLite database", "sqlite db", rb"SQLite format 3\0"),
    _Unsupported("an R data file", "rds rdata rda"),
    _Unsupported("a JSON document", "json"),
    _Unsupported("a Plexon PL2 file", "pl2", advice="It needs Plexon's Windows library. Convert it to PLX."),
    _Unsupported("a NeuroExplorer NEX5 file", "nex5", rb"NEX5", "Save it as NEX."),
    _Unsupported("a 64-bit Spike2 file", "smrx", advice="Export it as a 32-bit SMR file."),
    _Unsupported("a NIX file", "nix"),
    _Unsupported("a MED or MEF recording", "medd mefd mef"),
    _Unsupported("a Multi Channel Systems MCD or MSRD file", "mcd msrd"),
    _Unsupported("a compressed Neuropixels file", "cbin", advice="Decompress it with mtscomp."),
    _Unsupported("an Igor Pro file", "ibw pxp"),
    _Unsupported("an MNE FIF file", "fif", advice="Export it as EDF."),
    _Unsupported("an EEGLAB data set", "set fdt", advice="Export it as EDF."),
    _Unsupported("a Neuroscan or ANT file", "cnt", advice="Export it as EDF."),
    _Unsupported("a BioSig GDF file", "", rb"GDF \d\.\d", "Export it as EDF."),
    _Unsupported("an XDF file", "xdf", rb"XDF:"),
    _Unsupported("an HDF5 file with an unknown suffix", "", rb"\x89HDF", "Give it the suffix .h5."),
    _Unsupported("a NumPy file with an unknown suffix", "", rb"\x93NUMPY", "Give it the suffix .npy."),
    _Unsupported("a MAT file with an unknown suffix", "", rb"MATLAB \d\.\d MAT", "Give it the suffix .mat."),
)


def reject_unsupported(source: Source) -> None:
    """Raise `InputError` unless the source is a table or an array file, which the generic reader takes."""
    if source.matches_hdf5(lambda root: "mxw_version" in root):
        raise source.clock.create_error(f"it is a Maxwell file, which is not supported. {_EXPORT}")
    if source.path.is_file() and source.suffix in (*ARRAY_SUFFIXES, *SPREADSHEET_SUFFIXES):
        return
    suffix = "zarr" if source.matches(".zgroup", ".zarray", "zarr.json") else source.suffix[1:]
    matches = [each for each in _FORMATS if suffix in each.suffixes.split()]
    for each in matches or [each for each in _FORMATS if re.match(each.magic, source.head, re.S)]:
        raise source.clock.create_error(f"it is {each.description}, which is not supported. {each.advice}")
    if source.path.is_dir():
        raise source.clock.create_error(
            f"the directory holds neither {RUN_FILE} nor spike_times.npy nor the files of an acquisition "
            "system. Give a file in it."
        )
    if _is_binary(source.head) and source.suffix not in _TEXT_SUFFIXES:
        raise source.clock.create_error(
            "it is a binary file in no supported format. If it has a header file (such as .meta, .xml, .vhdr "
            "or .oebin), give that. Otherwise save its samples as NPY."
        )


def _is_binary(head: bytes) -> bool:
    """Return whether ``head`` has NUL bytes and is not a table in UTF-16, which is mostly ASCII."""
    text = head.decode(json.detect_encoding(head), errors="replace")
    return b"\0" in head and ("\0" in text or 2 * len(re.findall(r"[\s -~]", text)) < len(text))
