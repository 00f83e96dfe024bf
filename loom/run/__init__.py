"""Keep Loom running: set-up, the workers, their service units, and the doctor."""

from loom.core.feature import Check, Feature, Op, Steps

WITH_CLAUDE = (lambda settings: settings.provider == "claude", "LOOM_PROVIDER=claude")
WITH_A_HOST = (lambda settings: settings.provider == "hermes", "LOOM_PROVIDER=hermes")

FEATURE = Feature(
    __name__,
    "Set Loom up, and keep it running.",
    group="Run",
    commands={
        "service": "Install the workers under systemd or launchd.",
        "queue": "List, show or retry queued items.",
    },
    operations=[
        Op("setup:setup", cli=("setup", "init")),
        Op("doctor:doctor", cli="doctor", busy="Checking"),
        Op("service:install", cli="service install"),
        Op("service:status", cli="service status"),
        Op("service:remove", cli="service remove"),
        Op("ops:up", cli="up"),
        Op("ops:tick", cli="tick", busy="Working"),
        Op("ops:build", chat="/build"),
        Op("ops:worker", cli="worker"),
        Op("ops:tasks", cli="tasks"),
        Op("ops:builder", cli="builder", group="Repair gaps"),
        Op("queues:list_items", cli="queue"),  # apart from `queue list`, so that a queue's name may follow
        Op("queues:list_items", cli="queue list"),
        Op("queues:show", cli="queue show"),
        Op("queues:retry", cli="queue retry"),
        Op("ops:home", cli="home"),
        Op("demo:demo", cli="demo"),
    ],
    steps=[
        Steps("tasks", "workers:file_due_tasks", first=True),
        Steps("tasks", "workers:do_tasks"),
        Steps("tasks", "workers:sweep_private_files", closing=True),
    ],
    doctor=[
        Check("settings", "checks:settings_files"),
        Check("settings", "checks:private_folders"),
        Check("settings", "checks:notes_in_doubt"),
        Check("vault", "checks:vault_folders"),
        Check("vault", "checks:home_machine"),
        Check("vault", "checks:sync_conflicts"),
        Check("queues", "checks:backlogs"),
        Check("services", "checks:service_units"),
        Check("claude", "checks:claude", only_if=WITH_CLAUDE, may_use=["anthropic_key"]),
        Check("claude", "checks:spending"),
        Check("mcp host", "checks:mcp_command", only_if=WITH_A_HOST),
    ],
)
