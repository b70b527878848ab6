"""Running unattended: the timetable, the worker, its jobs, and scheduled imports."""
