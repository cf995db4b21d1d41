"""The units that channel names state."""

import math
import re
from unicodedata import normalize

_DEGREE = math.pi / 180  # in radians
_G = 9.80665  # standard gravity in m/s²
_SIZES = {
    "acceleration": {
        "m/s2": 1,
        "cm/s2": 1e-2,
        "mm/s2": 1e-3,
        "ft/s2": 0.3048,
        "g": _G,
        "mg": _G / 1e3,
    },
    "turning speed": {
        "rad/s": 1,
        "deg/s": _DEGREE,
        "dps": _DEGREE,
        "mdps": _DEGREE / 1e3,
        "rpm": 6 * _DEGREE,
    },
    "angle": {"rad": 1, "deg": _DEGREE},
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "in": 0.0254, "ft": 0.3048},
    "speed": {"m/s": 1, "cm/s": 1e-2, "mm/s": 1e-3, "km/h": 1 / 3.6},
    "magnetic field": {"t": 1e6, "mt": 1e3, "ut": 1, "nt": 1e-3, "gauss": 100, "mgauss": 0.1},
    "pressure": {"pa": 1, "hpa": 100, "mbar": 100, "kpa": 1e3, "bar": 1e5},
    "force": {"n": 1, "kn": 1e3, "lbf": 4.4482216},
    "voltage": {"v": 1, "mv": 1e-3, "uv": 1e-6},
}
_SIZES["magnetic field"] |= {"g": 100, "mg": 0.1}  # gauss, beside another magnetic unit
_SPELLINGS = {
    r"[\s^*]": "",
    "μ|micro": "u",
    "°|^o(?=/|$)|degrees?": "deg",
    "radians?": "rad",
    "sec(ond)?s?": "s",
    "/s/s$|/ss$|[·.]?s[-−]2$": "/s2",
    "[·.]?s[-−]1$": "/s",
    "met(er|re)s?": "m",
    "tesla": "t",
    "^g('s|n|-?force)$": "g",
}


def conversion(given: str, wanted: str) -> float | None:
    """The factor from one unit to another; 1 unless both are known, None if they differ in kind.

    >>> conversion("g", "m/s²"), conversion("", "mm"), conversion("°/s", "g")
    (9.80665, 1.0, None)
    """
    first, second = _plain(given), _plain(wanted)
    for sizes in _SIZES.values():
        if first in sizes and second in sizes:
            return sizes[first] / sizes[second]
    return None if is_unit(given) and is_unit(wanted) else 1.0


def is_unit(text: str) -> bool:
    """Whether some text is a physical unit that can be converted."""
    return bool(text) and any(_plain(text) in sizes for sizes in _SIZES.values())


def _plain(unit: str) -> str:
    unit = normalize("NFKC", unit).lower()
    for pattern, spelling in _SPELLINGS.items():
        unit = re.sub(pattern, spelling, unit)
    return unit
