"""Draw a cluster on a JSON Canvas."""

from collections.abc import Sequence
from typing import Any

from loom.vault.names import digest

WIDTH, HEIGHT, GAP = 400, 240, 60  # of the cards on a canvas
HUB_X, CONCEPT_X, SOURCE_X = 0, 700, 1400


def with_cards(canvas: dict[str, Any], hub: str, source: str, concepts: Sequence[str]) -> dict[str, Any]:
    """Add cards to a JSON Canvas. None is moved or removed, so the owner's own arrangement stays."""
    nodes, edges = canvas.setdefault("nodes", []), canvas.setdefault("edges", [])

    def card(path: str, x: int) -> str:
        if found := next((node for node in nodes if node.get("file") == path), None):
            return str(found["id"])
        column = (node for node in nodes if node["x"] < x + WIDTH and node["x"] + node["width"] > x)
        y = max((int(node["y"] + node["height"]) + GAP for node in column), default=0)
        place = {"x": x, "y": y, "width": WIDTH, "height": HEIGHT}
        nodes.append({"id": digest(f"{path} {len(nodes)}".encode()), "type": "file", "file": path, **place})
        return str(nodes[-1]["id"])

    def join(start: str, end: str) -> None:
        if start != end and not any({edge["fromNode"], edge["toNode"]} == {start, end} for edge in edges):
            ends = {"fromNode": start, "fromSide": "right", "toNode": end, "toSide": "left"}
            edges.append({"id": digest(f"{start} {end}".encode()), **ends})

    centre, cited = card(hub, HUB_X), card(source, SOURCE_X)
    for concept in [card(path, CONCEPT_X) for path in concepts] or [centre]:
        join(centre, concept)
        join(concept, cited)
    return canvas
