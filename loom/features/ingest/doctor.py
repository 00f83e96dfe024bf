"""Check what reads files, for the doctor. The checks load no model and cost nothing."""

import os
from collections.abc import Iterator

from loom.convert import formats
from loom.convert.readers import uses_mathpix
from loom.core.finding import FAIL, OFF, OK, Finding
from loom.vault.vault import Vault

MATHPIX_SECONDS = 8


def converters(vault: Vault) -> Iterator[Finding]:
    settings = vault.settings
    yield Finding(OK, "Documents, tables and zips are read on this machine.")
    if advice := formats.missing_extra(formats.IMAGE):
        yield Finding(OFF, f"Mathpix reads only what is not private. {advice}" if uses_mathpix(settings) else advice)
    else:
        yield Finding(OK, "Photos and scans can be read on this machine.")
    model = settings.whisper_model
    is_folder = os.path.isdir(model) or model.startswith(("/", "."))
    if advice := formats.missing_extra(formats.AUDIO):
        yield Finding(OFF, advice)
    elif is_folder and not os.path.isfile(f"{model}/model.bin"):
        yield Finding(FAIL, f"{model} holds no model.bin. Set LOOM_WHISPER_MODEL to a model's name or folder.")
    else:
        yield Finding(OK, f"Recordings are read by {model}{'' if is_folder else ', which is downloaded on first use'}.")


def mathpix(vault: Vault) -> Iterator[Finding]:
    from loom.convert.mathpix import Mathpix, MathpixError

    try:
        with Mathpix(vault.settings, MATHPIX_SECONDS) as service:
            service.check_keys()
    except MathpixError as error:
        yield Finding(FAIL, str(error))
    else:
        yield Finding(OK, "Mathpix answers, and does not reject the keys.")
