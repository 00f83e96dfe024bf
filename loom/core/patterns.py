"""Compile a regular expression when it is first used. A command uses few of those that it imports."""

import re
from typing import Any, cast


def compiled_on_use(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. Call the result's methods; the functions of `re` do not take it."""
    return cast("re.Pattern[str]", _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, method)  # later calls then cost what they would on the pattern itself
        return method
