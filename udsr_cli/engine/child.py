"""A Python process that ends with its parent, however that ends.

It is a plain subprocess, and messages go through its standard input and output, as they can on
every system. `multiprocessing` would run a script with no `__main__` guard again, and cannot start
a process from inside a joblib job.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from udsr_cli.engine.threads import ONE_THREAD

# The messages begin after this line, since Python's start-up hooks may print before it.
_GREETING = b"udsr's messages\n"


class Channel:
    """Messages to and from another process. A thread reads them as they come."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._outgoing = outgoing
        self._inbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._write(_GREETING)
        self.reader = threading.Thread(target=self._read, args=[incoming], daemon=True)
        self.reader.start()

    def send(self, message: Any) -> None:
        # Pickled twice, so that the other side's reader imports nothing and notices the end.
        self._write(pickle.dumps(pickle.dumps(message)))

    def receive(self) -> Any:
        """Wait for the next message. Raises EOFError once the other process is gone."""
        if (message := self._inbox.get()) is None:
            self._inbox.put(None)
            raise EOFError
        return pickle.loads(message)

    @property
    def has_news(self) -> bool:
        """Whether `receive` would not wait."""
        return not self._inbox.empty()

    def _write(self, content: bytes) -> None:
        with suppress(OSError, ValueError):  # the other process is gone, as `receive` will say
            self._outgoing.write(content)
            self._outgoing.flush()

    def _read(self, incoming: IO[bytes]) -> None:
        with incoming, suppress(EOFError, OSError, pickle.UnpicklingError):
            any(line.endswith(_GREETING) for line in incoming)
            while True:
                self._inbox.put(pickle.load(incoming))
        self._inbox.put(None)


class Child(Channel):
    def __init__(self, serve: Callable[[Channel], None]) -> None:
        """`serve`, a module's function, runs there with the other end of this channel."""
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            # Ctrl-C is for the parent. Windows ignores the first of these, and has the second.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self.process.stdout and self.process.stdin
        super().__init__(self.process.stdout, self.process.stdin)
        self.send(serve)

    def ending(self) -> str:
        """How it died, once `receive` has said that it is gone."""
        code = self.process.wait()
        return (signal.strsignal(-code) if code < 0 else None) or f"exit status {code}"

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):  # it had not read all that was sent
            self._outgoing.close()


def _main() -> None:
    # The channel gets the pipes to itself, so that no library reads or prints there.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    with suppress(ImportError, AttributeError, OSError):  # where the system allows it
        import fcntl

        # The parent's reader waits for the GIL after each pipeful, and a report is several.
        fcntl.fcntl(outgoing, fcntl.F_SETPIPE_SZ, 2**18)
    channel = Channel(incoming, outgoing)

    def end_with_parent() -> None:
        channel.reader.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    # Slurm signals every process of a job. The parent must get to save what this one has found.
    for name in ("SIGTERM", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    with suppress(EOFError):  # the parent is gone
        channel.receive()(channel)


if __name__ == "__main__":
    _main()
