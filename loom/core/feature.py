"""How a feature declares what it offers. A declaration is data, so reading all of them imports no feature's code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum, auto
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from loom.core.settings import Settings
    from loom.core.settings.values import Given

Switch = str | tuple[str, ...]  # the name of a setting that must be on, or several of which one must be
ALWAYS: Switch = ()
EVERY_WORKER = "*"  # its steps end the pass of any worker but a listener, which has to stay quick


class Code:
    """A function or value in a feature's folder, named as `module:name` and imported on first use."""

    def __init__(self, target: str, switch: Switch | None = None) -> None:
        self.target = target
        self.package = ""
        self.switch = _several(switch)
        self._has_own_switch = switch is not None

    def belong_to(self, feature: "Feature") -> None:
        self.package = feature.package
        if not self._has_own_switch:
            self.switch = feature.switch

    @property
    def module(self) -> str:
        return f"{self.package}.{self.target.partition(':')[0]}"

    @property
    def name(self) -> str:
        return self.target.partition(":")[2]

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name)

    def __repr__(self) -> str:
        return f"{self.module}:{self.name}"


class Op(Code):
    """One thing that Loom can do, and the doors that lead to it. A door that is not named is closed.

    The function takes a `Request` and returns a `Result`. Its signature gives the flags and the schemas. The first
    paragraph of its docstring is the help for people, and a model reads all of it.
    """

    def __init__(
        self,
        target: str,
        *,
        cli: str | tuple[str, ...] = (),  # "kanban add" or "anki --push", and then other spellings; "" is free text
        chat: str | tuple[str, ...] = (),  # "/task" or "/fitness week", in chats and in the REPL
        tool: str = "",  # its name for Loom's own agents, MCP hosts, `loom tool` and /api/tools
        http: str = "",  # "GET /insights/{id}", under /api
        task: str = "",  # the kind of task as which a chat queues it, since it may take minutes
        switch: Switch | None = None,  # in place of the feature's
        read_only: bool = False,
        destructive: bool = False,
        open_world: bool = False,  # it reaches the web, so no agent may have it beside the notes
        needs_model: bool = False,  # as a task, it waits until there is one
        everyday: bool = False,  # an MCP host is shown the tool by default, which takes room in its model's context
        for_skills: bool = False,  # the owner's own skills may ask for the tool
        in_plain_words: bool = False,  # the conversation may choose the slash command for the owner
        undone_by: str = "",  # the slash command that takes it back, given the `id` in its result
        informs: bool = False,  # the conversation's model reads the tool for answers, briefs and reviews
        for_plugin: bool = False,  # the plugin's token reaches its route or its tool
        http_status: int = 200,
        http_as_owner: bool = False,  # otherwise what comes over HTTP counts as a model's words
        is_hook: bool = False,  # a host runs it on each prompt, which a failure would block, so its status is 0
        page_as_owner: bool = False,  # as the owner's, but only if it was typed in the page
        http_event: str = "",  # the route streams its progress, and then the result as an event of this name
        http_file: bool = False,  # the route gives the bytes of the result's `file`, as a download
        sentence_with: str = "",  # typed with no quotes or flags and with this word, it is free text and no command
        busy: str = "",  # what a terminal shows while it takes its time
        group: str = "",  # its heading in the help, in place of the feature's
        fixed: Mapping[str, str] | None = None,  # arguments that the declaration gives, and nobody types
    ) -> None:
        super().__init__(target, switch)
        self.fixed, self.http_file = fixed or {}, http_file
        self.cli, self.chat = _several(cli), _several(chat)
        self.tool, self.http, self.task = tool, http, task
        self.read_only, self.destructive, self.open_world = read_only, destructive, open_world
        self.needs_model, self.for_skills, self.in_plain_words = needs_model, for_skills, in_plain_words
        self.for_plugin, self.http_status, self.http_as_owner = for_plugin, http_status, http_as_owner
        self.is_hook, self.busy, self.group = is_hook, busy, group
        self.page_as_owner, self.http_event, self.informs = page_as_owner, http_event, informs
        self.sentence_with, self.everyday, self.undone_by = sentence_with, everyday, undone_by

    def belong_to(self, feature: "Feature") -> None:
        super().belong_to(feature)
        self.group = self.group or feature.group

    @property
    def summary(self) -> str:
        return " ".join(self.load().__doc__.partition("\n\n")[0].split())


class Task(Code):
    """A kind of queued task that is no operation. The function takes the vault and the item, and gives an `Outcome`."""

    def __init__(
        self,
        kind: str,
        target: str,
        *,
        needs_model: bool = False,
        in_server: bool = False,  # a route queues it, so `loom serve` works it off too, and needs no worker
        switch: Switch | None = None,
    ) -> None:
        super().__init__(target, switch)
        self.kind, self.needs_model, self.in_server = kind, needs_model, in_server


class Every(Task):
    """Upkeep: a task that Loom files by itself on a schedule, if `has_work` says so of the vault."""

    def __init__(
        self,
        when: str,
        kind: str,
        target: str,
        about: str,
        *,
        has_work: str,
        needs_model: bool = False,
        in_server: bool = False,
        switch: Switch | None = None,
    ) -> None:
        super().__init__(kind, target, needs_model=needs_model, in_server=in_server, switch=switch)
        self.when, self.about, self.has_work = when, about, Code(has_work)

    def belong_to(self, feature: "Feature") -> None:
        super().belong_to(feature)
        self.has_work.belong_to(feature)


