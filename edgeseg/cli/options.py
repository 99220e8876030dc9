"""Command-line flags made from the settings' own declarations."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer
from msgspec.inspect import BoolType, FloatType, IntType, LiteralType, StructType, Type

from edgeseg.errors import SettingsError
from edgeseg.settings import Settings, load_settings
from edgeseg.settings.section import bare, description, merged, normal_key, type_info
from edgeseg.settings.survey import SurveySettings

Command = Callable[..., None]

CONFIG = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML settings file. Flags override it.")]
ASSIGNMENTS = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Any setting, such as clustering.m=2. See `edgeseg settings`."
    ),
]

PIPELINE_FLAGS = {
    "method": "clustering.method",
    "target": "clustering.target",
    "fps": "source.fps",
    "scale": "source.scale",
    "palette": "source.palette",
    "profile": "findings.profile",
    "sensitivity": "findings.sensitivity",
    "mavlink": "telemetry.mavlink",
}
SURVEY_FLAGS = {name: f"survey.{name}" for name in SurveySettings.__struct_fields__}


def with_settings(**flags: str) -> Callable[[Command], Command]:
    """Give a command `--config`, `--set` and one flag for each `name="section.key"`.

    The command receives them all, merged and checked, as its `settings` parameter.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(config: Path | None, assignments: list[str] | None, **arguments: Any) -> None:
            changes = [_assignment(text) for text in assignments or ()]
            changes += [
                (key, value) for name, key in flags.items() if (value := arguments.pop(name)) is not None
            ]
            tables: dict[str, Any] = {}
            for key, value in changes:
                for name in reversed(key.split(".")):
                    value = {name: value}
                tables = merged(tables, value)
            command(settings=load_settings(config).updated(**tables), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        added = {
            "config": CONFIG,
            **{name: _flag(key) for name, key in flags.items()},
            "assignments": ASSIGNMENTS,
        }
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = own + [
            inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in added.items()
        ]
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return decorate


def _flag(key: str) -> Any:
    info = _declaration(key)
    assert info is not None, key
    kind = bare(info)
    if isinstance(kind, BoolType):
        return Annotated[bool | None, typer.Option(help=description(info))]
    # Values stay text here, so that flags and files are checked by the same code, with the same messages.
    metavar = "NUMBER" if isinstance(kind, IntType | FloatType) else "TEXT"
    if isinstance(kind, LiteralType):
        metavar = "|".join(map(str, kind.values))
    return Annotated[str | None, typer.Option(metavar=metavar, help=description(info))]


def _declaration(key: str) -> Type | None:
    info: Type | None = type_info(Settings)
    for name in key.split("."):
        table = info and bare(info)
        fields = table.fields if isinstance(table, StructType) else ()
        info = next((field.type for field in fields if field.encode_name == normal_key(name)), None)
    return info


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise SettingsError(f"--set takes KEY=VALUE, not {text!r}")
    if not value.startswith(("[", "{")) or _declaration(key) is None:
        return key, value
    try:
        return key, msgspec.toml.decode(f"value = {value}")["value"]
    except msgspec.DecodeError as error:
        raise SettingsError(f"--set {key}: {error}") from None
