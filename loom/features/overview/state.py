"""Give what the page shows around every view."""

from collections import Counter

from loom.core import __version__, registry
from loom.core.feature import Hook
from loom.core.result import Result
from loom.features.overview.status import ticks_and_spending
from loom.operation.request import Request
from loom.vault.private_folders import missing_folder_notice
from loom.work import decision_list
from loom.work.running import running_workers
from loom.work.steps import enabled_workers


def state(request: Request) -> Result:
    """Give what the page shows at its top: the counts of proposals, the workers, any trouble and the spending."""
    vault, settings = request.vault, request.settings
    with request.notes() as notes:
        counts = Counter(each.tab for each in decision_list.every(notes).shown)
    workers = running_workers(vault)
    alerts = [each for hooked in registry.hooked(Hook.QUEUE_ALERTS, settings) for each in hooked(vault, workers)]
    return Result(
        {
            "version": __version__,
            "vault": vault.root.name,
            "read_only": settings.read_only,
            "warning": missing_folder_notice(vault),
            "loop": "loop" in enabled_workers(settings),
            "provider": settings.provider,
            "counts": {name: counts[name] for name in decision_list.TABS},
            "workers": workers,
            "alerts": [each._asdict() for each in alerts],
            **ticks_and_spending(vault),
        }
    )
