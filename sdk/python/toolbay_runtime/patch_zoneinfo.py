"""Time zones from the package tzdata, which the snapshot has in memory."""

import io
import zoneinfo
from typing import Any

from . import archive


def load_zone(key: str) -> io.BytesIO:
    try:
        return io.BytesIO(archive.read_package_file("tzdata", f"zoneinfo/{key}"))
    except KeyError:
        raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}") from None


def available_timezones() -> set[str]:
    return set(archive.read_package_file("tzdata", "zones").decode().split())


library: Any = zoneinfo
library.reset_tzpath([])
library._common.load_tzdata = load_zone
library.available_timezones = available_timezones
