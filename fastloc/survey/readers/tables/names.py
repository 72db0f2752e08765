"""What a column's name, or a JSON key, says about its content."""

import re
from collections.abc import Iterable
from functools import lru_cache

MAC = r"[0-9A-Fa-f]{2}(?:[:-][0-9A-Fa-f]{2}){5}"
AP_PREFIX = "ap:"  # makes any name an AP's

# Where a table has several names for one role, the earliest here wins.
_ALIASES = {
    "ap": "bssid mac macaddress macaddr apmac ap apid apname accesspoint wap wapid beacon beaconid "
    "address addr ssid essid minor",
    "rssi": "rssi rss dbm rssidbm signaldbm leveldbm rssivalue signal signalstrength signallevel "
    "strength level quality power",
    "scan": " ".join(
        thing + suffix
        for thing in ("scan", "sample", "fingerprint", "measurement")
        for suffix in ("id", "no", "nr", "num", "number", "index", "idx", "")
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
_LEVEL_SUFFIX = re.compile(r"(?i)(?<=.)([_ ](rssi?|dbm|mean|avg)|\s*[(\[](dbm|rssi?|%)[)\]])+$")
_NUMBERED_AP = re.compile(
    r"(?i)(w?ap|mac|bssid|rssi?|beacon|router|wifi|wlan)([_ -]?(value|w?ap))?[_ -]?\d+"
    r"|[0-9a-f]{12}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}"
)
_MAC_INSIDE = re.compile(rf"(?<![0-9A-Fa-f]){MAC}(?![0-9A-Fa-f])")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_UNIT_WORD = re.compile(r"[cm]m|ft|px|pixels?|rad")
_ABOUT_AN_AP = (
    r"ch|chan|channel|freq|frequency|mhz|snr|noise|age|rtt|tx|dist|distance|std|var|min|max|count"
)
_AP_PROPERTY = re.compile(rf"(?i){MAC}[_ .-]({_ABOUT_AN_AP})(?![a-z])|^({_ABOUT_AN_AP})_")
_NO_AP = re.compile(  # written in place of a name that is missing or hidden
    r"(?i)|none|null|nil|nan|n/?a|undefined|redacted|not available|<.*>|[-?]+|"
    r"\W?(unknown|hidden)([ _](ssid|network))?\W?|(00|[xf*]{2})([:-](00|[xf*]{2})){5}"
)
# A coordinate, time or room beside one of these words is not the ground truth.
NOT_THE_TRUTH = re.compile(
    r"(geo)?mag\w*|acc|accel\w*|gyro?\w*|grav\w*|rot\w*|orientation|quat\w*|vel\w*|linear|"
    r"angular|imu|gps|gnss|w?aps?|beacon|anchor|est\w*|pred\w*|guess\w*|err\w*|std|var|delta"
)
_OTHER_QUANTITY = re.compile(
    r"(user|space|scene|session|row|ref|point|rp)?id|idx|index|unnamed|row|seq|number|"
    r"user|session|times?|timestamp|date|year|month|hour|minute|second|elapsed|duration|"
    r"([abgmp]|geo|(geo)?mag(n|net|netic|netometer|neticfield)?|acc|accel|gyro?|rot|ori)[xyzw]|"
    r"(geo)?mag(n|netic|netometer|neticfield|nitude)?|acc|accel\w*|gyro?|gyroscope|gravity|"
    r"compass|pitch|roll|yaw|angle|rotation|orientation|azimuth|heading|pressure|baro\w*|temp|"
    r"temperature|humidity|lux|battery|accuracy|alt|altitude|height|elevation|speed|gps|lat|lon|"
    r"latitude|longitude|pos|position|coord|offset|error|mean|avg|average|median|best|strongest|"
    r"sum|total|raw|filtered|smoothed|rsrp|rsrq|weight|notes?|comments?|remarks?|[xyz]|"
    + _ABOUT_AN_AP
)


@lru_cache(1 << 16)
def plain(name: str) -> str:
    """A name without its case, unit, spaces and punctuation."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name.strip().lower()))


def unit_of(name: str) -> str:
    found = _UNIT.search(name.strip().lower())
    words = filter(_UNIT_WORD.fullmatch, words_of(name))
    return (found[1] or found[2]) if found else next(words, "")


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
    """Whether the name alone shows that the column holds an AP's levels."""
    has_suffix = ap_in(name) != name and not _MAC_INSIDE.search(name)
    return is_ap_id(name) or (has_suffix and not role_of(name) and not _names_a_quantity(name))


def is_ap_id(name: str) -> bool:
    """Whether this is a BSSID, a name such as WAP001, or any name with the prefix."""
    if name.startswith(AP_PREFIX) or _NUMBERED_AP.fullmatch(ap_in(name)):
        return True
    return bool(_MAC_INSIDE.search(name)) and not _AP_PROPERTY.search(name)


@lru_cache(1 << 16)
def names_no_ap(name: str) -> bool:
    """Whether the name shows that the column holds an id, a time or another sensor's values."""
    is_other = role_of(name) or _names_a_quantity(name) or _MAC_INSIDE.search(name)
    return bool(is_other) and not names_an_ap(name)


def _names_a_quantity(name: str) -> bool:
    """One word of several is not enough: `Max's iPhone` is a network."""
    words = [word for word in words_of(name) if word not in ("rssi", "rss", "dbm", "wifi", "ap")]
    return 2 * sum(bool(_OTHER_QUANTITY.fullmatch(word)) for word in words) >= max(len(words), 1)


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
