"""petid gallery: put its commands together."""

from typer import Typer

from petid.cli import archives, audit, lost_and_found, records, reindex
from petid.cli.device import RunsNetworks
from petid.cli.json_option import Command

app = Typer(no_args_is_help=True)


@app.callback()
def gallery() -> None:
    """List, change, audit and move the enrolled pets.

    --csv writes to standard output.

    \b
    Example:
      petid gallery list
    """


app.command("list", cls=Command)(records.list_pets)
app.command(cls=Command)(records.show)
app.command(cls=RunsNetworks)(records.edit)
for change in (records.move, records.merge, records.unmerge, records.remove):
    app.command(cls=Command)(change)
app.command(cls=RunsNetworks)(audit.audit)
app.command(cls=Command)(archives.export)
app.command("import", cls=RunsNetworks)(archives.import_archive)
app.command(cls=RunsNetworks)(reindex.reindex)
app.command(cls=RunsNetworks)(lost_and_found.lost_and_found)
app.command()(lost_and_found.dismiss)
app.command()(lost_and_found.reunite)
