"""The calendar, the task board, training and the day plan."""
