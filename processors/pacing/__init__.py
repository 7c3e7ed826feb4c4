"""Now or later? Turns, the queue of promised answers, and questions left to the room."""
