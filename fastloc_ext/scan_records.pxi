# A scan as devices give it: a list of records such as {"bssid": "00:14:bf:b1:97:8a", "rssi": -38}.
# Android's keys, "BSSID" and "level", are accepted too.

cdef object _ABSENT = object()


cpdef bint is_record_list(object scan) except -1:
    """Whether this is a list of records. A list of {AP: dBm} dicts is a window instead."""
    if not isinstance(scan, (list, tuple)) or not scan or not isinstance(scan[0], dict):
        return False
    cdef dict first = dict(scan[0]) if type(scan[0]) is not dict else scan[0]
    if "bssid" in first or "BSSID" in first:
        return True
    # A record that names its AP under another key must be refused, not read as unknown APs.
    return "rssi" in first and str in map(type, first.values())


cpdef tuple split_records(object records, object error):
    """Return the APs and the levels, as two lists. Raises `error` for a malformed record."""
    cdef list aps = [], levels = []
    cdef dict fields
    for record in records:
        if not isinstance(record, dict):
            raise error(f"a scan's records must all be dicts, but one is a {type(record).__name__}")
        fields = record if type(record) is dict else dict(record)
        ap, level = fields.get("bssid", _ABSENT), fields.get("rssi", _ABSENT)
        if ap is _ABSENT:
            ap = fields.get("BSSID", _ABSENT)
        if level is _ABSENT:
            level = fields.get("RSSI", fields.get("level", _ABSENT))
        if ap is _ABSENT or level is _ABSENT:
            raise error(f"a record needs the keys 'bssid' and 'rssi', but one has {list(fields)}")
        if ap is not None:  # a phone that lacks a permission hides the BSSID
            aps.append(ap)
            levels.append(level)
    return aps, levels
