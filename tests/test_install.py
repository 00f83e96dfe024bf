"""install.sh on machines that are played by stand-ins, with a stand-in for uv."""

import subprocess

import pytest
from packaging.specifiers import SpecifierSet

from tests.support.programs import FakeProgram
from tests.support.sandbox import CHECKOUT


@pytest.fixture
def uv(monkeypatch):
    return FakeProgram("uv", monkeypatch)


@pytest.fixture
def install(uv, monkeypatch):
    def run(system, processor, version):
        FakeProgram("uname", monkeypatch).does(f'[ "$1" = -s ] && echo {system} || echo {processor}')
        FakeProgram("sw_vers", monkeypatch).does(f"echo {version}")
        FakeProgram("getconf", monkeypatch).does(f"echo glibc {version}" if version else "exit 1")
        return subprocess.run([CHECKOUT / "install.sh"], input="", capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("machine", "newest"),
    [
        (("Linux", "x86_64", "2.28"), 14),
        (("Linux", "aarch64", "2.41"), 14),
        (("Darwin", "arm64", "14.0"), 14),
        (("Darwin", "arm64", "26.1.2"), 14),
        (("Darwin", "x86_64", "13.7.4"), 13),
    ],
)
def test_a_supported_machine_gets_a_python_that_has_every_wheel(install, uv, machine, newest):
    assert install(*machine).returncode == 0

    [words] = [call.split() for call in uv.calls if call.startswith("tool install")]
    asked = SpecifierSet(words[words.index("--python") + 1].removeprefix("cpython"))
    assert [minor for minor in range(9, 17) if f"3.{minor}.8" in asked] == list(range(11, newest + 1))


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (("Linux", "x86_64", "2.17"), "needs glibc 2.28 or later, and this system has glibc 2.17"),
        (("Linux", "x86_64", "2.5"), "needs glibc 2.28"),
        (("Linux", "aarch64", ""), "has no glibc"),
        (("Linux", "armv7l", "2.36"), "this is Linux armv7l"),
        (("Darwin", "arm64", "13.6"), "needs macOS 14 or later, and this is 13.6"),
        (("Darwin", "x86_64", "12.7"), "needs macOS 13"),
        (("FreeBSD", "amd64", ""), "this is FreeBSD amd64"),
    ],
)
def test_another_machine_is_told_why_before_anything_is_installed(install, uv, machine, cause):
    ran = install(*machine)

    assert ran.returncode == 1 and cause in ran.stderr and not uv.calls


def test_with_no_fitting_python_it_says_which_will_do(install, uv):
    uv.does("exit 2")

    ran = install("Linux", "x86_64", "2.36")

    assert ran.returncode == 1 and "needs Python 3.11 to 3.14" in ran.stderr and len(uv.calls) == 1
