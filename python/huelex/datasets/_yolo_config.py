"""What describes a YOLO set: Ultralytics' YAML, Darknet's .data, or a plain list of class names."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from huelex.datasets._layout import locate, numbered_lines, parent_of, split_of
from huelex.io import read_text, suffix_of

CONFIG_SUFFIXES = (".yaml", ".yml", ".data")
MAX_CONFIG_BYTES = 2**20

_NAME_FILES = ("classes.txt", "_classes.txt", "labels.txt", "names.txt")
_NAME_SUFFIXES = (".names", ".labels")
_USUAL_STEMS = ("data", "dataset", "obj")
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_NULLS = ("", "~", "null", "None")


@dataclass
class YoloConfig:
    """`names` is None if the classes have only numbers. `splits` holds paths as written."""

    path: Path
    names: dict[int, str] | None
    count: int | None = None
    splits: dict[str, list[str]] = field(default_factory=dict)
    root: str = ""
    keypoints: bool = False

    def locate(self, written: str) -> Path | None:
        """A split's folder or list. `path:` is often that of another machine, or of the tool."""
        here = self.path.parent
        root, above = PureWindowsPath(self.root), parent_of(here)
        tops = (here, above, here / "datasets", above / "datasets")
        roots = [top / name for name in (root.as_posix(), root.name) for top in tops]
        # Roboflow writes ../train/images for what lies beside the file.
        plain = re.sub(r"^\.\.[/\\]", "", written)
        found = locate(plain, [*roots, here] if self.root else [here]) or locate(written, [here])
        # The tool may have been run from the folder above.
        beside = above / PureWindowsPath(written).as_posix()
        return found or (beside if os.path.exists(beside) else None)  # noqa: PTH110

    def covers(self, folder: Path) -> bool | None:
        """Whether a split lies in or around `folder`; None if none of them is to be found."""
        found = [self.locate(entry) for entries in self.splits.values() for entry in entries]
        places = [(p if p.is_dir() else p.parent).resolve() for p in found if p]
        folder = folder.resolve()
        near = any(p.is_relative_to(folder) or folder.is_relative_to(p) for p in places)
        return near if places else None


def read_config(path: Path) -> YoloConfig:
    """Read a data set's YAML or .data file. Its `download` script is never run."""
    if (config := _parse(path, read_text(path, MAX_CONFIG_BYTES))) is None:
        raise ValueError(f"{path} lists no classes: it needs 'names', or their number as 'nc'")
    return config


def find_config(place: Path, folder: Path) -> YoloConfig | None:
    """The file in `place`, if any, that gives the classes of the pictures in `folder`."""
    try:
        files = sorted(p for p in place.iterdir() if not p.name.startswith("."))
    except OSError:
        return None
    configs = [
        config
        for path in files
        if suffix_of(path) in CONFIG_SUFFIXES and (config := _try_config(path))
    ]
    # A file for another data set may lie in a folder above.
    configs = [c for c in configs if c.covers(folder) is not False]
    configs += [
        YoloConfig(path, _read_names(path))
        for path in files
        if path.name.lower() in _NAME_FILES or suffix_of(path) in _NAME_SUFFIXES
        if path.is_file()
    ]
    configs = [c for c in configs if c.names] or configs
    configs = [c for c in configs if c.covers(folder)] or configs
    configs = [c for c in configs if c.path.stem.lower() in (*_USUAL_STEMS, "classes")] or configs
    for other in configs[1:]:
        if other.names != configs[0].names:
            raise ValueError(
                f"{configs[0].path} and {other.path} list different classes; remove one, or give "
                "the set's YAML file as the source"
            )
    return configs[0] if configs else None


def _try_config(path: Path) -> YoloConfig | None:
    """None for a file that is about something else. One that speaks of classes must be sound."""
    usual = path.stem.lower() in _USUAL_STEMS and suffix_of(path) != ".data"
    try:
        text = read_text(path, MAX_CONFIG_BYTES)
    except (OSError, ValueError):
        if usual:
            raise
        return None
    if usual and not text.strip():
        raise ValueError(f"{path} is empty, and should list the classes")
    about_classes = re.search(r"(?<!\w)(names|nc|classes)[\"']?\s*[:=]", text, re.IGNORECASE)
    return _parse(path, text) if about_classes else None


def _parse(path: Path, text: str) -> YoloConfig | None:
    if suffix_of(path) == ".data":
        pairs = (line.partition("=") for _, line in numbered_lines(text))
        fields: dict[str, Any] = {key.strip(): value.strip() for key, _, value in pairs}
        fields["nc"] = fields.get("classes", "")
        # Darknet trains without the names, and takes a list of any length.
        if (listing := locate(fields.pop("names", ""), [path.parent])) and listing.is_file():
            fields |= {"names": list(_read_names(listing).values()), "nc": ""}
    else:
        fields = _load_yaml(path, text)
    fields = {str(key).lower(): value for key, value in fields.items() if value not in _NULLS}
    # A network's own YAML has `nc` too.
    if not fields.keys() & {"names", "nc"} or "backbone" in fields:
        return None
    config = YoloConfig(path, None, keypoints="kpt_shape" in fields)
    if isinstance(fields.get("path"), str):
        config.root = fields["path"]
    for key in _SPLIT_KEYS:
        if entries := fields.get(key):
            listed = entries if isinstance(entries, list) else [entries]
            config.splits[split_of(key) or key] = [e for e in listed if isinstance(e, str)]
    if "nc" in fields:
        if not (isinstance(fields["nc"], str) and fields["nc"].isdecimal()):
            raise ValueError(f"{path}: the number of classes must be a whole number")
        config.count = int(fields["nc"])
    if "names" in fields:
        config.names = _names(config, fields["names"])
        if config.count not in (None, len(config.names)):
            raise ValueError(
                f"{path} declares {config.count} classes, but names {len(config.names)}"
            )
    return config


def _load_yaml(path: Path, text: str) -> dict[str, Any]:
    import yaml

    try:
        # This loader leaves all as text, so that the classes "no" and "010" keep their names.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    return document if isinstance(document, dict) else {}


def _names(config: YoloConfig, value: Any) -> dict[int, str]:
    if isinstance(value, str) and (listing := config.locate(value)) and listing.is_file():
        return _read_names(listing)
    try:
        pairs = enumerate(value) if isinstance(value, list) else value.items()
        return {int(number): name.strip() for number, name in pairs}
    except (AttributeError, ValueError):
        raise ValueError(
            f"{config.path}: 'names' must be a list such as [car, bus], numbered names such as "
            "'0: car', or a file of names that exists"
        ) from None


def _read_names(path: Path) -> dict[int, str]:
    """A class's number is that of its line, so blank lines count."""
    return dict(enumerate(map(str.strip, read_text(path).rstrip().split("\n"))))
