"""The addressing model's features in plain words.

A label names the question and not its answer, since a feature weighs when it is absent too.
"""

from reticent.processors.routing.conversation import TURNS

_PEOPLE = {"bot": "the bot", "author": "the author", "other": "someone else", "nobody": "nobody in particular"}
_LINES = {
    "": "it",
    "cue": "the bot's last line to the author",
    "bot": "the bot's last line",
    "answered": "the line that the bot answered",
    "own": "the author's last line",
    "other": "someone else's last line",
    "last": "the line before",
}
# What can be asked of any of those lines.
_OF_A_LINE = {
    "asks": "asks something",
    "has_link": "has a link",
    "is_command": "is a command",
    "is_reply": "is a reply",
    "is_unknown": "has any known text",
    "lacks_you": "says “you”",
    "lacks_self": "says “I”",
    "lacks_room": "has a word like “anyone”",
    "lacks_thanks": "has a word of thanks",
    "reads_as_for_bot": "sounds meant for a bot",
    "reads_as_to_person": "sounds meant for a person",
    "reads_as_to_room": "sounds meant for everyone",
    "reads_as_thanks": "sounds like thanks",
    "reads_as_question": "sounds like a question",
    "reads_as_opens": "starts a conversation",
    "reads_as_by_asker": "sounds like someone who came for help",
    "reads_as_gets_reply": "invites a reply",
}
_OPENERS = {
    "assent": "agreement",
    "denial": "a denial",
    "thanks": "thanks",
    "reaction": "an exclamation",
    "link": "a word like “and” or “but”",
    "asking": "a question word",
    "inverted": "a yes-or-no question",
    "self": "“I”",
    "you": "“you”",
    "pointer": "a word like “it” or “that”",
    "greeting": "a greeting",
    "room": "a word like “anyone”",
}
_WHETHER = {
    "replies_to_bot": "it is a reply to the bot",
    "replies_to_self": "the author replies to themselves",
    "reads_as_remark": "it sounds like a passing remark",
    "reads_as_about_bot": "it sounds like talk about the bot",
    "reads_as_quiet": "it asks for quiet",
    "reads_as_jab": "it sounds like a jab",
    "reads_as_nudge": "it presses for an answer",
    "reads_as_calls": "the bot's name in it is a call",
    "reads_as_names_person": "it seems to hold a person's name",
    "reads_as_answer": "it sounds like an answer",
    "reads_as_new_request": "it sounds like a new request",
    "reads_as_foreign": "it is in an unknown language",
    "reads_as_continues": "it continues the author's last line",
    "has_no_words": "it has any words",
    "is_correction": "it corrects a typo",
    "lacks_pointer": "it has a word like “it” or “that”",
    "lacks_third_person": "it has a word like “he” or “she”",
    "names_someone": "it addresses someone by name",
    "names_member": "it addresses a member by name",
    "names_room": "it addresses everyone",
    "mentions_someone": "it @-mentions someone",
    "lacks_person_name": "it has a member's name",
    "has_bot_name": "it has the bot's name",
    "lacks_short_bot_name": "it has a short form of the bot's name",
    "misspells_bot_name": "it misspells the bot's name",
    "name_is_unclear": "the bot's name may be meant otherwise",
    "speaks_of_bot": "it speaks about the bot",
    "told_after_own": "the bot spoke to the author after their last line",
    "told_after_other_to_author": "the bot spoke to the author after others did",
    "told_since_cue": "the bot's last line for the author was to them alone",
    "called_since_own": "the author's last line called the bot",
    "own_was_to_bot": "the author's last line was to the bot",
    "bot_turned_to_other": "the bot has turned to someone else",
    "author_turned_to_bot": "the author has turned to the bot",
    "author_turned_to_other": "the author has turned to someone else",
    "bot_is_authors_partner": "the author last talked with the bot",
    "author_is_bots_partner": "the bot last talked with the author",
    "other_is_bots_partner": "the bot last replied to the other speaker",
    "other_to_author_after_cue": "someone spoke to the author after the bot did",
    "other_to_author_after_own": "someone spoke to the author after their last line",
    "cue_after_own": "the bot has spoken since the author's last line",
    "cue_is_last": "it directly follows the bot's line to the author",
    "bot_is_last": "it directly follows the bot",
    "bot_answered_call": "the bot was answering a call by name",
    "bot_answered_talk_with_author": "the bot answered a line meant for the author",
    "run_follows_bot": "the author's latest lines follow the bot's",
    "run_follows_call": "the author's latest lines follow their call to the bot",
    "run_follows_turn_away": "the author's latest lines follow talk with someone else",
    "chat_uses_replies": "people here use the reply button",
}
_AMOUNTS = {
    "size": "its length",
    "subject_words": "how many topic words it has",
    "shared_with_bot": "words shared with the bot's lines",
    "shared_with_bot_not_others": "words shared with the bot but not with others",
    "shared_with_others_not_bot": "words shared with others but not with the bot",
    "shared_with_author_not_bot": "words shared with the author's lines but not the bot's",
    "partner_rank": "how many others the bot has talked with since",
    "times_told": "how often the bot has spoken to the author",
    "times_called": "how often the author has called the bot",
    "time_since_told": "time since the bot spoke to the author",
    "time_since_called": "time since the author called the bot",
    "time_of_ten_lines": "how fast the chat is moving",
    "pause_before_own": "the pause before the author's last line",
    "own_lines_since_bot": "the author's lines since the bot spoke",
    "own_lines_since_told": "the author's lines since the bot spoke to them",
    "bot_lines_since_own": "the bot's lines since the author spoke",
    "rival_lines_since_cue": "others' lines that it could be answering",
    "lines_from_author_to_bot": "how soon the bot last spoke after the author",
    "lines_from_bot_to_author": "how soon the author last spoke after the bot",
    "author_followed_bot": "how often the author spoke right after the bot",
    "bot_followed_author": "how often the bot spoke right after the author",
    "people": "how many people are talking",
    "people_lately": "how many people wrote the last few lines",
    "people_since_bot": "how many people have spoken since the bot",
}


def _labels() -> dict[str, str]:
    labels = {f"opens_with_{kind}": f"whether it opens with {words}" for kind, words in _OPENERS.items()}
    moments = {name: line for name, line in _LINES.items() if name}
    for name, line in _LINES.items():
        labels |= {f"{name}_{asked}".lstrip("_"): f"whether {line} {words}" for asked, words in _OF_A_LINE.items()}
    for name, line in moments.items():
        labels |= {f"{name}_size": f"the length of {line}", f"shared_with_{name}": f"words shared with {line}"}
    for speaker, listener in TURNS:
        who, whom = _PEOPLE[speaker], "another person" if speaker == listener else _PEOPLE[listener]
        moments[f"{speaker}_to_{listener}"] = f"{who} spoke to {whom}"
        labels[f"count_{speaker}_to_{listener}"] = f"how often {who} lately spoke to {whom}"
    for name, moment in moments.items():
        for measure, words in (("lines", "lines since"), ("time", "time since"), ("pause", "the pause since")):
            labels[f"{measure}_since_{name}"] = f"{words} {moment}"
    return labels | {name: f"whether {words}" for name, words in _WHETHER.items()} | _AMOUNTS


LABELS = _labels()


def label_of(feature: str) -> str:
    return LABELS.get(feature) or feature.replace("_", " ")
