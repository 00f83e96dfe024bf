"""Turn the LaTeX in a bibliography's field into the text that it would print. Math stays as it is written."""

import re
from functools import cache
from typing import Any

# These are all that most fields have, and the decoder takes milliseconds for an abstract.
BRACE_OR_ESCAPE = re.compile(r"\\([%&_#])|[{}]")
NEEDS_DECODER = re.compile(r"\\(?![%&_#])|[$~]|--|``|''")
BARE_SIGN = re.compile(r"(?<!\\)[%&]")  # LaTeX would take it for a comment or a column, but the writer meant the sign
DOLLAR = re.compile(r"(?<!\\)\$")
ADDRESS = re.compile(r"\\(?:url|href)\{([^{}]*)\}|https?://[^\s{}]+")
AROUND = {"textsuperscript": "<sup>{}</sup>", "textsubscript": "<sub>{}</sub>", "mkbibquote": "“{}”", "enquote": "“{}”"}
AROUND |= {
    "mkbibsuperscript": AROUND["textsuperscript"],
    "mkbibparens": "({})",
    "mkbibbrackets": "[{}]",
    "noopsort": "",
}
STYLES = ("mkbibemph", "mkbibitalic", "mkbibbold", "texttt", "textsf", "textup", "textnormal", "mbox", "NoCaseChange")
SWITCHES = ("relax", "protect", "em", "it", "bf", "sc", "tt", "rm", "sl", "itshape", "bfseries", "scshape", "-", "/")


def as_text(latex: str) -> str:
    if not NEEDS_DECODER.search(latex):
        return BRACE_OR_ESCAPE.sub(r"\1", latex)
    if len(DOLLAR.findall(latex)) % 2:  # a price, and no math
        latex = DOLLAR.sub(r"\\$", latex)
    latex = BARE_SIGN.sub(r"\\\g<0>", ADDRESS.sub(_spelt_out, latex))
    decoder, context = _decoder()
    return str(decoder.latex_to_text(latex, latex_context=context))


def _spelt_out(address: re.Match[str]) -> str:
    """Keep the signs of an address, in which `~` is no space."""
    text = address[0] if address[1] is None else address[1]
    text = text.replace("~", r"\textasciitilde{}").replace("--", "-{}-")
    return f"{text} " if address[0].startswith(r"\href") else text


@cache
def _decoder() -> tuple[Any, Any]:
    from pylatexenc import latex2text, latexencode, latexwalker, macrospec  # type: ignore[import-untyped]

    printed = latex2text.get_default_latex_context_db()
    signs = {
        found[1]: chr(code)
        for code, latex in sorted(latexencode.get_builtin_uni2latex_dict().items(), reverse=True)
        if (found := re.fullmatch(r"\\(\w+)", latex)) and not printed.get_macro_spec(found[1])
    }
    signs |= {"textless": "<", "textgreater": ">", "textbar": "|", "LaTeX": "LaTeX", "TeX": "TeX", "par": "\n"}
    forms = AROUND | dict.fromkeys(STYLES, "{}")
    own = signs | dict.fromkeys(SWITCHES, "") | {name: form.format("%s") for name, form in forms.items()}
    printed.add_context_category("loom", [latex2text.MacroTextSpec(*each) for each in own.items()], prepend=True)
    # The library drops a command that it does not know, which could be a unit.
    printed.set_unknown_macro_spec(latex2text.MacroTextSpec("", lambda node: f"{node.latex_verbatim().strip()} "))
    parsed = latexwalker.get_default_latex_context_db()
    parsed.add_context_category("loom", [macrospec.MacroSpec(name, "{") for name in forms], prepend=True)
    return latex2text.LatexNodes2Text(printed, math_mode="verbatim"), parsed
