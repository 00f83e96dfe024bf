"""Keep a file as it came, and extract its text into a raw note."""

from loom.core.feature import Feature, Op

FEATURE = Feature(
    __name__,
    "",
    group="Grow a wiki",
    operations=[
        Op("uploads:upload", http="POST /rag/upload", http_status=202),
        Op("uploads:upload_status", http="GET /rag/upload/{id}", read_only=True),
    ],
)
