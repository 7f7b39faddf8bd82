"""What the folder lacks, or has too much of."""

from collections.abc import Iterator

from renderers.inspection import Branch, folder_of, parse_file_name
from renderers.location import Location
from studio.check.rules.rule import Fault, rule, shortened
from studio.check.scopes import Email, Folder
from studio.samples.stand_ins import StandIn


@rule("no-emails", "error", Folder, "Name the folder that has them, or run: mailstudio init")
def no_emails(folder: Folder) -> Iterator[Fault]:
    if not folder.emails:
        yield Fault("there are no emails in this folder")


@rule("no-fixture", "warning", Email, "Save a sample context beside it, as JSON or YAML.")
def no_fixture(email: Email) -> Iterator[Fault]:
    if not email.has_fixture:
        done = "only made-up values were tried" if email.rendered else "its output was not checked"
        advice = (
            f"Save a sample context as {email.name}.json, or {{}} if it needs no values. "
            "`mailstudio adopt` drafts one for each email."
        )
        yield Fault(f"{email.name} has no fixture, so {done}", advice=advice, habit=done)


@rule(
    "made-up-fixture",
    "warning",
    Email,
    "Save real ones with `mailstudio compare --save-fixtures`, or edit the drafts to match what "
    "your code passes.",
)
def made_up_fixture(email: Email) -> Iterator[Fault]:
    if email.has_only_drafts:
        message = "only made-up fixtures were tried, so a variable that is never passed goes unseen"
        yield Fault(message, once=True)


@rule("needs-python-fixture", "warning", StandIn, "Give it your real objects, in a Python fixture.")
def needs_python_fixture(helper: StandIn) -> Iterator[Fault]:
    message = f"the helper {helper.name} fails on made-up values, so a stand-in was checked"
    yield Fault(message, Location(helper.file, helper.line), once=True)


@rule("never-shown", "warning", Branch, "Add a fixture that shows it, or delete it.")
def never_shown(branch: Branch) -> Iterator[Fault]:
    message = f"no fixture shows what follows {shortened(branch.condition, 160)}"
    yield Fault(message, Location(branch.file, branch.line, branch.column))


@rule("unused-partial", "warning", Folder, "Delete it, or add it to `exclude` in the config.")
def unused_partial(folder: Folder) -> Iterator[Fault]:
    if folder.used is None or not folder.emails:
        return
    # A partial's variants are in use with it, in whichever locales are asked for.
    stems = {(folder_of(file), parse_file_name(file).stem) for file in folder.used}
    for name in folder.partials:
        is_variant = name.locale and (folder_of(name.file), name.stem) in stems
        if name.file not in folder.used and not is_variant:
            yield Fault("no email uses this file", Location(name.file))
