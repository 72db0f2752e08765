"""What a column's name, or a JSON key, says about its content."""

import re
from collections.abc import Iterable
from functools import lru_cache

MAC = r"[0-9A-Fa-f]{2}(?:[:-][0-9A-Fa-f]{2}){5}"
AP_PREFIX = "ap:"  # makes any name an AP's

# Where a table has several names for one role, the earliest here wins.
_ALIASES = {
    "ap": "bssid mac macaddress macaddr apmac ap apid apname accesspoint wap wapid beacon beaconid "
    "address addr ssid essid",
    "rssi": "rssi rss dbm rssidbm signaldbm leveldbm rssivalue signal signalstrength signallevel "
    "strength level quality power",
    "scan": " ".join(
        thing + suffix
        for thing in ("scan", "sample", "fingerprint", "measurement")
        for suffix in ("id", "no", "nr", "num", "number", "index", "idx", "count", "")
    ),
    "x": "x posx xpos positionx xposition coordx xcoord xcoordinate coordinatex locx locationx "
    "refx ecoord easting east",
    "y": "y posy ypos positiony yposition coordy ycoord ycoordinate coordinatey locy locationy "
    "refy ncoord northing north",
    "z": "z posz zpos positionz zposition coordz zcoord zcoordinate coordinatez locz locationz "
    "refz",
    "longitude": "longitude lon lng long currentlongitude",
    "latitude": "latitude lat currentlatitude",
    "heading": "heading orientation degree azimuth bearing direction",
    "zone": "zone zonename room roomname location locationname place placename label area class "
    "zoneid roomid roomno roomnumber locationid loc space region target point",
    "floor": "floor floorid floorno floornumber storey story level",
    "building": "building buildingid buildingname bldg",
    "time": "timestamp datetime time t ts epoch unixtime timeutc scantime recordedat firstseen",
    "date": "date day",
    "device": "device deviceid phoneid phone devicename",
    "split": "set split subset testtrainval",
}
ROLES = {role: names.split() for role, names in _ALIASES.items()}

_UNIT = re.compile(
    r"\s*[(\[]([^()\[\]]{1,12})[)\]]$|[_ ]([mck]?m|(?:milli|centi)?met(?:er|re)s|ft|feet|in|"
    r"inch|inches|yd|px|pixels?|deg|degrees|rad|radians|[mnu]?s|sec|utc)$"
)
_LEVEL_SUFFIX = re.compile(r"(?i)(?<=.)([_ ](rssi?|dbm)|\s*[(\[](dbm|rssi?|%)[)\]])+$")
_NUMBERED_AP = re.compile(
    r"(?i)(w?ap|mac|bssid|rssi?|beacon|router|wifi|wlan)([_ -]?(value|w?ap))?[_ -]?\d+"
    r"|[0-9a-f]{12}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}"
)
_MAC_INSIDE = re.compile(rf"(?<![0-9A-Fa-f]){MAC}(?![0-9A-Fa-f])")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ABOUT_AN_AP = re.compile(r"ch|chan|channel|freq|frequency|mhz|snr|noise|age|rtt|std|tx")
_NO_AP = re.compile(  # what loggers write, and what systems answer, when they lack the name
    r"(?i)|none|null|nil|nan|n/?a|undefined|unknown|redacted|<.*>|[-?]+|"
    r"(00|[xf*]{2})([:-](00|[xf*]{2})){5}"
)
# An x, a time or a room beside one of these words is not where and when the scan was taken.
NOT_THE_TRUTH = re.compile(
    r"(geo)?mag\w*|acc|accel\w*|gyro?\w*|grav\w*|rot\w*|orientation|quat\w*|vel\w*|linear|"
    r"angular|imu|gps|gnss|w?aps?|beacon|anchor|est\w*|pred\w*|guess\w*|err\w*|std|var|delta"
)
_OTHER_QUANTITY = re.compile(
    r"(user|space|scene|session|row|ref|point|rp)?id|idx|index|unnamed|row|seq|count|number|"
    r"user|session|times?|timestamp|date|year|month|hour|minute|second|elapsed|duration|"
    r"(m|b|a|g|geo|(geo)?mag(n|net|netic|netometer|neticfield)?|acc|accel|gyro?|rot|ori)[xyzw]|"
    r"(geo)?mag(n|netic|netometer|neticfield|nitude)?|acc|accel\w*|gyro?|gyroscope|gravity|"
    r"compass|pitch|roll|yaw|angle|rotation|orientation|azimuth|heading|pressure|baro\w*|temp|"
    r"temperature|humidity|lux|battery|accuracy|alt|altitude|height|elevation|speed|gps|lat|lon|"
    r"latitude|longitude|pos|position|coord|offset|error|mean|avg|average|median|min|max|sum|"
    r"total|rsrp|rsrq|weight|notes?|comments?|remarks?|[xyz]"
)


@lru_cache(1 << 16)
def plain(name: str) -> str:
    """A name without its case, unit, spaces and punctuation."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name.strip().lower()))


def unit_of(name: str) -> str:
    found = _UNIT.search(name.strip().lower())
    return (found[1] or found[2]) if found else ""


_ROLE_OF = {alias: role for role, aliases in ROLES.items() for alias in aliases}


@lru_cache(1 << 16)
def alias_in(name: str) -> str:
    """The plain name or, of a dotted one such as `pose.x`, its last part."""
    parent, _, last = name.rpartition(".")
    is_nested = parent and plain(name) not in _ROLE_OF and not has_word(NOT_THE_TRUTH, parent)
    return plain(last if is_nested else name)


def role_of(name: str) -> str | None:
    return _ROLE_OF.get(alias_in(name))


def columns_for(role: str, names: Iterable[str]) -> list[str]:
    """The columns whose last name is one of this role's, with the best first."""
    by_alias = {plain(name.rpartition(".")[2]): name for name in names}
    return [by_alias[alias] for alias in ROLES[role] if alias in by_alias]


def is_placeholder(ap: str) -> bool:
    return bool(_NO_AP.fullmatch(ap.strip()))


@lru_cache(1 << 16)
def names_an_ap(name: str) -> bool:
    """Whether the name alone makes this an AP's levels."""
    if name.startswith(AP_PREFIX):
        return True
    if mac := _MAC_INSIDE.search(name):
        return not has_word(_ABOUT_AN_AP, name[mac.end() :])
    if _NUMBERED_AP.fullmatch(ap_in(name)):
        return True
    return ap_in(name) != name and not role_of(name) and not has_word(_OTHER_QUANTITY, name)


@lru_cache(1 << 16)
def names_no_ap(name: str) -> bool:
    """Whether the name alone rules that out: an id, a time, another sensor."""
    if names_an_ap(name):
        return False
    return bool(role_of(name)) or has_word(_OTHER_QUANTITY, name) or has_word(_ABOUT_AN_AP, name)


@lru_cache(1 << 16)
def ap_in(name: str) -> str:
    """The AP in a name such as `wifi-<BSSID>` or `AP1_rssi`."""
    if name.startswith(AP_PREFIX):
        return name.removeprefix(AP_PREFIX)
    macs = _MAC_INSIDE.findall(name)
    return str(macs[-1]) if macs else _LEVEL_SUFFIX.sub("", name)


def words_of(name: str) -> list[str]:
    """Without the unit: `robotX (cm)` has the words robot and x."""
    return [word.lower() for word in _WORDS.findall(_UNIT.sub("", name.strip()))]


def has_word(words: re.Pattern[str], name: str) -> bool:
    return any(words.fullmatch(word.lower()) for word in _WORDS.findall(name))
