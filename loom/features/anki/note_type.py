"""Loom's note type in Anki, the same whether it is pushed or imported."""

NOTE_TYPE, TEMPLATE, TAG, ID_FIELD = "Loom card", "Recall", "loom", "LoomId"
FIELDS = ("Front", "Back", "Source", ID_FIELD)
FRONT = "{{Front}}"
BACK = '{{FrontSide}}<hr id="answer">{{Back}}<div class="source">{{Source}}</div>'
CSS = """\
.card { font: 20px/1.5 system-ui, sans-serif; max-width: 36em; margin: 1em auto; padding: 0 1em; }
.source { margin-top: 2em; font-size: 14px; opacity: 0.75; }
pre { overflow-x: auto; }
"""
