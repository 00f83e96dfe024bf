"""The disk that the vault and Loom's own folders are on, and how it is made full."""

import os
import resource
import shutil
import subprocess
from contextlib import suppress

SIZE = "500m"


class SmallDisk:
    """A tmpfs, which only root may mount. A flush to it costs nothing, so it is faster than a real disk."""

    about = f"a tmpfs of {SIZE}B that is filled to the last block"

    def __init__(self, folder):
        self.folder = folder
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "soak", folder], check=True, capture_output=True)

    def fill(self, pids):
        """Called again and again, since whatever Loom deletes makes room."""
        with suppress(OSError), (self.folder / "filler").open("ab") as filler:
            os.posix_fallocate(filler.fileno(), filler.tell(), shutil.disk_usage(self.folder).free)

    def free(self, pids):
        (self.folder / "filler").unlink(missing_ok=True)

    def close(self):
        """What was on it stays, to be looked at."""
        kept = self.folder.with_name("kept")
        try:
            self.free(())
            shutil.copytree(self.folder, kept, symlinks=True)
        finally:
            subprocess.run(["umount", "--lazy", self.folder], check=True)
        kept.replace(self.folder)


class SizeLimit:
    about = "a limit of 0 bytes on the files that the workers write"

    def fill(self, pids):
        self._limit(pids, 0)

    def free(self, pids):
        self._limit(pids, resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def close(self):
        pass

    def _limit(self, pids, size):
        for pid in pids:
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


def disk_at(folder, *, may_mount):
    folder.mkdir(parents=True)
    with suppress(OSError, subprocess.CalledProcessError):
        if may_mount:
            return SmallDisk(folder)
    return SizeLimit()
