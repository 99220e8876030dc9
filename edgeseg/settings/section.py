"""How settings are declared, read and checked."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from edgeseg.errors import SettingsError

S = TypeVar("S", bound="Section")


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A table of settings, each declared as `name: Annotated[type, Meta(range, description)] = default`.

    A rule that spans fields goes in `__post_init__` and raises ValueError.
    """

    def updated(self: S, **changes: Any) -> S:
        """A checked copy. A change to a nested section is a dict of that section's own changes."""
        return parse(type(self), merged(_plain(self), _plain(changes)))


def read_toml(kind: type[S], path: Path) -> S:
    try:
        return parse(kind, msgspec.toml.decode(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (msgspec.DecodeError, SettingsError) as error:
        raise SettingsError(f"{path}: {error}") from None


def parse(kind: type[S], values: Mapping[str, Any]) -> S:
    """Check values as people type them: in any letter case, with dashes in keys, with numbers in quotes."""
    try:
        return msgspec.convert(_tidied(values, type_info(kind), ""), kind, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        raise SettingsError(f"{place}: {problem[0].lower()}{problem[1:]}" if place else problem) from None


_TYPE_INFO: dict[type, inspect.Type] = {}


def type_info(kind: type) -> inspect.Type:
    if kind not in _TYPE_INFO:
        _TYPE_INFO[kind] = inspect.type_info(kind)
    return _TYPE_INFO[kind]


def bare(info: inspect.Type) -> inspect.Type:
    """A setting's type without its description, and without the None that leaves it unset."""
    if isinstance(info, inspect.Metadata):
        return bare(info.type)
    if isinstance(info, inspect.UnionType):
        options = [option for option in info.types if not isinstance(option, inspect.NoneType)]
        return bare(options[0]) if len(options) == 1 else info
    return info


def description(info: inspect.Type) -> str:
    schema = info.extra_json_schema if isinstance(info, inspect.Metadata) else None
    return str((schema or {}).get("description", ""))


def _tidied(value: Any, info: inspect.Type, place: str) -> Any:
    info = bare(info)
    if isinstance(info, inspect.StructType) and isinstance(value, Mapping):
        return _tidied_table(value, info, place)
    if isinstance(info, inspect.CollectionType) and isinstance(value, list | tuple):
        return [_tidied(item, info.item_type, f"{place}[{index}]") for index, item in enumerate(value)]
    if isinstance(info, inspect.LiteralType) and isinstance(value, str):
        choices = {str(choice).lower(): choice for choice in info.values}
        if value.strip().lower() not in choices:
            raise SettingsError(f"{place}: {value!r} is not one of {', '.join(map(str, info.values))}")
        return choices[value.strip().lower()]
    return value


def _tidied_table(table: Mapping[str, Any], info: inspect.StructType, place: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in info.fields}
    aliases = {field.name: field.encode_name for field in info.fields}
    prefix = f"{place}." if place else ""
    tidy = {}
    for typed, value in table.items():
        key = normal_key(typed)
        key = aliases.get(key, key)
        if key not in fields:
            raise SettingsError(f"unknown setting {prefix + typed!r}{_suggestion(key, info, prefix)}")
        if key in tidy:
            raise SettingsError(f"{prefix}{key} is set twice")
        tidy[key] = _tidied(value, fields[key].type, prefix + key)
    return tidy


def normal_key(key: str) -> str:
    return re.sub(r"[-\s]", "_", key.strip().lower())


def _suggestion(key: str, info: inspect.StructType, prefix: str) -> str:
    names: dict[str, str] = {}
    for field in info.fields:
        if isinstance(inner := bare(field.type), inspect.StructType):
            names |= {leaf.encode_name: f"{field.encode_name}.{leaf.encode_name}" for leaf in inner.fields}
    names |= {field.encode_name: field.encode_name for field in info.fields}
    close = difflib.get_close_matches(key, names, n=1)
    return f"; did you mean {prefix + names[close[0]]!r}?" if close else ""


def _plain(value: Any) -> Any:
    def from_path_or_numpy(item: Any) -> Any:
        if isinstance(item, PurePath):
            return str(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise SettingsError(f"a setting cannot be a {type(item).__name__}")

    return msgspec.to_builtins(value, enc_hook=from_path_or_numpy)


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for typed, value in changes.items():
        # A trailing underscore lets Python callers name a setting that is a keyword, such as lambda.
        key = normal_key(typed).rstrip("_")
        nested = isinstance(value, dict) and isinstance(base.get(key, {}), dict)
        result[key] = merged(base.get(key, {}), value) if nested else value
    return result
