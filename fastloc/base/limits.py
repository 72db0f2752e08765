"""Limits on the size of input. Larger input is refused before it is processed."""

MAX_APS = 1_000_000
MAX_SCANS = 50_000_000
MAX_LINE_BYTES = 16 << 20
MAX_FILE_BYTES = 4 << 30  # after decompression
MAX_MODEL_BYTES = 2 << 30
MAX_DENSE_CELLS = 1 << 30  # scans × APs, wherever a dense table is needed
MAX_CATEGORIES = 65_535  # of one nominal attribute

WEAKEST_DBM = -150.0
STRONGEST_DBM = 30.0
UNHEARD_MARKER = 100  # in every survey and scan, this level means "not heard"
MAX_MARKERS = 8  # how many other such markers a survey or a model can store
