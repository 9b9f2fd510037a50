"""Background runs. A kind of run is a list of stages; one function runs a step of any of them.

The database holds all state. `control` launches, cancels, resumes and deletes runs. `steps` takes the step
that `queue` offers and computes it under a `lease`. `transitions` are the changes that follow, each made
while holding the run's row. `sweep` recovers from lost workers and messages. Steps are run by the processes
of `pool`, or by Celery's through `broker`.
"""
