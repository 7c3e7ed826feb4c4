"""Addressing weights of format 1, which `reticent train` wrote in version 0.1. They still run."""

import numpy as np

from reticent.processors.routing import screen
from reticent.processors.weights import Arrays

# The features that they read, in their order. Later files list their own.
_LISTED = """
lines_since_bot_to_author lines_since_bot_to_other lines_since_bot_to_nobody lines_since_author_to_bot
lines_since_author_to_other lines_since_author_to_nobody lines_since_other_to_author lines_since_other_to_bot
lines_since_other_to_other lines_since_other_to_nobody lines_since_cue lines_since_own lines_since_bot partner_rank
count_bot_to_author count_bot_to_other count_bot_to_nobody count_author_to_bot count_author_to_other
count_author_to_nobody count_other_to_author count_other_to_bot count_other_to_other count_other_to_nobody times_told
times_called own_lines_since_bot own_lines_since_told bot_lines_since_own rival_lines_since_cue people_since_bot
people_lately people author_followed_bot bot_followed_author lines_from_author_to_bot lines_from_bot_to_author
time_since_told time_since_called time_since_cue time_since_own time_since_other_to_author time_since_last
time_of_ten_lines cue_is_reply chat_uses_replies told_after_own told_after_other_to_author bot_turned_to_other
author_turned_to_bot author_turned_to_other bot_is_authors_partner author_is_bots_partner other_to_author_after_cue
other_to_author_after_own cue_after_own cue_is_last own_was_to_bot told_since_cue called_since_own cue_asks own_asks
other_asks cue_size own_size cue_is_unknown cue_has_link cue_is_command own_is_command last_is_command cue_lacks_you
cue_lacks_self cue_lacks_room cue_lacks_thanks subject_words shared_with_cue shared_with_own shared_with_bot
shared_with_bot_not_others shared_with_others_not_bot shared_with_author_not_bot asks is_command has_link has_no_words
has_bot_name is_correction size lacks_you lacks_self lacks_pointer lacks_third_person lacks_room lacks_thanks
lacks_person_name lacks_short_bot_name opens_with_assent opens_with_denial opens_with_thanks opens_with_reaction
opens_with_link opens_with_asking opens_with_inverted opens_with_self opens_with_you opens_with_pointer
opens_with_greeting opens_with_room names_someone misspells_bot_name name_is_unclear
"""
FIRST_FEATURES = tuple(_LISTED.split())


def upgraded(arrays: Arrays, version: int) -> Arrays:
    """They learned only from the bot's partners and from what followed its open lines, so they judge no more."""
    reach = np.zeros(screen.SHAPE, np.uint8)
    reach[screen.EARLIER_PARTNER :, :, :2] = 7
    reach[:, screen.OPEN_LINE, :-1] = 14
    added = {"features": np.array(FIRST_FEATURES), "reach": reach, "anchors": np.zeros((0, 111), np.int8)}
    return {**arrays, **added, "format": np.array(version)}
