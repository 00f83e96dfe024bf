import tomllib
import zipfile

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from loom.cli.commands import COMMANDS
from tests.support.sandbox import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


def test_every_dependency_is_bounded_and_has_a_pin_within_its_bounds():
    lines = (CHECKOUT / "deploy" / "constraints.txt").read_text().splitlines()
    pins = [line.split(";")[0].strip().split("==") for line in lines if line[:1].isalpha()]
    extras = PROJECT["optional-dependencies"]

    for needed in map(Requirement, [*PROJECT["dependencies"], *extras["speech"], *extras["ocr"]]):
        assert {bound.operator for bound in needed.specifier} == {">=", "<"}
        versions = [version for name, version in pins if name == needed.name]
        assert versions and all(version in needed.specifier for version in versions)


def test_every_program_is_a_command():
    assert {name.removeprefix("loom-") for name in PROJECT["scripts"]} - set(COMMANDS) == {"loom"}


def test_the_wheel_holds_the_skills_the_unit_templates_and_the_sample(tmp_path):
    [built] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])

    with zipfile.ZipFile(built) as archive:
        names = set(archive.namelist())
    for folder in (CHECKOUT / "skills", CHECKOUT / "deploy", CHECKOUT / "loom" / "shipped" / "sample"):
        files = {f"loom/shipped/{file.relative_to(folder.parent)}" for file in folder.rglob("*") if file.is_file()}
        assert files and files <= names
