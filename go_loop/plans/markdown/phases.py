"""Making the tasks account for the whole of each counted series, and for each phase only once."""

from go_loop.plans.markdown import choice
from go_loop.plans.markdown.outline import Node
from go_loop.plans.markdown.series import label_of, name_as_phase
from go_loop.plans.markdown.stories import why_not_now
from go_loop.plans.markdown.survey import Survey, names_of
from go_loop.plans.markdown.tasks import Tasks


def account_for_phases(tasks: Tasks, survey: Survey) -> None:
    structure = tasks.structure
    if structure == choice.PHASES:
        tasks.nodes = survey.phases
    if structure.startswith(choice.SERIES):
        for node in tasks.nodes:
            name_as_phase(node, is_among_tasks=False)
    if structure == choice.BOXES:
        _drop_criteria(tasks, survey)
        _drop_summaries(tasks, survey)
    _add_bare_phases(tasks, survey)
    if structure == choice.TABLE:
        _order_as_phases_do(tasks, survey)


def _drop_criteria(tasks: Tasks, survey: Survey) -> None:
    """A phase whose boxes are all checks is a task itself, and they are its criteria."""
    busy = {above for box in tasks.nodes if not survey.is_a_check(box) for above in box.ancestors()}
    nodes: dict[Node, None] = {}
    for box in tasks.nodes:
        phase = None if box.level else survey.phase_of(box)
        nodes[phase if phase and phase not in busy else box] = None
    tasks.nodes = [node for node in nodes if nodes.keys().isdisjoint(node.ancestors())]
    for node in tasks.nodes:
        if node.level and not node.box:
            name_as_phase(node, is_among_tasks=bool(busy))


def _drop_summaries(tasks: Tasks, survey: Survey) -> None:
    """A list of the phases is no work of its own, if the phases have their own tasks."""
    taken = set(tasks.nodes)
    holders = holders_of(tasks.nodes)
    summaries = {phase: box for phase, box in survey.summaries.items() if box in taken}
    summaries = {phase: box for phase, box in summaries.items() if label_of(box) == label_of(phase)}
    if holders.isdisjoint(summaries):
        return
    tasks.summaries = list(summaries.values())
    dropped = set(tasks.summaries)
    tasks.nodes = [node for node in tasks.nodes if node not in dropped]


def holders_of(nodes: list[Node]) -> set[Node]:
    """These nodes, and all that are above one of them."""
    return {each for node in nodes for each in (node, *node.ancestors())}


def bare_phases(nodes: list[Node], survey: Survey) -> list[Node]:
    """The headings with no task in them, of a series in which others have or are tasks."""
    taken = set(nodes)
    holders = holders_of(nodes)
    busy = [member for member in survey.series_of if member in holders]
    levels = {(survey.series_of[member], member.level) for member in busy}
    labels = {label_of(member) for member in busy}
    busy_lists = {(member.parent, label_of(member).word) for member in busy}
    twins = {(member.parent, label_of(member)) for member in busy}
    bare: dict[Node, None] = {}
    for member in sorted(survey.series_of, key=lambda node: node.start):
        label = label_of(member)
        if member in holders or (survey.series_of[member], member.level) not in levels:
            continue
        is_in_an_overview = label in labels and (member.parent, label.word) not in busy_lists
        if is_in_an_overview or (member.parent, label) in twins or why_not_now(member):
            continue
        if not any(above in taken or above in bare for above in member.ancestors()):
            bare[member] = None
    return list(bare)


def _add_bare_phases(tasks: Tasks, survey: Survey) -> None:
    """Each gives its boxes of work as tasks, and with none it is a task itself."""
    added = []
    catalogues = {series for series in survey.series if series.may_be_a_catalogue}
    work = set(survey.work)
    for phase in bare_phases(tasks.nodes, survey):
        series = survey.series_of[phase]
        is_empty = not series.is_named and not survey.outline.size([phase])
        if series in catalogues or is_empty:
            continue
        if boxes := [box for box in phase.boxes() if box in work]:
            added += boxes
        else:
            name_as_phase(phase, is_among_tasks=True)
            added.append(phase)
    if added:
        position = {node: at for at, node in enumerate(survey.root.walk())}
        tasks.nodes = sorted([*tasks.nodes, *added], key=position.__getitem__)


def _order_as_phases_do(tasks: Tasks, survey: Survey) -> None:
    """If phases list a table's rows, the table is a register, and the phases give the order."""
    if not survey.refer_to(survey.phases, names_of(tasks.nodes)):
        return
    position: dict[str, int] = {}
    for phase in survey.phases:
        for item in phase.walk():
            position.setdefault(item.words.name, len(position))
    tasks.nodes.sort(key=lambda row: position.get(row.words.id, len(position)))
