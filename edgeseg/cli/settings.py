"""edgeseg settings"""

import textwrap
from collections.abc import Iterator

import msgspec
from msgspec.inspect import LiteralType, StructType, Type

from edgeseg.settings import Settings
from edgeseg.settings.section import Section, bare, description, type_info

BOUNDS = {"gt": "above", "ge": "at least", "lt": "under", "le": "at most"}


def command() -> None:
    """Print a settings file with every setting, its default, range and meaning."""
    print("\n".join(_commented(Settings(), "")))


def _commented(section: Section, name: str) -> Iterator[str]:
    info = type_info(type(section))
    assert isinstance(info, StructType)
    values = {field.name: getattr(section, field.name) for field in info.fields}
    for field in info.fields:
        if not isinstance(value := values[field.name], Section):
            default = (
                "" if value is None else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
            )
            explanation = f"{description(field.type)} {_range(bare(field.type))}"
            yield from textwrap.wrap(explanation, 100, initial_indent="## ", subsequent_indent="## ")
            yield f"# {field.encode_name} = {default}".rstrip() + "\n"
    for key, value in values.items():
        if isinstance(value, Section):
            yield f"[{name}{key}]\n"
            yield from _commented(value, f"{name}{key}.")


def _range(info: Type) -> str:
    if isinstance(info, LiteralType):
        return f"One of: {', '.join(map(str, info.values))}."
    bounds = [
        f"{words} {limit:g}"
        for key, words in BOUNDS.items()
        if (limit := getattr(info, key, None)) is not None
    ]
    return f"{', '.join(bounds).capitalize()}." if bounds else ""
