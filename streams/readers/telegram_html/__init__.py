"""Telegram Desktop's HTML export: a folder of numbered pages for each chat."""
