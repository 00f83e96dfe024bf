"""Record a spoken explanation with one of the system's programs, and transcribe it on this machine."""

import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from loom.convert import formats
from loom.convert.archives import MAX_FILE_BYTES
from loom.convert.extracted import without_times
from loom.core.errors import NotFound, Unavailable, UsageError
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work import transcripts

MICROPHONE = "-f avfoundation -i :default" if sys.platform == "darwin" else "-f alsa -i default"
RECORDERS = {  # each takes the file last, and closes it properly on an interrupt
    "parecord": "--file-format=wav --rate=16000 --channels=1",
    "arecord": "-q -f S16_LE -r 16000 -c 1",
    "rec": "-q -c 1",
    "ffmpeg": f"-nostdin -loglevel error {MICROPHONE} -ar 16000 -ac 1",
}
NO_RECORDER = "No recorder was found. Install alsa-utils, pulseaudio-utils, sox or ffmpeg, or pass --audio FILE."
STOP_SECONDS = 5
EMPTY_WAV_BYTES = 100


def recorder() -> str | None:
    return next(filter(shutil.which, RECORDERS), None)


def record(vault: Vault, until: Callable[[], object]) -> Path:
    """Record into the transcripts' folder. Among the attachments, its text would count as the owner's notes."""
    vault.require_home()
    if not (program := recorder()):
        raise Unavailable(NO_RECORDER)
    if advice := formats.missing_extra(formats.AUDIO):
        raise Unavailable(advice)
    file = vault.root / transcripts.folder_of(vault, "feynman") / "voice" / f"{vault.now():%Y-%m-%d} {new_id()}.wav"
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as log:
        command = [program, *RECORDERS[program].split(), str(file)]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            until()
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        if file.exists() and file.stat().st_size > EMPTY_WAV_BYTES:
            return file
        file.unlink(missing_ok=True)
        log.seek(0)
        why = one_line(log.read().decode(errors="replace"), 200)
    cause = f" ({why})" if why else ""
    raise Unavailable(f"{program} recorded nothing{cause}. Check the microphone, or pass --audio FILE.")


def words_in_audio(vault: Vault, file: Path) -> tuple[str, str]:
    """Transcribe a recording. Also say what went wrong, if the words are only a part."""
    from loom.convert.readers import convert

    if not file.is_file():
        raise NotFound(f"There is no file {file}. Check the path.")
    if formats.format_of(file.name) != formats.AUDIO or file.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"Give a recording of up to {MAX_FILE_BYTES // 1_000_000} MB, such as Ogg, MP3, M4A or WAV.")
    found = convert(vault.settings, file.name, file.read_bytes(), may_send=False)
    if not found.text.strip():
        raise Unavailable(f"{found.problem} The recording is {file}.")
    return without_times(found.text), found.problem or ""
