"""Cameras for tests."""

import random
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import cv2
import numpy as np

from edgeiris_capture.frame import Frame
from edgeiris_capture.rig import CameraRig
from edgeiris_capture.source import Source


def drawn_disc(noise=0.0, radius=110, level=110):
    image = np.full((640, 640), 200, np.uint8)
    cv2.circle(image, (320, 320), radius, level, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(image, (320, 320), radius * 3 // 8, 15, cv2.FILLED)
    return cv2.convertScaleAbs(image + np.random.default_rng(0).normal(0, noise, image.shape))


def with_noise(image, seed):
    """As a live sensor never repeats itself."""
    noisy = image.copy()
    noisy[0, :64] = np.random.default_rng(seed).integers(256, size=64)
    return noisy


class Scripted(Source):
    """Shows `images` over and over at 100 frames a second, and raises `fault` after `lasts` of them."""

    kind, live = "camera", True

    def __init__(self, images, fault=None, lasts=None, real_time=False):
        self.images, self.fault, self.lasts = images, fault, lasts
        self.is_open, self.sent, self._real_time = False, 0, real_time
        self.rig = CameraRig({self: {}})

    def frames(self):
        self.is_open = True
        try:
            for number in count():
                if self.lasts is not None and number >= self.lasts:
                    raise self.fault
                time.sleep(0.01)
                # By default timestamps run fast, so that a guided enrolment is quick.
                timestamp_ns = time.monotonic_ns() if self._real_time else number * 10**8
                if self.throttle.admits("left", timestamp_ns):
                    self.sent += 1
                    # In turn, a check that looks at a steady pace could meet the same image every time.
                    images = self.images
                    image = random.Random(number).choice(images) if self._real_time else images[number % len(images)]
                    yield Frame(with_noise(image, number), "left", timestamp_ns)
        finally:
            self.is_open = False


@contextmanager
def mjpeg_camera(images):
    """An HTTP camera on loopback. Its `mode` is live, frozen, silent, corrupt or hangs_up."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for number in count():
                    if closing.wait(0.02) or (server.mode == "hangs_up" and number == 5):
                        return
                    shown = 0 if server.mode == "frozen" else number
                    image = with_noise(server.images[shown % len(server.images)], shown)
                    data = cv2.imencode(".jpg", image)[1].tobytes()
                    if server.mode == "corrupt" and number % 3 == 2:
                        data = data[:100]
                    if server.mode != "silent":
                        head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
                        self.wfile.write(head + data + b"\r\n")

        def log_message(self, *_):
            pass

    closing = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.images, server.mode, server.url = images, "live", f"http://127.0.0.1:{server.server_port}/eye"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            closing.set()
            server.shutdown()


def wait_until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
