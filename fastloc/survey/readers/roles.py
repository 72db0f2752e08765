"""What a column's name, or a JSON key, says about its content."""

import re
from functools import lru_cache

MAC = r"[0-9A-Fa-f]{2}(?:[:-][0-9A-Fa-f]{2}){5}"
AP_PREFIX = "ap:"  # makes any name an AP's

# Where a table has several names for one role, the earliest here wins.
_ALIASES = {
    "ap": "bssid mac macaddress apmac ap apid apname accesspoint wap wapid beacon beaconid ssid",
    "rssi": "rssi rss dbm rssidbm signal signalstrength signallevel strength level quality power",
    "scan": "scan scanid scanno scannumber scanindex sampleid sample fingerprintid fingerprint "
    "measurementid measurement",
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
METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "ft": 0.3048, "feet": 0.3048}

_UNIT = re.compile(
    r"\s*[(\[]([^()\[\]]{1,12})[)\]]$|[_ ](mm|cm|m|met(?:er|re)s|ft|feet|deg|degrees|ms|s|utc)$"
)
_LEVEL_SUFFIX = re.compile(r"(?i)(?<=.)([_ ](rssi?|dbm)|\s*[(\[](dbm|rssi?|%)[)\]])+$")
_NUMBERED_AP = re.compile(
    r"(?i)(w?ap|mac|bssid|rssi?|beacon|router|wifi|wlan)([_ -]?(value|w?ap))?[_ -]?\d+"
    r"|[0-9a-f]{12}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}"
)
_MAC_INSIDE = re.compile(rf"(?<![0-9A-Fa-f]){MAC}(?![0-9A-Fa-f])")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ABOUT_AN_AP = re.compile(r"ch|chan|channel|freq|frequency|mhz|snr|noise|age|rtt|std|bluetooth")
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


def role_of(name: str) -> str | None:
    return _ROLE_OF.get(plain(name))


@lru_cache(1 << 16)
def names_an_ap(name: str) -> bool:
    """Whether the name alone makes this an AP's levels."""
    if name.startswith(AP_PREFIX):
        return True
    if mac := _MAC_INSIDE.search(name):
        return not name.startswith("bluetooth") and not _has_word(_ABOUT_AN_AP, name[mac.end() :])
    if _NUMBERED_AP.fullmatch(ap_in(name)):
        return True
    return ap_in(name) != name and not role_of(name) and not _has_word(_OTHER_QUANTITY, name)


@lru_cache(1 << 16)
def names_no_ap(name: str) -> bool:
    """Whether the name alone rules that out: an id, a time, another sensor."""
    if names_an_ap(name):
        return False
    return bool(role_of(name)) or _has_word(_OTHER_QUANTITY, name) or _has_word(_ABOUT_AN_AP, name)


@lru_cache(1 << 16)
def ap_in(name: str) -> str:
    """The AP in a name such as `wifi-<BSSID>` or `AP1_rssi`."""
    if name.startswith(AP_PREFIX):
        return name.removeprefix(AP_PREFIX)
    macs = _MAC_INSIDE.findall(name)
    return str(macs[-1]) if macs else _LEVEL_SUFFIX.sub("", name)


def _has_word(words: re.Pattern[str], name: str) -> bool:
    return any(words.fullmatch(word.lower()) for word in _WORDS.findall(name))
