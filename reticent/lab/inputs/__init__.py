"""What the lab's commands start from: a log, its settings and its participants."""
