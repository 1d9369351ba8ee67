"""Runs `warpfuse-go` behind pipes."""

import json
import os
import subprocess
import tempfile
import threading

PROGRAM = os.environ.get("WARPFUSE_GO", "build/bin/warpfuse-go")
PATIENCE_SECONDS = 120


class Client:
    """An engine that hangs is killed, so that its test fails."""

    def __init__(self, *arguments):
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self.process = subprocess.Popen(
            [PROGRAM, *arguments, "--device", "cpu", "--threads", "1"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        self._watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        self._watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._watchdog.cancel()
        self.process.kill()
        self.process.__exit__(*exception)
        self._log.close()

    def send(self, *requests):
        """Bytes go as they are."""
        for request in requests:
            line = request if isinstance(request, bytes) else json.dumps(request).encode()
            self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, f"the engine ended with status {self.process.wait()}:\n{self.log()}"
        return json.loads(line)

    def ask(self, request):
        self.send(request)
        return self.receive()

    def finish(self):
        """Ends the input, and returns the replies that were still to come."""
        self.process.stdin.close()
        replies = [json.loads(line) for line in self.process.stdout]
        assert self.process.wait() == 0, f"status {self.process.returncode}:\n{self.log()}"
        return replies

    def log(self):
        self._log.seek(0)
        return self._log.read()
