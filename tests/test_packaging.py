import ast
import sys
import tomllib
import zipfile

from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loom.doors.commands import tree
from tests.support.sandbox import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
RUN_TIME = [*PROJECT["dependencies"], *EXTRAS["speech"], *EXTRAS["ocr"]]
DISTRIBUTIONS = {  # of the modules that are named otherwise
    "PIL": "pillow",
    "Stemmer": "pystemmer",
    "anydoc": "firecrawl-anydoc",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "frontmatter": "python-frontmatter",
    "markdown_it": "markdown-it-py",
    "pptx": "python-pptx",
    "yaml": "pyyaml",
}
NEEDED_WITHOUT_AN_IMPORT = {
    "av",  # faster-whisper reads sound with it, and does not bound it
    "python-multipart",  # FastAPI reads uploads with it
    "tzdata",  # its tables name the cities and countries of each zone
}


def names_of(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_by(folder):
    modules = set()
    for file in (CHECKOUT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    outside = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"loom", "tests"}
    return {canonicalize_name(DISTRIBUTIONS.get(module, module)) for module in outside}


def test_loom_declares_all_that_it_imports_and_nothing_that_it_does_not_need():
    assert names_of(RUN_TIME) == imported_by("loom") | NEEDED_WITHOUT_AN_IMPORT


def test_all_that_the_tests_import_is_declared():
    assert imported_by("tests") - names_of([*RUN_TIME, *EXTRAS["dev"]]) == set()


def test_markitdown_comes_with_no_extra_since_it_reads_only_notebooks():
    [markitdown] = [needed for needed in map(Requirement, RUN_TIME) if needed.name == "markitdown"]

    assert markitdown.extras == set()


def test_every_dependency_is_bounded_and_has_a_pin_within_its_bounds():
    lines = (CHECKOUT / "deploy" / "constraints.txt").read_text().splitlines()
    pins = [line.split(";")[0].strip().split("==") for line in lines if line[:1].isalpha()]

    for needed in map(Requirement, RUN_TIME):
        assert {bound.operator for bound in needed.specifier} == {">=", "<"}
        versions = [version for name, version in pins if name == needed.name]
        assert versions and all(version in needed.specifier for version in versions)


def test_every_program_is_a_command():
    assert {name.removeprefix("loom-") for name in PROJECT["scripts"]} - set(tree().actions) == {"loom"}


def test_the_wheel_holds_the_skills_the_unit_templates_and_the_sample(tmp_path):
    [built] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])

    with zipfile.ZipFile(built) as archive:
        names = set(archive.namelist())
    for folder in (CHECKOUT / "skills", CHECKOUT / "deploy", CHECKOUT / "loom" / "shipped" / "sample"):
        files = {f"loom/shipped/{file.relative_to(folder.parent)}" for file in folder.rglob("*") if file.is_file()}
        assert files and files <= names
