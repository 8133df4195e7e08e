"""The editor's side of Godot's remote debugger protocol, for an engine that it starts on a throw-away project."""

import contextlib
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from support import Files, Launch, Run
from variants import Packet, encode

# Only a hang takes this long.
TIMEOUT_SECONDS = 30
# The scope of a frame's local variables.
LOCAL = 0


class Frame(NamedTuple):
    function: str
    # The text of the line, without its indentation.
    code: str
    line: int
    locals: dict


class Stop(NamedTuple):
    reason: str
    can_continue: bool
    # The innermost comes first.
    frames: list[Frame]

    @property
    def place(self) -> tuple[str, str]:
        return self.frames[0].function, self.frames[0].code

    @property
    def functions(self) -> list[str]:
        return [frame.function for frame in self.frames]


class Editor:
    def __init__(self, connection: socket.socket, project: Path):
        self.connection = connection
        self.project = project
        self.deadline = time.monotonic() + TIMEOUT_SECONDS
        # Every stop and value that the engine has shown.
        self.transcript: list = []
        self.signatures: dict[int, str] = {}
        # The first message tells the main thread's id.
        self.thread = 0
        self.expect("set_pid")

    def send(self, name: str, *arguments):
        packet = encode([name, self.thread, list(arguments)])
        self.connection.sendall(struct.pack("<I", len(packet)) + packet)

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            self.connection.settimeout(max(self.deadline - time.monotonic(), 0.001))
            # The engine holds back each message until the last is acknowledged, which Linux otherwise delays by 40 ms.
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, True)
            if not (part := self.connection.recv(size - len(data))):
                raise ConnectionError("the engine has closed the connection")
            data += part
        return data

    def expect(self, wanted: str | None) -> list:
        """Skips to the next message of that name, but never past a stop."""
        while True:
            name, thread, arguments = Packet(self.read(Packet(self.read(4)).number())).variant()
            if name in ("set_pid", "debug_enter"):
                self.thread = thread
            elif name == "servers:function_signature":
                self.signatures[arguments[1]] = arguments[0]
            if name == wanted:
                return arguments
            assert name != "debug_enter", f"the engine stops unexpectedly: {self.describe(arguments)}"

    def lines(self, path: str) -> list[str]:
        return [line.strip() for line in (self.project / path.removeprefix("res://")).read_text().splitlines()]

    def set_breakpoint(self, code: str, enabled: bool = True, script: str = "main.gd"):
        """Finds the line by its text."""
        self.send("breakpoint", f"res://{script}", self.lines(script).index(code) + 1, enabled)

    def describe(self, entered: list) -> Stop:
        self.send("get_stack_dump")
        dump = self.expect("stack_dump")[1:]
        levels = list(zip(dump[::3], dump[1::3], dump[2::3], strict=True))
        for level in range(len(levels)):
            self.send("get_stack_frame_vars", level)
        frames = []
        for path, line, function in levels:
            variables = [self.expect("stack_frame_var") for _ in range(self.expect("stack_frame_vars")[0])]
            values = {name: value for name, scope, _, value in variables if scope == LOCAL}
            frames.append(Frame(function, self.lines(path)[line - 1], line, values))
        return Stop(entered[1], entered[0], frames)

    def wait(self) -> Stop:
        """Waits for the next stop, and reads its whole stack."""
        self.transcript.append(self.describe(self.expect("debug_enter")))
        return self.transcript[-1]

    def arrive(self) -> str:
        """Waits for the next stop, and returns only its reason, which saves two round trips."""
        return self.expect("debug_enter")[1]

    def go(self, command: str = "continue") -> Stop:
        """`step`, `next` and `out` step in, over and out."""
        self.send(command)
        return self.wait()

    def wait_for_output(self, line: str):
        while line not in "\n".join(self.expect("output")[0]).splitlines():
            pass

    def evaluate(self, expression: str, level: int = 0):
        self.send("evaluate", expression, level)
        self.transcript.append(self.expect("evaluation_return")[3])
        return self.transcript[-1]

    def monitors(self) -> dict[str, int]:
        """The custom monitors, which the engine sends once a second."""
        names = self.expect("performance:profile_names")[0]
        return dict(zip(names, self.expect("performance:profile_frame")[-len(names) :], strict=True))

    def start_profiler(self):
        self.send("profiler:servers", True, [64, False])

    def stop_profiler(self) -> dict[str, int]:
        """Returns the calls of each function that has had any."""
        self.send("profiler:servers", False)
        # Six times, the number of servers (none in a total) and a length come before the functions.
        rows = self.expect("servers:profile_total")[8:]
        counts = zip(rows[::5], rows[1::5], strict=True)
        self.transcript.append({self.signatures[key].split("::")[-1]: calls for key, calls in counts if calls})
        return self.transcript[-1]

    def reload(self, script: str, old: str, new: str):
        """Saves an edit. The engine takes it at the end of the frame."""
        path = self.project / script
        path.write_text(path.read_text().replace(old, new))
        self.send("reload_scripts", f"res://{script}")

    def finish(self):
        """Lets a stopped engine run to its end."""
        self.send("continue")
        with contextlib.suppress(ConnectionError):
            self.expect(None)


def debug(files: Files, mode: str, session: Callable[[Editor], None], *flags: str, **switches: str) -> tuple[Run, list]:
    """Runs `main.gd` under `session`, which leaves the engine stopped. Returns the run and the editor's transcript."""
    with tempfile.TemporaryDirectory() as root, socket.create_server(("127.0.0.1", 0)) as server:
        address = "tcp://{}:{}".format(*server.getsockname())
        launch = Launch(root, files, mode, flags=[*flags, "--remote-debug", address], **switches)
        output, errors = Path(root, "output"), Path(root, "errors")
        with output.open("wb") as stdout, errors.open("wb") as stderr:
            engine = subprocess.Popen(**launch.arguments, stdout=stdout, stderr=stderr)
        try:
            server.settimeout(TIMEOUT_SECONDS)
            with server.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                editor = Editor(connection, launch.project)
                session(editor)
                editor.finish()
            engine.wait(TIMEOUT_SECONDS)
        except Exception as error:
            error.add_note(f"In mode {mode}, with these errors:\n{errors.read_text(errors='replace')[-3000:]}")
            raise
        finally:
            engine.kill()
            engine.wait()
        texts = (path.read_text(errors="replace") for path in (output, errors))
        return launch.result(engine.returncode, *texts), editor.transcript