class Steps(Code):
    """What a worker does for a feature in each pass. The function takes the vault, and gives a list of steps.

    A worker exists if some `Steps` names it, and is enabled if one of those is switched on.
    """

    def __init__(
        self,
        worker: str,
        target: str,
        *,
        first: bool = False,  # otherwise a worker's steps run in the order of the features
        last: bool = False,
        closing: bool = False,  # they run after the steps of all the workers that share the pass
        listener: str = "",  # a context manager that lasts while the worker watches; it takes the vault and `tell`
        arguments: Sequence[str] = (),  # given to both functions, after the vault
        switch: Switch | None = None,
    ) -> None:
        super().__init__(target, switch)
        self.worker, self.first, self.last, self.closing = worker, first, last, closing
        self.listener, self.arguments = Code(listener) if listener else None, arguments

    def belong_to(self, feature: "Feature") -> None:
        super().belong_to(feature)
        if self.listener:
            self.listener.belong_to(feature)


class Check(Code):
    """A row of the doctor's report. The function takes the vault, and yields a `Finding` for each thing it saw.

    Several may share a row. The first then says whether the row is on, and which settings it needs.
    """

    def __init__(
        self,
        row: str,
        target: str = "",  # with none, the row only says whether it is switched on
        *,
        switch: Switch | None = None,
        only_if: tuple[Callable[["Settings"], bool], str] | None = None,  # a test, and the setting that would pass it
        needs: Sequence[str] = (),  # settings that must be set
        may_use: Sequence[str] = (),  # settings that are shown as set or empty
        arguments: Sequence[str] = (),  # given to the function, after the vault
    ) -> None:
        super().__init__(target, switch)
        self.arguments = arguments
        self.row, self.only_if, self.needs, self.may_use = row, only_if, needs, may_use


class Checks(Code):
    """Rows of the doctor's report that only code can list. The function takes the vault, and yields (row, finding)."""


class Hook(Enum):
    """The places where one feature adds to the work of another, which need not know of it."""

    SOURCES_STORED = auto()  # (request, cluster's folder): build on the files that were just ingested, as a `Result`

    REDRAW = auto()  # (vault): write a page anew, since the set of private notes has changed

    DECISION_KIND = auto()  # declared as a `DecisionKind`

    WITHDRAW_GAP = auto()  # (vault, id): close the gap of a question that was a thought; returns whether it did

    CHAT_TURN = auto()  # (message): reply to a chat's plain message if it is the feature's, or else give None

    CAPTION_COMMAND = auto()  # a `CaptionCommand` of work/slash, which takes the files that are sent with it

    ACCOUNT = auto()  # a sequence of `Account`s, for `loom connect`

    CALENDAR_SCOPE = auto()  # what the feature needs of Google Calendar: "readonly" or "app.created"

    DAY_PLAN = auto()  # a `DaySource` of work/day_sources

    TASK_CARDS = auto()  # (gate): the open tasks that are notes of their own, each as a `Todo` of work/todos

    FLASHCARDS = auto()  # a `CardMaker` of work/flashcards

    READING = auto()  # (gate, a name or a note): the whole result of `read` for the name, or fields to add for the note

    QUEUE_ALERTS = auto()  # (vault, the running workers): each `QueueAlert` of work/running that holds now

    WHAT_LEAVES = auto()  # a sentence for set-up, on what the feature sends to another program or machine


class Adds(Code):
    """What a feature gives to a hook."""

    def __init__(self, hook: Hook, target: str, *, switch: Switch | None = None) -> None:
        super().__init__(target, switch)
        self.hook = hook


class DecisionKind(Adds):
    """A kind of proposal that is no edit. The target is a `Kind` of work/decisions, most often an `Action`.

    The name is the `type` of its proposals, and the kind of the tasks that carry them out.
    """

    def __init__(
        self,
        name: str,
        target: str,
        *,
        needs_model: bool = False,  # a yes then leaves it to the tasks worker
        keeps_notes: bool = False,  # the feature writes and moves the notes, each with a property of this name
        switch: Switch | None = None,
    ) -> None:
        super().__init__(Hook.DECISION_KIND, target, switch=switch)
        self.kind, self.needs_model, self.keeps_notes = name, needs_model, keeps_notes


class Feature:
    """All that one folder offers."""

    def __init__(
        self,
        package: str,
        about: str,
        *,
        group: str = "",  # the heading of its commands in the help
        switch: Switch = ALWAYS,
        needs: Sequence[str] = (),  # the features that its code may import
        settings: "type[Given] | None" = None,
        commands: Mapping[str, str] | None = None,  # help for a command with actions, if `about` does not fit it
        operations: Sequence[Op] = (),
        tasks: Sequence[Task] = (),
        upkeep: Sequence[Every] = (),
        steps: Sequence[Steps] = (),
        doctor: Sequence[Check | Checks] = (),
        hooks: Sequence[Adds] = (),
        skills: Sequence[str] = (),  # folders in skills/
    ) -> None:
        self.package, self.name = package, package.rpartition(".")[2]
        self.about, self.group, self.switch = about, group, _several(switch)
        self.needs, self.settings, self.commands, self.skills = needs, settings, commands or {}, skills
        self.operations, self.tasks, self.upkeep = operations, tasks, upkeep
        self.steps, self.doctor, self.hooks = steps, doctor, hooks
        for part in self.parts():
            part.belong_to(self)

    def parts(self) -> Iterator[Code]:
        for parts in (self.operations, self.tasks, self.upkeep, self.steps, self.doctor, self.hooks):
            yield from parts


def _several(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given or ()
