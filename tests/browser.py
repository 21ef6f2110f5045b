"""Drives headless Chromium through the DevTools protocol, on a pipe."""

import base64
import json
import os
import shutil
import subprocess

_NAMES = "chromium-headless-shell", "chromium", "chromium-browser"
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None) if os.name == "posix" else None

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe "
    "--disable-features=IsolateSandboxedIframes"  # A frame in another process would need its own session.
)


class Browser:
    """One tab. An uncaught exception in a page's script fails the next call."""

    def __init__(self, profile):
        flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads its commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *flags]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._unread, self._calls, self.events = b"", 0, []
        self._session, self._context = {}, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._session = {}
        self._send("Browser.close", {})
        self._process.communicate(timeout=30)

    def call(self, method, **params):
        self._send(method, params)
        while (message := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def _send(self, method, params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, "Chromium has ended"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        if "method" in message:
            self.events.append(message)
        return message

    def open(self, url, *, width=900, height=700, scheme="light"):
        """Load a page afresh. `events` then holds what has happened since."""
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for place in "about:blank", url:  # Else an address that differs only after `#` would load nothing.
            self.events, self._context = [], {}
            self.call("Page.navigate", url=place)
            while not any(event["method"] == "Page.loadEventFired" for event in self.events):
                self._receive()

    def enter_frame(self):
        """Run scripts in the page's frame from now on, until the next `open`."""
        made = [event for event in self.events if event["method"] == "Runtime.executionContextCreated"]
        self._context = {"contextId": made[-1]["params"]["context"]["id"]}

    def run(self, script):
        options = {"returnByValue": True, "awaitPromise": True, **self._context}
        result = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector):
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def play(self, *names):
        """Click the moves of these names, one after another."""
        for name in names:
            self.click(f"#moves li:nth-child({self.texts('#moves bdi').index(str(name)) + 1}) button")

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text="\r" * (key == "Enter"))
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
