"""The default models, as they were fetched from their makers."""

from loom.core.settings import load_settings
from loom.ondevice.models import Models

PASSAGE = "The boiler was serviced by Ann Lee on 3 May. It cost £90."


def test_each_does_its_job(real_models):
    models = Models(load_settings())

    (span,) = models.reader.spans([("Who serviced the boiler?", PASSAGE)])
    answering, other = models.reranker.scores("Who serviced the boiler?", [PASSAGE, "Cats sleep a lot."])
    true, false = models.checker.infer([(PASSAGE, "Ann Lee serviced the boiler."), (PASSAGE, "It was free.")])

    assert PASSAGE[span.start : span.end] == "Ann Lee"
    assert answering > 5 > -5 > other
    assert min(true.follows, false.is_against) > 0.9
