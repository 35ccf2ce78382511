from go_loop.plans.files import edited
from go_loop.plans.prd.flags import flag_edits


def with_flags(data, steps, done):
    return edited(data, lambda text: flag_edits(text, steps, done))
