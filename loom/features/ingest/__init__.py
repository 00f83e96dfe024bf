"""Keep files in the vault, and read each into a raw note that can be searched and quoted."""

from loom.core.feature import Check, Feature, Op, Steps, Task
from loom.core.settings.values import Field, Given, switch

UPLOAD = "upload"


class IngestSettings(Given):
    fetch_private_addresses = Field(switch, "0", "Let Loom fetch pages from this machine and its local network.")


FEATURE = Feature(
    __name__,
    "Keep files in the vault, and read their text.",
    group="Grow a wiki",
    settings=IngestSettings,
    operations=[
        Op("ops:ingest", cli="ingest"),
        Op("tools:ingest", tool="ingest"),
        Op("uploads:upload", http="POST /rag/upload", http_status=202),
        Op("uploads:upload_status", http="GET /rag/upload/{id}", read_only=True),
    ],
    tasks=[Task(UPLOAD, "uploads:read_upload", in_server=True)],
    steps=[Steps("tasks", "drop:steps")],
    doctor=[
        Check("extraction", "doctor:converters"),
        Check(
            "mathpix",
            "doctor:mathpix",
            only_if=(
                lambda given: (
                    given.extraction == "mathpix" or (given.extraction == "auto" and bool(given.mathpix_app_key))
                ),
                "LOOM_EXTRACTION=mathpix",
            ),
            needs=["mathpix_app_id", "mathpix_app_key"],
        ),
    ],
    skills=["ingest"],
)
