"""The process around the commands: signals, error messages and exit codes."""

import gc
import io
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from neonate.cli import commands, answers  # noqa: F401  # isort: skip
from neonate.cli.app import app
from neonate.console import say
from neonate.errors import NeonateError
from neonate.wording import as_command


@as_command()
def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe may not take every script.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Searching torch's objects for garbage as it loads is slow.
    gc.set_threshold(10_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="neonate")
    except SystemExit as leaving:
        # Typer turns an interruption into a silent exit, so look for it among the causes.
        cause: BaseException | None = leaving
        while cause and not isinstance(cause, KeyboardInterrupt):
            cause = cause.__context__
        if cause is None:
            raise
        say(f"Interrupted.{_how_to_resume(getattr(cause, 'folder', None))}")
        sys.exit(1)
    except (NeonateError, OSError) as error:
        say(f"Error: {error}{_how_to_resume(getattr(error, 'folder', None))}")
        sys.exit(getattr(error, "exit_code", 1))


def _how_to_resume(folder: Path | None) -> str:
    if folder is None or os.environ.get("RANK", "0") != "0":
        return ""
    words = sys.argv[1:]
    if not any(word.split("=")[0] == "--out" for word in words):
        words += ["--out", str(folder)]
    if words[0] in ("train", "pretrain") and "--resume" not in words:
        words.append("--resume")
    launcher = ["neonate"]
    if (processes := os.environ.get("LOCAL_WORLD_SIZE", "1")) != "1":
        launcher = ["torchrun", "--nproc-per-node", processes, "-m", "neonate"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f" To resume, run:\n{join(launcher + words)}"
