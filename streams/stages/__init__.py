"""The stages that read one topic each. They are the same in every driver."""
