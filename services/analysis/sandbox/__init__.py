"""Runs model-written code in a process that the operating system confines.

`service` and `session` run in the app. `warm_process` is started once and forks a worker for
each question, which applies `confinement` to itself before it reads any data or code.
"""
