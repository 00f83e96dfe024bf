"""Say yes or no to what Loom proposes, and see or take back what it has changed."""

from loom.core.feature import Feature, Op, Steps

FEATURE = Feature(
    __name__,
    "Decide on proposals, and undo changes.",
    group="Review",
    needs=["search"],
    operations=[
        Op(
            "ops:proposals",
            cli="proposals",
            chat="/proposals",
            tool="list_proposals",
            read_only=True,
            for_skills=True,
            in_plain_words=True,
        ),
        Op(
            "ops:approve",
            cli="approve",
            chat=("/approve", "/yes"),
            http="POST /approve/{id}",
            http_as_owner=True,
            busy="Working",
        ),
        Op("ops:dismiss", cli="dismiss", chat=("/dismiss", "/no"), http="POST /dismiss/{id}", http_as_owner=True),
        Op(
            "ops:changes",
            cli="changes",
            chat="/changes",
            tool="list_changes",
            http="GET /changes",
            http_as_owner=True,
            read_only=True,
            for_skills=True,
        ),
        Op("ops:diff", cli="diff", chat="/diff", http="GET /changes/{id}", http_as_owner=True, read_only=True),
        Op("ops:diff", chat="/show", read_only=True),  # on its own, so that the help lists both names
        Op("ops:undo", cli="undo", chat="/undo", http="POST /undo/{id}", http_as_owner=True),
        Op("listing:list_decisions", http="GET /decisions", http_as_owner=True, read_only=True),
        Op("ops:read_decision", http="GET /decision/{id}", http_as_owner=True, read_only=True),
    ],
    steps=[Steps("builder", "steps:proposal_steps", first=True)],
)
