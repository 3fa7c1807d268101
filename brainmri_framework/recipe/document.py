"""Reads YAML as plain data in which each key and word remembers its file and line."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import yaml

from brainmri_framework.errors import InputError

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_NESTING = 32

# YAML 1.2's spellings: `no` is a word, `1e-3` is a number, and `007` stays as it was typed.
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_NO_BREAK = "\xa0".encode()
_PASTED_SPACES = re.compile(rb"(?:^|[:,-])(?: |%b)+" % _NO_BREAK, re.M)


class Text(str):
    """Text that knows where it was written."""

    place: str

    def __new__(cls, text: str, place: str = "") -> Self:
        made = super().__new__(cls, text)
        made.place = place
        return made


class PlacedError(InputError):
    """An error whose message already starts with its place."""


def fault(word: object, message: str) -> InputError:
    """An error that points at where `word` was written."""
    place = getattr(word, "place", "")
    return PlacedError(f"{place}: {message}") if place else InputError(message)


@contextlib.contextmanager
def at(word: object) -> Iterator[None]:
    """Point any input error from the block at `word`."""
    try:
        yield
    except PlacedError:
        raise
    except InputError as error:
        raise fault(word, str(error)) from None


def key_in(mapping: Mapping[str, Any], name: object, otherwise: object = None) -> Any:
    """A mapping's own key for `name`, which knows its place."""
    return next((key for key in mapping if key == name), otherwise)


def plain(value: Any) -> Any:
    """A copy that holds only built-in types."""
    if isinstance(value, Mapping):
        return {plain(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, str | Path):
        return "".join(str(value))
    return value.tolist() if hasattr(value, "tolist") else value


def read_document(path: Path) -> dict[str, Any]:
    """Read a recipe or study file."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path}: a recipe may have at most {MOST_BYTES:,} bytes.")
    # Text that is copied from a web page has no-break spaces for its indents and after colons.
    content = _PASTED_SPACES.sub(lambda found: found[0].replace(_NO_BREAK, b" "), content)
    document = parse(content, f"{path}, line {{}}")
    if not isinstance(document, dict):
        raise InputError(f"{path}: a recipe is a YAML mapping, with keys such as `features:`.")
    return document


def parse(content: str | bytes, place: str) -> Any:
    """Parse YAML. The line's number takes the place of a final `{}` in `place`."""
    converter = _Converter(place)
    try:
        node = yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        cause = " ".join(filter(None, [error.context, error.problem]))
        raise PlacedError(
            f"{converter.place_of(mark)}: this is not valid YAML: {cause}. "
            "Indent with spaces, and put quotes around text that has `: ` or `#` in it."
        ) from None
    except yaml.YAMLError as error:
        raise PlacedError(
            f"{place.removesuffix(', line {}')}: this is not UTF-8 text "
            f"({str(error).splitlines()[0]}). Save it as UTF-8."
        ) from None
    except RecursionError:
        raise converter.too_deep(None) from None
    return None if node is None else converter.convert(node, 0)


class _Converter:
    """Turns nodes into data within the limits, which count aliases at their full size."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.values = 0

    def place_of(self, mark: Any) -> str:
        if not self.place.endswith(", line {}"):
            return self.place
        return f"{self.place[:-2]}{mark.line + 1 if mark else 1}"

    def too_deep(self, mark: Any) -> InputError:
        return PlacedError(f"{self.place_of(mark)}: nested more than {MOST_NESTING} levels deep.")

    def convert(self, node: yaml.Node, depth: int) -> Any:
        place = self.place_of(node.start_mark)
        self.values += 1
        if depth > MOST_NESTING:
            raise self.too_deep(node.start_mark)
        if self.values > MOST_VALUES:
            raise PlacedError(f"{place}: more than {MOST_VALUES:,} values, counting aliases.")
        if node.tag.rpartition(":")[2] not in ("str", "seq", "map"):
            raise PlacedError(f"{place}: a recipe is plain data. Remove the tag {node.tag}.")
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(child, depth + 1) for child in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        word = node.value
        if isinstance(node, yaml.ScalarNode) and node.style is None:
            if word.lower() in _CONSTANTS:
                return _CONSTANTS[word.lower()]
            if _INTEGER.fullmatch(word):
                return int(word)
            if _FLOAT.fullmatch(word):
                return float(word)
        return Text(word, place)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            place = self.place_of(key_node.start_mark)
            if not isinstance(key_node, yaml.ScalarNode):
                raise PlacedError(f"{place}: a key must be a word.")
            if key_node.value in mapping:
                raise PlacedError(f"{place}: '{key_node.value}' is given twice. Keep one.")
            mapping[Text(key_node.value, place)] = self.convert(value_node, depth + 1)
        if isinstance(mapping.get("<<"), dict):
            merged = mapping.pop("<<")
            mapping |= {key: value for key, value in merged.items() if key not in mapping}
        return mapping


class _Dumper(yaml.SafeDumper):
    """Quotes all text that could be a number, since recipes are read by other rules than these."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        plain = data[:1].isalpha() and data.lower() not in ("true", "false", "null")
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if plain else "'")

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(
        document,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=100,
    )
