"""Every rule that can raise a doubt."""

from go_loop.plans.markdown.doubts import left_out, maybe_done, not_work
from go_loop.plans.markdown.doubts.audit import Audit, Doubt

RULES = (
    left_out.rival_series,
    left_out.rival_numbers,
    left_out.rival_boxes,
    left_out.rival_tables,
    left_out.rows_without_a_heading,
    left_out.gaps_in_a_count,
    left_out.lists_without_boxes,
    left_out.items_among_boxes,
    not_work.checks_among_tasks,
    not_work.checklists_of_phases,
    not_work.chapters,
    not_work.repeated_count,
    not_work.tasks_within_a_task,
    not_work.several_lists,
    not_work.stressed_remarks,
    maybe_done.unknown_statuses,
    maybe_done.done_elsewhere,
    maybe_done.ticked_items,
    maybe_done.ticked_criteria,
)


def doubts_of(audit: Audit) -> list[Doubt]:
    """That much is unexplained is said only where there is nothing more exact to say."""
    if not audit.tasks:
        return []
    found = [doubt for rule in RULES for doubt in rule(audit)]
    return found or list(left_out.much_unexplained(audit))
