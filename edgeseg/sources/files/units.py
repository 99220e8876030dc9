"""The unit of temperature that a file's own text gives its values."""

import re
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from edgeseg.errors import SourceError
from edgeseg.records.calibration import Linear
from edgeseg.settings.source import SourceSettings
from edgeseg.sources.scales import UNITS, could_be_in

# A degree sign in another encoding than UTF-8 arrives as the replacement character.
DEGREE_SIGNS = "°º˚\ufffd"
_UNIT = re.compile(
    rf"""(?:[{DEGREE_SIGNS}]|(?<![a-z])deg(?:rees?)?[ ._]*)\ ?([cfk])\b | [(\[]([cfk])[)\]]
    | (?<![a-z])(?:(c)(?:elsius|entigrade)|(f)ahrenheit|(k)elvins?)\b
    | (?:units?(?:type)?|temp(?:eratures?)?(?:\ in)?)[\W_]{{1,8}}([cfk])\b""",
    re.VERBOSE,
)


def unit_of(values: NDArray[Any], notes: Iterable[str], settings: SourceSettings) -> Linear | None:
    """A line such as "Unit: F" settles it. One such as "Reflected: 68 °F" is a hint, to be borne out."""
    stated: set[Linear] = set()
    hinted: set[Linear] = set()
    for note in notes:
        line = note.lower().replace("℃", "°c").replace("℉", "°f")
        units = {UNITS["".join(letters)] for letters in _UNIT.findall(line)}
        is_statement = re.search(r"\bunit(s|type)?\b", line) or not re.search(r"\d|\(c\) \w", line)
        (stated if is_statement else hinted).update(units)
    units = stated or hinted
    if settings.scale is not None and (len(units) > 1 or not stated):
        return None
    if len(units) > 1:
        names = " and ".join(sorted(unit.describe() for unit in units))
        raise SourceError(f"it names both {names}: say which the values are in with --scale")
    return next((unit for unit in units if stated or could_be_in(unit, values)), None)
