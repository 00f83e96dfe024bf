"""Find notes by their words, their meaning and their links."""

from loom.core.feature import Check, Every, Feature, Op

FEATURE = Feature(
    __name__,
    "List the notes that match, best first.",
    group="Ask and save",
    operations=[
        Op("ops:search", cli="search", chat="/search", read_only=True),
        Op("ops:links", cli="links", tool="links", everyday=True, read_only=True, for_skills=True),
        Op("similar:similar", cli="similar", chat="/similar", tool="similar", read_only=True, for_skills=True),
        Op("ops:update_index", cli="index", group="Run"),
        Op("ops:evaluate", cli="eval", read_only=True, group="Run"),
        Op("tools:search", tool="search", everyday=True, read_only=True, for_skills=True),
        Op("tools:read", tool="read", everyday=True, read_only=True, for_skills=True),
        Op("documents:search", http="GET /rag/search", read_only=True),
        Op("documents:list_documents", http="GET /rag/documents", read_only=True),
        Op("documents:read_document", http="GET /rag/documents/{id:path}", read_only=True),
        Op("documents:read_source", http="GET /source", read_only=True),
        Op("reading:show", http="GET /note", read_only=True),
        Op("reading:read_file", http="GET /file", http_file=True, read_only=True),
        Op("reading:pdf_page", http="GET /pdf-page", read_only=True),
    ],
    upkeep=[
        Every(
            "every 1h",
            "embed",
            "upkeep:embed_for_a_while",
            "Make the vectors for new and edited notes",
            has_work="upkeep:has_work",
        )
    ],
    doctor=[
        Check("search", "upkeep:check_index"),
        Check("meaning", "upkeep:check_vectors", only_if=(lambda settings: settings.embed != "off", "LOOM_EMBED=auto")),
    ],
)
