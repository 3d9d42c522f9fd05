"""A Python process that ends with its parent, however that ends.

It is a plain subprocess. `multiprocessing` would run a script with no `__main__` guard again, and
cannot start a process from inside a joblib job.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from udsr_cli.engine.threads import ONE_THREAD


class Child:
    def __init__(self, serve: Callable[[Connection], None]) -> None:
        """`serve`, a module's function, runs there with the other end of `connection`."""
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                process_group=0,  # Ctrl-C is for the parent
            )
        self.connection.send(serve)

    def ending(self) -> str:
        """How it died, once its connection has closed."""
        code = self.process.wait()
        return (signal.strsignal(-code) if code < 0 else None) or f"exit status {code}"

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


def _main(connection: Connection) -> None:
    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    # Slurm signals every process of a job. The parent must get to save what this one has found.
    for number in (signal.SIGTERM, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError):  # the parent is gone
        connection.recv()(connection)


if __name__ == "__main__":
    _main(Connection(int(sys.argv[1])))
