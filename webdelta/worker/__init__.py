"""Run on time: the scheduler, its jobs, scheduled imports, and the delivery of notices."""
