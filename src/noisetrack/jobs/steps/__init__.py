"""One module per rule, with a function of the same name.

The function's keyword arguments are the rule's named inputs, outputs and params. Each step has a module of its own
so that an edit reruns only the jobs that import the edited code.
"""
