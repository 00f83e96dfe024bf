"""What a model hands in for a source."""

import json
import re

from tests.support.model import call, say


def claim(path, quote, text=None, **more):
    return {"text": text or quote, "evidence": [{"path": path, "quote": quote}], **more}


def written(path, quote, *titles, **more):
    concepts = [{"title": title, "claims": [claim(path, quote)], **more} for title in titles]
    return {"source": path, "summary": [claim(path, quote)], "concepts": concepts}


def brief_of(request):
    return json.loads(request.prompt[request.prompt.index('{"') :])


def writes_up(*titles):
    """A model that quotes the source's first sentence for each of these concepts, and gives up if that is refused."""

    def respond(request):
        if not (source := brief_of(request).get("source")):
            return say("I write no overview.")
        quote = re.search(r"(?m)^[A-Z][^\n:]*?\.", source["text"])[0]
        return say("No.") if request.results else call("write_wiki", **written(source["path"], quote, *titles))

    return respond
