"""Mends what would make a Faust table wrong. The app's use of Faust's private names is all in this folder."""

import logging

faust_logger = logging.getLogger("faust")  # a subclass would log Faust's own chatter as ours
