"""The CURVE keys that an address beyond loopback needs.

A key folder has a part for each end. Either the whole or one part can be given as `keys`:

    aircraft/aircraft.key_secret    aircraft/aircraft.key    aircraft/clients/NAME.key
    NAME/client.key_secret          NAME/aircraft.key
"""

import logging
import os
import re
import shutil
from pathlib import Path

import platformdirs
from msgspec import Struct
from zmq.auth import create_certificates, load_certificate

from edgeseg.link.sockets import LinkError, is_local

log = logging.getLogger(__name__)

Z85_KEY = rb"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}"
AIRCRAFT = "aircraft"
DEFAULT_CLIENT = "ground"
AIRCRAFT_SECRET, AIRCRAFT_PUBLIC, CLIENT_SECRET = "aircraft.key_secret", "aircraft.key", "client.key_secret"


class AircraftKeys(Struct, frozen=True):
    secret: bytes
    allowed: frozenset[bytes]


class ClientKeys(Struct, frozen=True):
    public: bytes
    secret: bytes
    aircraft: bytes


def default_folder() -> Path:
    return platformdirs.user_config_path("edgeseg") / "keys"


def make_keys(folder: Path, client: str = DEFAULT_CLIENT) -> list[Path]:
    """Make whichever of the two parts is missing, and return those. Never replaces a key."""
    if not re.fullmatch(r"\w[\w-]{0,63}", client) or client.lower() == AIRCRAFT:
        raise LinkError(f"a client's name is letters, digits and dashes, and not {AIRCRAFT!r}: {client!r}")
    aircraft, ground = folder / AIRCRAFT, folder / client
    made = []
    if not (aircraft / AIRCRAFT_SECRET).exists():
        if any(folder.glob(f"*/{CLIENT_SECRET}")):
            raise LinkError(f"{folder}: has a client's keys but not the aircraft's; choose a new folder")
        _make_pair(aircraft, AIRCRAFT)
        made.append(aircraft)
    if not (ground / CLIENT_SECRET).exists():
        public = _make_pair(ground, "client")
        (aircraft / "clients").mkdir(exist_ok=True)
        public.replace(aircraft / "clients" / f"{client}.key")
        shutil.copyfile(aircraft / AIRCRAFT_PUBLIC, ground / AIRCRAFT_PUBLIC)
        made.append(ground)
    return made


def aircraft_keys(address: str, folder: str | Path | None, insecure: bool) -> AircraftKeys | None:
    if folder is None and (insecure or is_local(address)):
        return None
    if folder is None and not default_folder().is_dir():
        raise LinkError(
            f"{address} is beyond loopback and needs keys: run `edgeseg keys`, or pass --insecure"
        )
    part = _part(folder, AIRCRAFT, AIRCRAFT_SECRET)
    allowed = frozenset(_public(path) for path in (part / "clients").glob("[!.]*.key"))
    if not allowed:
        raise LinkError(f"{part / 'clients'}: no client's key is here, so nobody could connect")
    return AircraftKeys(_pair(part / AIRCRAFT_SECRET)[1], allowed)


def client_keys(address: str, folder: str | Path | None, insecure: bool) -> ClientKeys | None:
    if folder is None and (insecure or is_local(address) or not default_folder().is_dir()):
        return None
    part = _part(folder, DEFAULT_CLIENT, CLIENT_SECRET)
    return ClientKeys(*_pair(part / CLIENT_SECRET), _public(part / AIRCRAFT_PUBLIC))


def _make_pair(folder: Path, name: str) -> Path:
    # Shut the folder first: the secret is written with the usual permissions.
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    public, secret = map(Path, create_certificates(folder, name))
    secret.chmod(0o600)
    return public


def _part(folder: str | Path | None, name: str, secret: str) -> Path:
    top = Path(folder or default_folder()).expanduser()
    for part in (top, top / name):
        if (part / secret).exists():
            return part
    others = list(top.glob(f"*/{secret}"))
    if len(others) == 1:
        return others[0].parent
    if others:
        raise LinkError(f"{top}: holds the keys of several clients; give the folder of one")
    raise LinkError(f"{top}: no {secret} is here; give the {name} folder that `edgeseg keys` made")


def _public(path: Path) -> bytes:
    return _read(path, 1)[0]


def _pair(path: Path) -> tuple[bytes, bytes]:
    public, secret = _read(path, 2)
    if os.name == "posix" and path.stat().st_mode & 0o077:
        log.warning("Other users can read %s; run: chmod 600 %s", path, path)
    return public, secret


def _read(path: Path, count: int) -> list[bytes]:
    try:
        keys = [key for key in load_certificate(path)[:count] if key and re.fullmatch(Z85_KEY, key)]
    except OSError as error:
        raise LinkError(f"{path}: {error.strerror or 'no such key file'}") from None
    except (ValueError, IndexError):
        keys = []
    if len(keys) != count:
        raise LinkError(f"{path}: not a whole key file; copy it again from where `edgeseg keys` made it")
    return keys
