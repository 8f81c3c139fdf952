"""Which project a git repository is, and listing, renaming and merging projects."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import PurePath

from hmr import records
from hmr.errors import BadInput, DiskFull, NotFound
from hmr.facts.ledger import Ledger
from hmr.inputs import MergeProjects, RenameProject, Repository, SwitchHooks
from hmr.store import claims, repositories
from hmr.store.database import Database
from hmr.store.repositories import Checkout
from hmr.text.masking import Masker
from hmr.text.names import fold
from hmr.transaction import Reader, Writer


def identify(reader: Reader, writer: Writer, request: Repository) -> records.Identified:
    """It writes only when it meets a checkout that is new or has changed."""
    # Masked as a save's project is, or the two would differ.
    seen = request.model_copy(update=Masker().mask({"name": request.name}))
    with reader.snapshot() as timeline:
        known = repositories.every(timeline.db)
    if seen.first_commit is None and not (seen.remote and any(each.remote == seen.remote for each in known)):
        return records.Identified(project=None, warnings=request.notices())
    if (checkout := _placed(seen, known)) not in known and not request.dry_run:
        with suppress(DiskFull), writer.transaction() as ledger:  # Reads go on, and it is met again.
            repositories.put(ledger.db, checkout := _placed(seen, repositories.every(ledger.db)))
    return records.Identified(project=checkout.project, hooks=checkout.hooks, warnings=request.notices())


def _placed(seen: Repository, known: list[Checkout]) -> Checkout:
    """The row to keep for it."""
    kin = next(_kin(seen, known), None)
    project = kin.project if kin else _free_name(seen, {fold(each.project) for each in known})
    own = next((each for each in known if (each.path, each.project) == (seen.path, project)), None)
    return Checkout(
        key=own.key if own else None,
        project=project,
        hooks=kin.hooks if kin else True,
        name=seen.name,
        path=seen.path,
        inode=seen.inode,
        remote=seen.remote or (own.remote if own else ""),
        first_commit=seen.first_commit or next((each.first_commit for each in (own, kin) if each), ""),
    )


def _kin(seen: Repository, known: list[Checkout]) -> Iterator[Checkout]:
    """The checkouts of the same repository, surest first."""
    known = sorted(known, key=lambda each: (each.path != seen.path, each.name != seen.name))
    yield from (each for each in known if seen.remote and each.remote == seen.remote)
    for each in known:
        # Two remotes with one first commit are a fork, or came from one template, unless the remote has just moved.
        other_remote = seen.remote and each.remote and each.path != seen.path
        if seen.first_commit and each.first_commit == seen.first_commit and not other_remote:
            yield each
    for each in known:
        # It has had its first commit since, or that was amended.
        if (each.path, each.inode) == (seen.path, seen.inode) and not (each.first_commit and seen.remote):
            yield each
    if not (seen.remote or seen.first_commit):  # Nothing tells two such namesakes apart.
        yield from (each for each in known if each.name == seen.name and not (each.remote or each.first_commit))


def _free_name(seen: Repository, taken: set[str]) -> str:
    """The folder's name. A later namesake adds its remote's owner, or the folder above it."""
    above = PurePath(seen.remote or seen.path).parent.name
    longer = f"{above}/{seen.name}" if above else seen.name
    names = ({0: seen.name, 1: longer}.get(number, f"{longer}-{number}") for number in count())
    return next(name for name in names if fold(name) not in taken)


def listed(db: Database) -> dict[str, records.Project]:
    """By folded name, the largest first."""
    found: dict[str, records.Project] = {}

    def named(name: str) -> records.Project:
        return found.setdefault(
            fold(name), records.Project(name=name, memories=0, states=0, hooks=True, repositories=[])
        )

    for each in repositories.every(db):
        named(each.project).repositories.append(records.Checkout(path=each.path, remote=each.remote or None))
        named(each.project).hooks = each.hooks
    for name, number in repositories.counts(db, "memories").items():
        named(name).memories += number
    for name, number in repositories.counts(db, "states").items():
        named(name).states += number
    return dict(sorted(found.items(), key=lambda item: -item[1].memories))


def rename(writer: Writer, request: RenameProject) -> records.Project:
    to = Masker().mask(request.to.strip())
    with writer.transaction() as ledger:
        projects = listed(ledger.db)
        if _named(projects, request.project) is not projects.get(fold(to), projects[fold(request.project)]):
            raise BadInput(f"to: there is a project {to!r} already. To join the two, merge them.")
        _move(ledger, request.project, to)
        return listed(ledger.db)[fold(to)].model_copy(update={"warnings": request.notices()})


def merge(writer: Writer, request: MergeProjects) -> records.Project:
    with writer.transaction() as ledger:
        projects = listed(ledger.db)
        source, target = _named(projects, request.project), _named(projects, request.into)
        if source is target:
            raise BadInput("into: that is the same project.")
        _move(ledger, source.name, target.name)
        _switch(ledger.db, target.name, source.hooks and target.hooks)
        return listed(ledger.db)[fold(target.name)].model_copy(update={"warnings": request.notices()})


def switch_hooks(writer: Writer, request: SwitchHooks) -> records.Project:
    with writer.transaction() as ledger:
        if not _switch(ledger.db, request.project, request.hooks):
            raise NotFound(f"No repository is known as {request.project[:80]!r}. Run the command inside it.")
        return listed(ledger.db)[fold(request.project)].model_copy(update={"warnings": request.notices()})


def _named(projects: dict[str, records.Project], name: str) -> records.Project:
    if fold(name) not in projects:
        raise NotFound(f"No project is called {name[:80]!r}. List the projects to find its name.")
    return projects[fold(name)]


def _switch(db: Database, project: str, hooks: bool) -> bool:
    """False if it has no repository."""
    checkouts = [each for each in repositories.every(db) if fold(each.project) == fold(project)]
    for each in checkouts:
        repositories.put(db, each._replace(hooks=hooks))
    return bool(checkouts)


def _move(ledger: Ledger, project: str, to: str) -> None:
    """Where both have a value for one slot, the two become one timeline."""
    names = repositories.spellings(ledger.db, project)
    for claim in repositories.claims_in(ledger.db, names):
        ledger.watch(claim)
        ledger.watch(claim._replace(slot=claims.in_project(claim.slot, to)))
    ledger.touched.update(repositories.relabel(ledger.db, names, to))
