"""An HTTP service that tracks many devices, and reloads its model when the file changes.

    python examples/tracking_service.py site.floc 8000
    curl localhost:8000 -d '{"device": "cart 7",
                             "scan": [{"bssid": "02:00:00:00:00:01", "rssi": -48}]}'

A request may also have "time" and "heading". The service has no authentication, so it listens only
on this machine.
"""

import json
import sys
import time
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fastloc

MAX_DEVICES, MAX_REQUEST_BYTES = 100_000, 1 << 20


class Service(ThreadingHTTPServer):
    def __init__(self, path, port):
        self.path, self.model, self.loaded = path, fastloc.load(path), None
        # The device that has been silent for longest is forgotten first.
        self.tracker_of = lru_cache(MAX_DEVICES)(lambda device: fastloc.Tracker(self.model))
        super().__init__(("127.0.0.1", port), Handler)

    def reload(self):
        try:
            if (changed := self.path.stat().st_mtime_ns) != self.loaded:
                self.loaded = changed
                self.model = fastloc.load(self.path)
        except (OSError, fastloc.ModelError) as error:
            print(f"Keeping the old model: {error}", file=sys.stderr)

    def track(self, request):
        self.reload()
        tracker = self.tracker_of(request["device"])
        tracker.model = self.model  # the track continues with a new model
        when = request.get("time", time.time())
        return tracker.update(request["scan"], when, request.get("heading")).as_dict()


class Handler(BaseHTTPRequestHandler):
    timeout = 10  # seconds

    def do_POST(self):
        try:
            size = int(self.headers.get("Content-Length", 0))
            if not 0 < size <= MAX_REQUEST_BYTES:
                raise ValueError(f"send 1 to {MAX_REQUEST_BYTES} bytes of JSON")
            status, reply = 200, self.server.track(json.loads(self.rfile.read(size)))
        except (KeyError, TypeError):
            status, reply = 400, {"error": 'send an object with "device" and "scan"'}
        except ValueError as error:  # includes fastloc.InputError
            status, reply = 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    Service(Path(sys.argv[1]), int(sys.argv[2])).serve_forever()
