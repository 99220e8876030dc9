"""Which addresses are live, and how to show one without its secrets."""

import re
from pathlib import Path

FIND_CAMERA = "camera"

# Also with a slash, the colon or the scheme left out: taken for a file name, it would show the password.
_URL = re.compile(r"[a-z][a-z0-9+]+://|(rtsps?|https?)(:/|;?//)|^[a-z][\w.-]+:[^/\n]+@[\w.-]+[:/]", re.I)
_DEVICE = re.compile(r"/dev/(video\d+|v4l/.+|thermal\w*)")
_GSTREAMER = re.compile(r"\w+src\b[^!]*!")
# People type passwords unescaped, with @, / or spaces in them, so all up to the line's last @ is hidden.
_LOGIN = re.compile(r"(?:://?|//|^[\w.-]+:(?!/))([^\n]*)@")
_PARAMETER = re.compile(r"(?:pas\w{0,8}|pwd?|token|secret|key|auth\w{0,12}|sig\w{0,8})=([^&\n]*)", re.I)


def is_url(address: str) -> bool:
    return _URL.match(address) is not None


def is_gstreamer(address: str) -> bool:
    return _GSTREAMER.match(address) is not None


def is_device_number(address: str) -> bool:
    """As OpenCV's users name a camera."""
    return re.fullmatch("[0-9]{1,2}", address) is not None


def is_live(address: str | Path) -> bool:
    """Whether the address means a camera or a stream, be it there at this moment or not."""
    text = str(address).strip()
    if text.lower() == FIND_CAMERA or is_device_number(text):
        return not Path(text).exists()
    return is_url(text) or is_gstreamer(text) or bool(_DEVICE.fullmatch(text)) or _is_device(text)


def redact(text: str) -> str:
    """The text without the user names, passwords and tokens of any URL in it."""
    if not _URL.search(text) and not is_gstreamer(text):
        return text
    # Either kind of secret may hold what looks like the other, so all that either matches is hidden.
    hidden = {
        place
        for pattern in (_LOGIN, _PARAMETER)
        for match in pattern.finditer(text)
        for place in range(*match.span(1))
    }
    return "".join(
        letter if place not in hidden else "" if place - 1 in hidden else "***"
        for place, letter in enumerate(text)
    )


def _is_device(text: str) -> bool:
    try:
        return Path(text).is_char_device()
    except (OSError, ValueError):
        return False
