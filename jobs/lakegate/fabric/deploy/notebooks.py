"""Deploys the runner notebook, which is kept up to date, and the example notebook, which is created only once."""

from lakegate.example_project import bundled_root
from lakegate.fabric.client.connection import Connection
from lakegate.fabric.client.items import Item
from lakegate.fabric.client.notebooks import CONTENT_FILE, NotebookSource, replace_notebook
from lakegate.fabric.deploy.changes import Changes
from lakegate.fabric.target import FabricTarget

RUNNER = "lakegate_runner"
BY_HAND = "lakegate_by_hand"


def bundled_notebook(name: str) -> NotebookSource:
    return NotebookSource((bundled_root() / "notebooks" / f"{name}.Notebook" / CONTENT_FILE).read_text("utf-8"))


def deploy_notebooks(
    connection: Connection,
    target: FabricTarget,
    existing: NotebookSource | None,
    environment: Item | None,
    changes: Changes,
) -> Item | None:
    """Return the runner, whose current source is `existing`. An item is None in a dry run that would create it."""
    resolver, workspace, lakehouse = connection.resolver, target.workspace.id, target.lakehouse

    def create(name: str, bundled: str, description: str) -> Item | None:
        if changes.make(f"Create the notebook {name}") and environment:
            definition = bundled_notebook(bundled).attached_to(environment, lakehouse).definition()
            return resolver.create(workspace, "Notebook", name, description=description, definition=definition)
        return None

    runner = resolver.find(workspace, "Notebook", target.settings.notebook)
    if runner and existing:
        wanted = bundled_notebook(RUNNER)
        is_current = (
            environment and existing.code == wanted.code and existing.attached_ids == (environment.id, lakehouse.id)
        )
        if not is_current and changes.make(f"Update the notebook {runner.display_name}") and environment:
            replace_notebook(connection.api, runner, wanted.attached_to(environment, lakehouse))
    else:
        runner = create(target.settings.notebook, RUNNER, "Checks tables against their Lakegate contracts.")
    if not resolver.find(workspace, "Notebook", BY_HAND):
        create(BY_HAND, BY_HAND, "Shows how to check tables by hand.")
    return runner
