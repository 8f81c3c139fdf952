"""`hmr state`: saves, shows, finds, finishes and erases tasks."""

import click

from service.cli.base import ask_daemon, command, json_option, printed_as_json, project_option
from service.cli.output import say, table, warn


@command('state --goal "Ship the importer" --step test --step tag')
@click.argument("id", required=False)
@click.option("--goal", help="Save a task with this goal. An open one with the same goal is continued.")
@click.option("--step", "plan", multiple=True, help="A step of its plan. May be repeated.")
@click.option("--all", "listed", is_flag=True, help="List the tasks.")
@click.option("--open", "status", flag_value="open", default=None, help="List the open tasks.")
@click.option("--search", "query", help="List the tasks that have these words.")
@click.option("--limit", default=20, show_default=True, help="How many to list.")
@click.option("--cursor", help="Where the last page ended.")
@click.option("--history", is_flag=True, help="Show every state of the task ID.")
@click.option("--finish", is_flag=True, help="Close the task ID.")
@click.option("--forget", is_flag=True, help="Erase the task ID for good.")
@click.option("--yes", "-y", is_flag=True, help="Don't ask before erasing.")
@project_option
@json_option
def state(id: str | None, goal: str | None, plan: tuple[str, ...], as_json: bool, **options: object) -> None:
    """Show the last paused task, or the task ID. Or save, list, finish or erase one."""
    routes = {
        "history": "GET /states/{id}/history",
        "finish": "POST /states/{id}/finish",
        "forget": "DELETE /states/{id}",
    }
    chosen, project = [name for name in routes if options[name]], options["project"]
    if chosen and (len(chosen) > 1 or not id or goal or plan):
        raise click.UsageError("--history, --finish and --forget each take a task's id, and nothing else.")
    if chosen == ["forget"] and not options["yes"]:
        warn(ask_daemon("GET /restore_state", runtime_id=id)["goal"] or "It has no goal.")
        click.confirm("Erase this for good?", abort=True, err=True)
    if chosen:
        reply = ask_daemon(routes[chosen[0]], id or "")
    elif goal or plan:
        reply = ask_daemon("POST /save_state", goal=goal, plan=plan or None, project=project, runtime_id=id)
    elif any(options[name] for name in ("listed", "status", "query", "cursor")):
        wanted = {name: options[name] for name in ("project", "status", "query", "limit", "cursor")}
        reply = ask_daemon("GET /states", **wanted)
    else:
        reply = ask_daemon("GET /restore_state", project=project, runtime_id=id)
    if printed_as_json(reply, as_json):
        return
    if reply.get("deleted"):
        say(f"Erased {id}.")
        return
    rows = [
        (
            each["runtime_id"],
            each["saved_at"][:10],
            ("[finished] " if each.get("finished_at") else "") + (each["goal"] or ""),
            "; ".join(each["plan"]),
            each["context"] or None,
        )
        for each in reply.get("states", [reply] if "runtime_id" in reply else [])
    ]
    table(["id", "saved", "goal", "plan", "context"], rows, "No task is saved.")
    if reply.get("next_cursor"):
        warn(f"There are more. Add: --cursor {reply['next_cursor']}")
