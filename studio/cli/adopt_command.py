import click

from renderers.config import CONFIG_FILE
from studio.cli.options import folder_options
from studio.project.adoption import plan_adoption
from studio.project.folder import Project


@click.command("adopt")
@folder_options()
def command(project: Project) -> None:
    """Write the config, draft fixtures and helper stubs that DIR needs. Nothing is overwritten."""
    if not project.root.is_dir():
        raise click.UsageError("adopt takes a folder, not a bundle")
    opened = project.open_leniently()
    if not opened.renderer.emails():
        raise click.ClickException(f"there are no emails in {project.root}")
    plan = plan_adoption(opened)
    left = plan.left
    try:
        for file, text in plan.files.items():
            if (path := project.path(file)).exists():
                click.echo(f"Kept {path}")
            elif project.owns(file):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("x", encoding="utf-8", newline="\n") as stream:
                    stream.write(text)
                click.echo(f"Wrote {path}")
        if plan.settings and not project.has_config:
            click.echo(f"Wrote {project.write_down(plan.settings)}:{_indented(plan.settings)}")
        elif plan.settings:
            left = [
                f"Add this to {CONFIG_FILE}, above its first table:{_indented(plan.settings)}",
                *left,
            ]
    except OSError as error:
        raise click.ClickException(f"cannot write {error.filename}: {error.strerror}") from error
    click.echo("\nLeft to do:")
    for step in (*left, f"Run: {_check_command(project)}"):
        click.echo(f"- {step}")


def _check_command(project: Project) -> str:
    program = click.get_current_context().find_root()
    # An application's own command knows its folders.
    folder = "" if program.obj else f' "{project.root}"'
    return f"{program.info_name} check{folder}"


def _indented(lines: list[str]) -> str:
    return "".join(f"\n    {line}".rstrip(" ") for line in lines)
